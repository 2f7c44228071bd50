package jsonnet

import (
	"path"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/render"
)

// decrypting lets Jsonnet import the data in SOPS files.
type decrypting struct{ render.Sources }

func (d decrypting) ReadFile(name string) ([]byte, error) {
	data, err := d.Sources.ReadFile(name)
	if err != nil {
		return nil, err
	}
	opener := sops.Of(d.Sources)
	if strings.HasSuffix(strings.ToLower(path.Ext(name)), "sonnet") && opener.Opens(name, data) {
		return nil, &fault.Error{At: fault.Position{File: name}, Fault: "this code is encrypted, and decrypted text is never run",
			Fix: "move the secret values to an encrypted .json file, and import that", Kind: fault.ErrRefused}
	}
	return opener.Bytes(name, data)
}
