package appset

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// maxTplDepth is Argo CD's limit.
const maxTplDepth = 3

var errTplDepth = fmt.Errorf("tpl is nested more than %d deep", maxTplDepth)

// templater fills in texts, in either of an ApplicationSet's two syntaxes.
type templater struct {
	isGo    bool
	options []string
	hasTpl  bool
	depth   int // of calls to tpl
	parsed  map[string]*template.Template
}

func newTemplater(isGo bool, options []string, release argocd.Release) (*templater, error) {
	known := []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}
	for _, option := range options {
		if isGo && !slices.Contains(known, option) {
			return nil, &fault.Error{Fault: fmt.Sprintf("there is no option %q", option), Fix: fault.Suggest(option, known)}
		}
	}
	return &templater{isGo: isGo, options: options, hasTpl: !release.Before(3, 6), parsed: map[string]*template.Template{}}, nil
}

// strict returns a templater like t that fails on a missing parameter.
func (t *templater) strict() *templater {
	return &templater{isGo: t.isGo, options: []string{"missingkey=error"}, hasTpl: t.hasTpl, parsed: map[string]*template.Template{}}
}

// value returns a copy of a YAML value with its texts and keys filled in. Like
// Argo CD it drops null entries of maps. Place names the value in messages.
func (t *templater) value(place string, value any, p params) (any, error) {
	switch value := value.(type) {
	case string:
		text, err := t.text(value, p)
		return text, within(place, err)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			var err error
			if list[i], err = t.value(fmt.Sprintf("%s[%d]", place, i), item, p); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		entries := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if value[key] == nil {
				continue
			}
			filledKey, err := t.text(key, p)
			if err != nil {
				return nil, within("a key of "+place, err)
			}
			if entries[filledKey], err = t.value(place+"."+key, value[key], p); err != nil {
				return nil, err
			}
		}
		return entries, nil
	}
	return value, nil
}

func (t *templater) text(text string, p params) (string, error) {
	switch {
	case !strings.Contains(text, "{{"):
		return text, nil
	case !t.isGo:
		return substitute(text, p)
	}
	parsed := t.parsed[text]
	if parsed == nil {
		parsed = template.New("").Option(t.options...).Funcs(functions())
		if t.hasTpl {
			parsed.Funcs(template.FuncMap{"tpl": t.tpl(parsed)})
		}
		if _, err := parsed.Parse(text); err != nil {
			return "", templateError(err, "correct the template; with goTemplate a parameter is written {{.name}}")
		}
		t.parsed[text] = parsed
	}
	var out strings.Builder
	if err := parsed.Execute(&out, p); err != nil {
		return "", templateError(err, "check that every result of the generator has what the template uses")
	}
	return out.String(), nil
}

// tpl returns the function that fills in a text as a template, which can use
// what parent defines.
func (t *templater) tpl(parent *template.Template) func(string, any) (string, error) {
	return func(text string, data any) (string, error) {
		t.depth++
		defer func() { t.depth-- }()
		if t.depth > maxTplDepth {
			return "", errTplDepth
		}
		inner, err := parent.Clone()
		if err != nil {
			return "", err
		}
		if inner, err = inner.New(parent.Name()).Parse(text); err != nil {
			return "", err
		}
		var out strings.Builder
		err = inner.Execute(&out, data)
		if errors.Is(err, errTplDepth) {
			err = errTplDepth // and not a line for each call
		}
		return strings.ReplaceAll(out.String(), "<no value>", ""), err
	}
}

func templateError(err error, fix string) error {
	problem := strings.Replace(err.Error(), `executing "" `, "", 1)
	if rest, ok := strings.CutPrefix(problem, "template: :"); ok {
		problem = "line " + rest
	}
	return &fault.Error{Fault: problem, Fix: fix}
}

// substitute replaces each {{name}} whose parameter is text, and leaves the others.
func substitute(text string, p params) (string, error) {
	if !hasTagOnOneLine(text) {
		return text, nil
	}
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "{{")
		out.WriteString(before)
		if !opened {
			return out.String(), nil
		}
		tag, after, closed := strings.Cut(rest, "}}")
		if !closed {
			return "", &fault.Error{Fault: "a {{ is never closed", Fix: "add }}"}
		}
		name := strings.TrimSpace(tag)
		value, known := p[name].(string)
		if !known || name == "" {
			value = "{{" + tag + "}}"
		}
		out.WriteString(value)
		text = after
	}
}

// hasTagOnOneLine is Argo CD's test of whether a text is a template at all.
func hasTagOnOneLine(text string) bool {
	for line := range strings.Lines(text) {
		if _, rest, _ := strings.Cut(line, "{{"); strings.Contains(rest, "}}") {
			return true
		}
	}
	return false
}
