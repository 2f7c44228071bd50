package kustomization

import (
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// A build tells the render's redactor of every Secret's data. That is a net under withoutData.

// hidePairs hides a file or literal, which may hold KEY=VALUE.
func (b *build) hidePairs(text string) {
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		b.opts.Hide([]string{line, strings.Trim(value, "\"'\r\n")})
		if strings.Trim(value, "=\r\n") == "" { // no key, but the last line of something in base64
			b.opts.Hide(key)
		}
	}
}

// hideIn hides the data of a Secret, of a list of them, or of a JSON patch that may be for one.
func (b *build) hideIn(document any) {
	if items, isList := document.([]any); isList {
		for _, item := range items {
			b.hideIn(item)
		}
		return
	}
	fields, _ := document.(map[string]any)
	if fields == nil {
		return
	}
	b.hideIn(fields["items"])
	if fields["kind"] == "Secret" {
		b.opts.Hide(fields["data"])
		b.opts.Hide(fields["stringData"])
	}
	if target := yamlval.Get[string](fields, "path"); strings.HasPrefix(target, "/data") || strings.HasPrefix(target, "/stringData") {
		b.opts.Hide(fields["value"])
	}
}
