package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// The check knows Argo CD's kinds even where no Application deploys their CRDs. UPDATE=1 rewrites its copy.
func TestCheckHasArgoCDsCRDs(t *testing.T) {
	crds := map[string]map[string]any{}
	for _, name := range []string{"application", "applicationset", "appproject"} {
		crd := stack.Parse(t, stack.ArgoManifest(t, "crds/"+name+"-crd.yaml"))[0].Object
		dropDescriptions(crd)
		crds[crd["spec"].(map[string]any)["names"].(map[string]any)["kind"].(string)] = crd
	}
	want, err := json.Marshal(crds)
	if err != nil {
		t.Fatal(err)
	}
	file := stack.Root(t, "internal", "check", "argocd-crds.json.gz")
	if os.Getenv("UPDATE") != "" {
		var packed bytes.Buffer
		writer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
		_, _ = writer.Write(want)
		_ = writer.Close()
		stack.Write(t, "/", stack.Files{file: packed.String()})
	}
	reader, err := gzip.NewReader(strings.NewReader(stack.Read(t, file)))
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := io.ReadAll(reader); !bytes.Equal(got, want) {
		t.Errorf("%s is stale\n  fix: UPDATE=1 go test -C e2e -run %s .", file, t.Name())
	}
}

// dropDescriptions keeps a property that has that name, since its value is a schema.
func dropDescriptions(value any) {
	switch value := value.(type) {
	case map[string]any:
		if _, isText := value["description"].(string); isText {
			delete(value, "description")
		}
		for _, entry := range value {
			dropDescriptions(entry)
		}
	case []any:
		for _, item := range value {
			dropDescriptions(item)
		}
	}
}
