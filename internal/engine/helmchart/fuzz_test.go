package helmchart

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
)

// The input is the tar stream, since a changed gzip stream would only fail its checksum.
func FuzzUnpack(f *testing.F) {
	for _, name := range []string{"templates/a.yaml", "../../outside", "charts/db.tgz", "charts/db/Chart.yaml"} {
		unzipped, _ := gzip.NewReader(strings.NewReader(packChart(f, map[string]string{name: minimalChartYAML})))
		stream, _ := io.ReadAll(unzipped)
		f.Add(stream)
	}
	sources := rendertest.App{}.Open(f)
	f.Fuzz(func(t *testing.T, stream []byte) {
		var archive bytes.Buffer
		zipper, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression)
		_, _ = zipper.Write(stream)
		_ = zipper.Close()
		c, err := (&loader{sources: sources, budget: 1 << 20}).loadArchive("a.tgz", archive.Bytes())
		if err != nil {
			return
		}
		for name := range c.files {
			if !fs.ValidPath(name) || strings.Contains(name, `\`) || strings.HasPrefix(name, "charts/") && !strings.HasSuffix(name, ".prov") {
				t.Errorf("Helm would get the file %q", name)
			}
		}
	})
}
