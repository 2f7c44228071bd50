package helmchart

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/render"
)

const minimalChartYAML = "{apiVersion: v2, name: a, version: 1.0.0}"

// packChart returns an archive with a Chart.yaml and the given files.
func packChart(t testing.TB, files map[string]string) string {
	t.Helper()
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	writer := tar.NewWriter(zipper)
	c := &chart{files: map[string][]byte{"Chart.yaml": []byte(minimalChartYAML)}}
	for name, text := range files {
		c.files[name] = []byte(text)
	}
	if err := cmp.Or(c.write(writer, "a/"), writer.Close(), zipper.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestTemplate_RefusesArchive(t *testing.T) {
	oversized := packChart(t, map[string]string{"zeros": strings.Repeat("\x00", 8<<20)})
	large := packChart(t, map[string]string{"zeros": strings.Repeat("\x00", 3<<20)})
	nested := packChart(t, nil)
	for range archive.MaxChartDependencyDepth + 1 {
		nested = packChart(t, map[string]string{"charts/a.tgz": nested})
	}
	for name, c := range map[string]struct{ archive, expected string }{
		"past the input limit":      {oversized, "a.tgz, the unpacked chart passes the input limit"},
		"subchart past the limit":   {packChart(t, map[string]string{"charts/sub.tgz": oversized}), "sub.tgz, the unpacked"},
		"cached subcharts add up":   {packChart(t, map[string]string{"charts/one.tgz": large, "charts/two.tgz": large}), "two.tgz, the unpacked"},
		"path outside of the chart": {packChart(t, map[string]string{"../../outside": ""}), "parent directory"},
		"nested too deeply":         {nested, "nest past the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			app := rendertest.App{Files: map[string]string{"a.tgz": c.archive}}
			app.Options.Policy = policy.Default()
			app.Options.Policy.Limits.Input = 4 << 20
			if _, err := Template(t.Context(), app.Open(t), Options{Chart: "a.tgz"}); !errors.Is(err, render.ErrRefused) || !strings.Contains(err.Error(), c.expected) {
				t.Errorf("got %v, expected a refusal with %q", err, c.expected)
			}
		})
	}
}
