package helmchart

import (
	"cmp"
	"context"
	"strings"
	"text/template"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/random"
)

// renderEmbedded returns what `helm template` prints, using the embedded Helm.
func (p *preparedRelease) renderEmbedded(ctx context.Context) ([]byte, error) {
	return random.Run(p.sources.Random(), random.Templates[[]byte]{
		Execute:   func(e *random.Execution) ([]byte, error) { return p.renderWithFuncs(ctx, random.SprigFuncs(e)) },
		Decode:    p.newManifestDecoder(),
		Namespace: cmp.Or(p.opts.Namespace, "default"),
	})
}

// newManifestDecoder returns a decoder of Helm's output that parses each distinct manifest once.
func (p *preparedRelease) newManifestDecoder() func([]byte) ([]random.Object, error) {
	decoded := map[string][]random.Object{}
	return func(stream []byte) (objects []random.Object, err error) {
		for manifest := range strings.SplitSeq("\n"+yamlval.Text(stream), "\n---\n# Source: ") {
			if _, ok := decoded[manifest]; !ok {
				source, text, _ := strings.Cut(manifest, "\n")
				if decoded[manifest], err = random.DecodeYAML(source, text+"\n", p.sources.Limits()); err != nil {
					problem := fault.From(err)
					problem.At.Line = 0 // a line of the output, not of the template
					return nil, problem
				}
			}
			objects = append(objects, decoded[manifest]...)
		}
		return objects, nil
	}
}

// renderWithFuncs renders the release with funcs in place of Helm's functions
// of the same names. It may be called repeatedly: each call copies the values.
func (p *preparedRelease) renderWithFuncs(ctx context.Context, funcs template.FuncMap) ([]byte, error) {
	outputs, err := p.executeTemplates(ctx, funcs)
	if err != nil {
		return nil, err
	}
	return p.formatManifests(outputs)
}
