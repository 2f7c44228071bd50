package check

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// packedCRDs holds Argo CD's CRDs (Apache-2.0) by kind, without descriptions.
// TestCheckHasArgoCDsCRDs in e2e writes it from the release that e2e links.
//
//go:embed argocd-crds.json.gz
var packedCRDs []byte

var argoCRDs = sync.OnceValue(func() map[string][]*wire.Object {
	var crds map[string]json.RawMessage
	reader, err := gzip.NewReader(bytes.NewReader(packedCRDs))
	if err == nil {
		err = json.NewDecoder(reader).Decode(&crds)
	}
	if err != nil {
		panic(err)
	}
	objects := map[string][]*wire.Object{}
	for kind, crd := range crds {
		objects[kind] = []*wire.Object{{JSON: crd, Digest: sha256.Sum256(crd)}}
	}
	return objects
})

func isArgoKind(kind wire.GroupKind) bool {
	return kind.Group == wire.ArgoGroup && (kind.Kind == preview.KindApplication || kind.Kind == preview.KindSet || kind == wire.Project)
}

// argoCRD returns the CRD of one of Argo CD's kinds, or nothing.
func argoCRD(kind wire.GroupKind) []*wire.Object {
	if !isArgoKind(kind) {
		return nil
	}
	return argoCRDs()[kind.Kind]
}
