package docgen

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/check"
	"github.com/argocd-loom/argocd-loom/internal/diff"
	"github.com/argocd-loom/argocd-loom/internal/paths"
	"github.com/argocd-loom/argocd-loom/internal/status"
)

var reports = []reflect.Type{
	reflect.TypeFor[check.Report](),
	reflect.TypeFor[diff.Report](),
	reflect.TypeFor[paths.Report](),
	reflect.TypeFor[status.Report](),
}

// JSONPage is docs/reference/json.md. It quotes the comments on the reports'
// fields, which it reads from the module's source in dir.
func JSONPage(module, dir string) ([]byte, error) {
	page := newPage("JSON output", "`--output json` prints these fields. Each report has `version: 1`, "+
		"in which fields may be added, but none is removed or changes its meaning. An optional field is left out when it is empty.")
	for _, report := range reports {
		source, err := readSource(filepath.Join(dir, strings.TrimPrefix(report.PkgPath(), module)))
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(page, "\n## %s\n", filepath.Base(report.PkgPath()))
		writeTableHead(page, "Field", "Type", "Notes")
		source.writeFields(page, "", report)
	}
	return page.Bytes(), nil
}

// packageSource is what reflection cannot tell of a package.
type packageSource struct {
	comments  map[string]string   // by Type.Field
	constants map[string][]string // by their type
}

func readSource(dir string) (packageSource, error) {
	source := packageSource{map[string]string{}, map[string][]string{}}
	names, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return source, err
	}
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			return source, err
		}
		for node := range ast.Preorder(file) {
			source.note(node)
		}
	}
	return source, nil
}

func (s packageSource) note(node ast.Node) {
	switch spec := node.(type) {
	case *ast.TypeSpec:
		if structure, ok := spec.Type.(*ast.StructType); ok {
			for _, field := range structure.Fields.List {
				for _, name := range field.Names {
					s.comments[spec.Name.Name+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
				}
			}
		}
	case *ast.ValueSpec:
		if kind, ok := spec.Type.(*ast.Ident); ok && len(spec.Values) == 1 {
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
				s.constants[kind.Name] = append(s.constants[kind.Name], code(strings.Trim(literal.Value, `"`)))
			}
		}
	}
}

func (s packageSource) writeFields(page *bytes.Buffer, prefix string, t reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			s.writeFields(page, prefix, field.Type)
		}
		if name == "" || name == "-" {
			continue
		}
		inner := field.Type
		for inner.Kind() == reflect.Slice || inner.Kind() == reflect.Pointer {
			if inner.Kind() == reflect.Slice {
				name += "[]"
			}
			inner = inner.Elem()
		}
		kind := jsonType(inner)
		if options != "" {
			kind += ", optional"
		}
		notes := withJSONNames(cell(s.comments[t.Name()+"."+field.Name]), t)
		if values := s.constants[inner.Name()]; notes == "" && inner.PkgPath() != "" && values != nil {
			notes = "One of " + strings.Join(values, ", ") + "."
		}
		isReport := slices.Contains(reports, inner)
		if isReport {
			notes += fmt.Sprintf(" See [%[1]s](#%[1]s).", filepath.Base(inner.PkgPath()))
		}
		writeRow(page, code(prefix+name), kind, notes)
		if jsonType(inner) == "object" && !isReport {
			s.writeFields(page, prefix+name+".", inner)
		}
	}
}

func jsonType(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return "time"
	case t.Kind() == reflect.Struct:
		return "object"
	case t.Kind() == reflect.Map:
		return "map"
	case t.Kind() == reflect.Bool:
		return "boolean"
	case t.Kind() == reflect.String:
		return "string"
	}
	return "number"
}

// goName takes in a space before "Applications", which within a sentence is Argo CD's word.
var goName = regexp.MustCompile(` Applications?\b|\b[A-Z]\w+`)

// withJSONNames puts the JSON names of t's fields in place of their Go names.
func withJSONNames(comment string, t reflect.Type) string {
	return goName.ReplaceAllStringFunc(comment, func(word string) string {
		field, _ := t.FieldByName(word)
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			return code(name)
		}
		return word
	})
}
