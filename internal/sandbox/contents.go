package sandbox

import (
	"maps"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/format/sops"
)

// Contents returns the bytes of each file that has been read, in no order. Do not change them.
func (t *Tree) Contents() [][]byte { return slices.Collect(maps.Values(t.contents)) }

// PassedLimit reports whether the input limit kept a file from being read.
func (t *Tree) PassedLimit() bool { return t.overLimit }

// Encrypted returns the SOPS files among those that have been read, by their paths from the root.
func (t *Tree) Encrypted() map[string]sops.Digests {
	files := map[string]sops.Digests{}
	for name, data := range t.contents {
		if file, _ := sops.Parse(name, data, t.host.Limits()); file != nil { // a render reports a damaged one
			files[name] = file.Digests()
		}
	}
	return files
}
