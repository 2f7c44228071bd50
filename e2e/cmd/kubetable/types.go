package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"path"
	"reflect"
	"slices"
	"strings"
)

// scalars are the table's names for types that are no struct, list or map in JSON.
var scalars = map[string]string{
	"string": "string", "bool": "bool", "float32": "number", "float64": "number", "int32": "int32",
	"int": "int64", "int64": "int64", "uint": "int64", "uint8": "int64", "uint16": "int64", "uint32": "int64", "uint64": "int64",
	"time.Duration":                            "int64",
	machinery + "/pkg/api/resource.Quantity":   "quantity",
	machinery + "/pkg/util/intstr.IntOrString": "int-or-string",
	machinery + "/pkg/apis/meta/v1.Time":       "time",
	machinery + "/pkg/apis/meta/v1.MicroTime":  "time",
	machinery + "/pkg/apis/meta/v1.Duration":   "duration",
	machinery + "/pkg/runtime.RawExtension":    "any",
	machinery + "/pkg/types.UID":               "string",
}

// reader turns the Go types that kinds reach into the table's structs and constants.
type reader struct {
	*source
	structs   map[string]map[string]string // each field's type, by struct
	constants map[string][]string
	err       error
}

func newReader(src *source) *reader {
	return &reader{source: src, structs: map[string]map[string]string{}, constants: map[string][]string{}}
}

func (d *declaration) isOpenShift() bool { return strings.HasPrefix(d.pkg.path, openShiftAPI) }

// tableName is as "apps/v1.Deployment", or "openshift/apps/v1.DeploymentConfig".
func (d *declaration) tableName() string {
	name := path.Base(path.Dir(d.pkg.path)) + "/" + path.Base(d.pkg.path) + "." + d.name
	if d.isOpenShift() {
		return "openshift/" + name
	}
	return name
}

// named returns the table's words for a declared type.
func (r *reader) named(d *declaration) string {
	if _, decodesItself := d.pkg.results[d.name+".UnmarshalJSON"]; decodesItself || d.markers.keepUnknown() {
		return "any"
	}
	name := d.tableName()
	if _, isStruct := d.expr.(*ast.StructType); isStruct {
		if r.structs[name] == nil {
			r.structs[name] = map[string]string{}
			r.addFields(r.structs[name], d)
		}
		return name
	}
	underlying := r.describe(d, d.expr)
	if underlying == "string" && !d.isOpenShift() && len(d.pkg.constants[d.name]) > 0 {
		r.constants[name] = d.pkg.constants[d.name]
		return name
	}
	return d.markers.withEnum(underlying)
}

// describe returns the table's words for a type as it is written in a declaration.
func (r *reader) describe(in *declaration, expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return r.describe(in, expr.X)
	case *ast.MapType:
		return "{}" + r.describe(in, expr.Value)
	case *ast.ArrayType:
		if fmt.Sprint(expr.Elt) == "byte" {
			return "bytes"
		}
		return "[]" + r.describe(in, expr.Elt)
	}
	scalar, declared := r.resolve(in, expr)
	if declared == nil {
		return scalar
	}
	return r.named(declared)
}

// resolve finds what a name stands for.
func (r *reader) resolve(in *declaration, expr ast.Expr) (scalar string, declared *declaration) {
	importPath, name := in.pkg.path, fmt.Sprint(expr)
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return r.resolve(in, expr.X)
	case *ast.SelectorExpr:
		importPath, name = in.imports[fmt.Sprint(expr.X)], expr.Sel.Name
	}
	if scalar := cmp.Or(scalars[name], scalars[importPath+"."+name]); scalar != "" {
		return scalar, nil
	}
	pkg, err := r.load(importPath)
	if err != nil || pkg.types[name] == nil {
		r.err = fmt.Errorf("%s uses the unknown type %s.%s; add it to scalars", in.tableName(), importPath, name)
		return "any", nil
	}
	return "", pkg.types[name]
}

func (r *reader) addFields(fields map[string]string, d *declaration) {
	structType, isStruct := d.expr.(*ast.StructType)
	if !isStruct {
		r.addEmbedded(fields, d, d.expr)
		return
	}
	for _, field := range structType.Fields.List {
		name, _, _ := strings.Cut(reflect.StructTag(stringOf(field.Tag)).Get("json"), ",")
		switch {
		case name == "-":
		case name != "":
			fields[name] = r.fieldType(d, field)
		case len(field.Names) > 0:
			fields[field.Names[0].Name] = r.fieldType(d, field)
		default:
			r.addEmbedded(fields, d, field.Type)
		}
	}
}

func (r *reader) addEmbedded(fields map[string]string, in *declaration, name ast.Expr) {
	if _, embedded := r.resolve(in, name); embedded != nil {
		r.addFields(fields, embedded)
	}
}

func (r *reader) fieldType(in *declaration, field *ast.Field) string {
	marks := markersOf(field.Doc)
	if !in.isOpenShift() {
		if _, isPointer := field.Type.(*ast.StarExpr); isPointer {
			return "*" + r.describe(in, field.Type)
		}
		return r.describe(in, field.Type)
	}
	if marks.keepUnknown() {
		return "any"
	}
	words := marks.withEnum(r.describe(in, field.Type))
	if marks.has("required", "kubebuilder:validation:Required") && !marks.has("optional", "nullable", "default", "kubebuilder:default", "openshift:enable:FeatureGate") {
		return "!" + words
	}
	return words
}

func (m markers) keepUnknown() bool {
	return m.has("kubebuilder:pruning:PreserveUnknownFields", "kubebuilder:validation:XPreserveUnknownFields", "kubebuilder:validation:Schemaless")
}

// withEnum gives a string the values that OpenShift's CRDs allow, unless feature gates add more.
func (m markers) withEnum(words string) string {
	if words != "string" && !strings.HasPrefix(words, "string(") {
		return words
	}
	if m.has("openshift:validation:FeatureGateAwareEnum") {
		return "string"
	}
	list, found := m.value("kubebuilder:validation:Enum")
	if !found {
		return words
	}
	list = strings.ReplaceAll(strings.TrimLeft(list, ":="), `"`, "")
	if strings.ContainsAny(list, " {,|@") {
		return "string"
	}
	values := strings.Split(list, ";")
	slices.Sort(values)
	return "string(" + strings.Join(values, "|") + ")"
}
