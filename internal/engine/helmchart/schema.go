package helmchart

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

const schemaFile = "values.schema.json"

// validateValues checks the merged values against the schemas of the enabled charts.
// It does so for an external Helm too, which would load any file or URL in a $ref.
func (p *preparedRelease) validateValues() error {
	chartsWithSchema := findChartsWithSchema(p.helmChart)
	if p.opts.SkipSchemaValidation || len(chartsWithSchema) == 0 {
		return nil
	}
	values, err := commonutil.CoalesceValues(p.helmChart, p.userValues)
	if err != nil {
		return p.describeFailure(err.Error())
	}
	if commonutil.ValidateAgainstSchema(p.helmChart, values) == nil {
		return nil
	}
	// Helm's error does not distinguish an invalid schema from invalid values.
	for _, helmChart := range chartsWithSchema {
		if err := p.checkSchema(helmChart); err != nil {
			return err
		}
	}
	if err = commonutil.ValidateAgainstSchema(p.helmChart, values); err == nil || p.blamesOnlyPlaceholders(err.Error()) {
		return nil
	}
	p.hideValues()
	return &fault.Error{
		Fault: "helm: values don't meet the specifications of the schema(s) in the following chart(s):\n" + withoutSchemaValues(strings.TrimSpace(err.Error())),
		Fix:   "correct the values, or skip schema validation",
	}
}

func findChartsWithSchema(helmChart *chartv2.Chart) (found []*chartv2.Chart) {
	if helmChart.Schema != nil {
		found = append(found, helmChart)
	}
	for _, subchart := range helmChart.Dependencies() {
		found = slices.Concat(found, findChartsWithSchema(subchart))
	}
	return found
}

// checkSchema fails if helmChart's schema does not compile. For a preview of an
// Argo CD whose Helm follows an external $ref, it removes such a schema instead.
func (p *preparedRelease) checkSchema(helmChart *chartv2.Chart) error {
	err := commonutil.ValidateAgainstSingleSchema(nil, helmChart.Schema)
	if _, compiled := errors.AsType[commonutil.JSONSchemaValidationError](err); compiled || err == nil {
		return nil
	}
	_, name, _ := strings.Cut(helmChart.ChartFullPath()+"/"+schemaFile, "/")
	at := fault.Position{File: p.root.placeOfTemplate(name)}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(helmChart.Schema, new(json.RawMessage))); ok {
		at.Line = 1 + bytes.Count(helmChart.Schema[:min(int(syntax.Offset), len(helmChart.Schema))], []byte("\n"))
		return &fault.Error{At: at, Fault: "the schema is not valid JSON", Fix: "correct it, or skip schema validation"}
	}
	_, location, isExternal := strings.Cut(err.Error(), "external schema $ref resolution is not supported: ")
	switch {
	case !isExternal:
		return &fault.Error{At: at, Fault: "the schema is invalid: " + strings.ReplaceAll(err.Error(), "file:///", ""), Fix: "correct it, or skip schema validation"}
	case p.opts.ArgoCD != nil && p.opts.ArgoCD.Before(3, 6):
		p.opts.warn(at.File + " refers to another document, so the values were not validated against it")
		helmChart.Schema = nil
		return nil
	}
	return &fault.Error{At: at, Fault: "the schema refers to " + strings.TrimPrefix(location, "file:///") + ", and Helm " + Version + " loads no other document",
		Fix: "copy that document into the schema's $defs, or skip schema validation", Kind: fault.ErrRefused}
}

// withoutSchemaValues hides the values that schema validation quotes, however short they are.
func withoutSchemaValues(message string) string {
	message = regexp.MustCompile(`(?m)': '.*' (does not match pattern|is not valid \S+).*$`).ReplaceAllString(message, "': "+fault.Hidden+" $1")
	return regexp.MustCompile(`(imum|multipleOf): got \S+,`).ReplaceAllString(message, "$1: got "+fault.Hidden+",")
}
