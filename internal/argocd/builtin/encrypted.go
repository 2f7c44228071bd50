package builtin

import (
	"fmt"

	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/render"
)

// warnOfCiphertext names what Argo CD would deploy without decrypting it. Its
// Helm and Kustomize are taken to have helm-secrets and ksops, if a source uses those.
func (s *Source) warnOfCiphertext(objects []render.Object) {
	const fix = "; the plugin loom decrypts SOPS files"
	opener := sops.Of(s.Sources)
	for _, file := range opener.Opened() {
		if !file.IsExpected {
			s.Sources.Warn(file.Name + " is encrypted with SOPS, and Argo CD deploys its ciphertext unless a wrapper decrypts it" + fix)
		}
	}
	for _, object := range objects {
		if path, found := opener.FindCiphertext(object.Data); found {
			s.Sources.Warn(fmt.Sprintf("%s of %s %s is deployed as SOPS encrypted it", path, object.Kind(), object.Name()) + fix)
		}
	}
}
