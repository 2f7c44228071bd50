package sops

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	getsops "github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/stores"
)

// The entries of Digests that are no values. No path has their form.
const (
	commentsEntry   = "(comments)"
	recipientsEntry = "(recipients)"
	metadataEntry   = "(metadata)"
)

// Digests maps the path of each encrypted value, such as db.hosts[0], to a
// digest of its ciphertext. Further entries cover the encrypted comments, the
// recipients and the rest of the metadata. It can be shown, and sent as JSON.
type Digests map[string]string

// Digests needs no key. They do not depend on line ends or indentation.
func (f *File) Digests() Digests {
	digests := Digests{}
	// A dotenv name or an INI section can come twice.
	add := func(path, text string) { digests[path] = digestOf(digests[path] + text) }
	for _, s := range f.secrets {
		switch {
		case s.isComment():
			add(commentsEntry, s.text())
		case s.document > 1:
			add(fmt.Sprintf("%s (document %d)", s.path, s.document), s.text())
		default:
			add(s.path, s.text())
		}
	}
	for _, group := range f.recipients {
		add(recipientsEntry, strings.Join(slices.Sorted(slices.Values(group)), "\n"))
	}
	// Without flattening, the only error is a document that has the metadata's key.
	metadata, _ := stores.SerializeMetadata(getsops.Tree{Metadata: f.tree.Metadata, Branches: getsops.TreeBranches{nil}}, stores.MetadataOpts{})
	add(metadataEntry, fmt.Sprint(metadata))
	return digests
}

// Changed lists the entries that differ or that one side lacks, in order. A
// side is nil if the file is not there, and then only values are listed. Since
// each edit changes the metadata, they are listed only where nothing else is.
func Changed(before, after Digests) []string {
	differs := map[string]bool{}
	for _, side := range []Digests{before, after} {
		for path := range side {
			if before[path] != after[path] {
				differs[path] = true
			}
		}
	}
	if before == nil || after == nil {
		delete(differs, commentsEntry)
		delete(differs, recipientsEntry)
	}
	if len(differs) > 1 {
		delete(differs, metadataEntry)
	}
	return slices.Sorted(maps.Keys(differs))
}

func digestOf(text string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(text)))
	return hex.EncodeToString(sum[:])
}
