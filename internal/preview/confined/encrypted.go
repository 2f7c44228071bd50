package confined

import (
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

// noteEncrypted records the SOPS files of a source, and returns the outcome of
// its render, with a hint if placeholders may be the cause.
func (r *rendering) noteEncrypted(sources *sandbox.Sources, outcome error) error {
	opener := sources.Opener()
	var names []string
	for _, file := range opener.Opened() {
		name := fromRoot(sources.Folder(), file.Name)
		r.addEncrypted(name, file.Digests)
		names = append(names, name)
	}
	if !opener.HasPlaceholders() {
		return outcome
	}
	note := "placeholders stand in for the encrypted values of " + strings.Join(names, ", ")
	if r.host.Decryption == sandbox.DecryptIfKeyed {
		note += "; --age-key-file gives the real ones"
		r.result.Warnings = append(r.result.Warnings, note)
	}
	if outcome == nil || fault.KindOf(outcome) != fault.BadInput || opener.Failure() != nil {
		return outcome
	}
	return fmt.Errorf("%w\n  note: %s", outcome, note)
}

func (r *rendering) addEncrypted(name string, digests sops.Digests) {
	if r.result.Encrypted == nil {
		r.result.Encrypted = map[string]sops.Digests{}
	}
	// Two sources, of two repositories, may each have a file of this name.
	for r.result.Encrypted[name] != nil && !maps.Equal(r.result.Encrypted[name], digests) {
		name += "'"
	}
	r.result.Encrypted[name] = digests
}

// fromRoot turns a name as a source has it into a path from its repository's root.
func fromRoot(folder, name string) string {
	start, below, hasSlash := strings.Cut(name, "/")
	switch {
	case strings.Contains(name, "://"):
		return name
	case hasSlash && (start == "" || start[0] == '$'):
		return below
	}
	return path.Join(folder, name)
}
