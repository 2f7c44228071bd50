package helmchart

import (
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// describeFailure turns Helm's message into an error with a position and a fix.
func (r release) describeFailure(message string) error {
	r.hideValues()
	// A recursive template gives a thousand frames. Cutting elsewhere could leave part of a value that the redactor would miss.
	const separator, maxFrameCount = "error calling include:", 10
	if frames := strings.Split(message, separator); len(frames) > maxFrameCount {
		message = strings.Join(frames[:maxFrameCount/2], separator) + "... " + separator + strings.Join(frames[len(frames)-maxFrameCount/2:], separator)
	}
	return r.place(strings.TrimSpace(message))
}

// describeLoadFailure does so for an error of Helm's loader, which concerns a chart's metadata.
func (c *chart) describeLoadFailure(err error) error {
	name := "Chart.yaml"
	if detail, isParseError := strings.CutPrefix(err.Error(), "cannot load "); isParseError {
		name, _, _ = strings.Cut(detail, ":")
		if _, err := yamlval.DecodeFile(c.place(name), yamlval.Text(c.files[name]), yamlval.DefaultLimits); err != nil {
			return err
		}
	}
	problem := &fault.Error{At: fault.Position{File: c.place(name)}, Fault: "a field has the wrong type", Fix: "check the chart with helm lint"}
	if invalid, ok := errors.AsType[chartv2.ValidationError](err); ok {
		problem.Fault = string(invalid)
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		problem.Fault = mistyped.Field + " has the wrong type"
	}
	return problem
}

// hideValues passes every value to opts.Hide, since Helm's messages can quote any of them.
func (r release) hideValues() {
	if r.opts.Hide == nil {
		return
	}
	values := []any{}
	for _, file := range r.opts.Values {
		docs, _ := r.decodeValues(file) // an invalid file is returned as text
		values = append(values, docs...)
	}
	for _, value := range r.opts.Set {
		values = append(values, setForms(value)...)
	}
	for _, value := range r.opts.SetString {
		values = append(values, setForms(value)...)
	}
	for _, file := range r.opts.SetFile {
		values = append(values, string(file.Data))
	}
	r.opts.Hide(values)
}

// setForms returns a --set value as written, unescaped, and as the items of a list.
func setForms(value string) []any {
	forms := []any{value, regexp.MustCompile(`\\(.)`).ReplaceAllString(value, "$1")}
	for item := range strings.SplitSeq(strings.Trim(value, "{}"), ",") {
		forms = append(forms, item)
	}
	return forms
}

// place moves the first template that Helm names into the error's position.
func (r release) place(message string) *fault.Error {
	problem := &fault.Error{Fault: "helm: " + message, Fix: "correct the chart or its values"}
	if strings.Contains(message, "invalid release name") {
		problem.Fix = "set a release name that Helm accepts; the default is the Application's name"
	}
	start := regexp.MustCompile(`^(template: |(?:parse|execution) error (?:at|in) \(|YAML parse error on )?` +
		regexp.QuoteMeta(r.root.Name) + `/((?:charts/[^/\s]+/)*templates/[^:\n)]+)(?::(\d+))?(?::\d+)?\)?:?\s*`)
	match := start.FindStringSubmatch(message)
	if match == nil {
		return problem
	}
	problem.At.File = r.root.placeOfTemplate(match[2])
	problem.At.Line, _ = strconv.Atoi(match[3])
	problem.Fault = strings.TrimPrefix(message, match[0])
	problem.Fault = strings.TrimPrefix(problem.Fault, `executing "`+r.root.Name+"/"+match[2]+`" `)
	if strings.HasPrefix(match[1], "YAML") {
		problem.Fault = "the template's output is not valid YAML: " + strings.TrimPrefix(problem.Fault, "error converting YAML to JSON: yaml: ")
		problem.Fix = "check its indentation and quotes; the line is one of the output, which argocd-loom render --show-text prints"
	}
	return problem
}

// placeOfTemplate follows Helm's name for a template, in which subcharts go by name or alias.
func (c *chart) placeOfTemplate(name string) string {
	if below, ok := strings.CutPrefix(name, "charts/"); ok {
		alias, within, _ := strings.Cut(below, "/")
		if subchart := c.subchart(alias); subchart != nil {
			return subchart.placeOfTemplate(within)
		}
	}
	return c.place(name)
}
