package helmchart

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	helmloader "helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/memo"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// parseValues returns a value file as Helm reads it. The caller must not modify the result.
func (r release) parseValues(file File) (map[string]any, error) {
	values, err := memo.Parse("Helm values", file.Data, func() (map[string]any, int64, error) {
		values, err := helmloader.LoadValues(bytes.NewReader(file.Data))
		return values, yamlval.EstimateMemoryBytes(values), err
	})
	if err == nil {
		return values, nil
	}
	// Helm's error can quote a value, and its line numbers restart in each document.
	if _, err := r.decodeValues(file); err != nil {
		return nil, err
	}
	return nil, &fault.Error{At: fault.Position{File: file.Name}, Fault: "Helm cannot parse these values", Fix: "save the file as UTF-8 YAML, and check it with helm lint"}
}

func (r release) decodeValues(file File) (values []any, err error) {
	docs, err := yamlval.DecodeFile(file.Name, yamlval.Text(file.Data), r.sources.Limits())
	if problem, ok := errors.AsType[*fault.Error](err); ok && file.Template != "" {
		problem.Fix += "; the line is one of the templated text, which argocd-loom render --show-text prints"
	}
	if err != nil {
		return []any{string(file.Data)}, err
	}
	for _, doc := range docs {
		if _, isMap := doc.Value.(map[string]any); !isMap && doc.Value != nil {
			err = &fault.Error{At: fault.Position{File: file.Name, Line: doc.Line}, Fault: "the values are not a map", Fix: "write `name: value` lines"}
		}
		values = append(values, doc.Value)
	}
	return values, err
}

// mergeValues applies the value files and parameters of r.opts in the order of Helm's flags.
func (r release) mergeValues() (map[string]any, error) {
	merged := map[string]any{}
	for _, file := range r.opts.Values {
		values, err := r.parseValues(file)
		if err != nil {
			return nil, err
		}
		merged = helmloader.MergeMaps(merged, values)
	}
	merged = yamlval.Clone(merged).(map[string]any) // strvals modifies it, and it shares maps with the cache of parseValues
	for _, assignment := range formatAssignments(r.opts.Set) {
		if err := strvals.ParseInto(assignment, merged); err != nil {
			return nil, r.describeFailure(fmt.Sprintf("failed parsing --set data: %v", err))
		}
	}
	for _, assignment := range formatAssignments(r.opts.SetString) {
		if err := strvals.ParseIntoString(assignment, merged); err != nil {
			return nil, r.describeFailure(fmt.Sprintf("failed parsing --set-string data: %v", err))
		}
	}
	for _, key := range sortedKeys(r.opts.SetFile) {
		// An external Helm would read what follows the = as the name of a file.
		if strings.Contains(key, "=") {
			return nil, &fault.Error{Fault: "a key of set-file holds a =", Fix: "write it like config.motd", Kind: fault.ErrRefused}
		}
		readFile := func([]rune) (any, error) { return string(r.opts.SetFile[key].Data), nil }
		if err := strvals.ParseIntoFile(key+"=file", merged, readFile); err != nil {
			return nil, r.describeFailure(fmt.Sprintf("failed parsing --set-file data: %v", err))
		}
	}
	return merged, nil
}

// formatAssignments returns parameters as arguments of --set, in key order.
func formatAssignments(parameters map[string]string) (assignments []string) {
	for _, key := range sortedKeys(parameters) {
		assignments = append(assignments, key+"="+escapeCommas(parameters[key]))
	}
	return assignments
}

// escapeCommas keeps Helm from splitting a value, unless it is a {list}.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
}
