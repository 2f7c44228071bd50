package diff

import (
	"cmp"
	"maps"

	"github.com/argocd-loom/argocd-loom/internal/format/layout"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// EncryptedFile is a SOPS file of an Application whose ciphertext differs. That
// is a change even if no object shows it, since a diff never decrypts.
type EncryptedFile struct {
	// Status is added, removed or changed.
	Status Status `json:"status"`
	File   string `json:"file"`
	// Keys are the paths of the values that differ, such as db.hosts[0].
	// "(comments)", "(recipients)" and "(metadata)" stand for the file's other parts.
	Keys []string `json:"keys"`
}

// encryptedFiles leaves out a file that only moved.
func (p pair) encryptedFiles() (files []EncryptedFile) {
	base, head := cmp.Or(p.base, &preview.Result{}), cmp.Or(p.head, &preview.Result{})
	// A side that failed does not know exactly which files it uses.
	onlyOneFailed := (base.Failure == "") != (head.Failure == "")
	for _, name := range keysOf(base.Encrypted, head.Encrypted) {
		before, after := base.Encrypted[name], head.Encrypted[name]
		file := EncryptedFile{File: name, Keys: sops.Changed(before, after)}
		switch {
		case before != nil && after != nil && len(file.Keys) > 0:
			file.Status = Changed
		case before == nil && !onlyOneFailed && !holds(base.Encrypted, after):
			file.Status = Added
		case after == nil && !onlyOneFailed && !holds(head.Encrypted, before):
			file.Status = Removed
		default:
			continue
		}
		files = append(files, file)
	}
	return files
}

func holds(files map[string]sops.Digests, wanted sops.Digests) bool {
	for _, digests := range files {
		if maps.Equal(digests, wanted) {
			return true
		}
	}
	return false
}

func (v *view) encryptedValues(q quoter) layout.List {
	var files tally
	for _, app := range v.Applications {
		for _, file := range app.Encrypted {
			files.Add(q(file.File)+" "+string(file.Status)+": "+layout.FirstOf(file.Keys, namedInFull, q), app)
		}
	}
	return layout.List{Title: "Encrypted values", Items: q.items(files)}
}
