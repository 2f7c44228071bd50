package kubeapi

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

// tableText has the kinds of Kubernetes and OpenShift, one entry to a line:
//
//	newest MINOR
//	kind APIVERSION KIND namespaced|cluster builtin|crd TYPE[@FIRST-GONE]
//	struct NAME FIELD=[*|!]TYPE[@FIRST-GONE]...
//	constants NAME A|B
//
// A TYPE is a NAME, []TYPE, {}TYPE (a map), string(A|B) or one of scalarForms.
// "*" marks a pointer, and "!" a field that OpenShift's CRD requires.
//
//go:embed table.txt
var tableText string

// builtins reads the table on first use.
var builtins = sync.OnceValue(readTable)

type table struct {
	newest int
	// kinds has each kind's versions.
	kinds map[groupKind]map[string]*builtinKind
	// groups tells whether we know every kind of a group. Operators add kinds to OpenShift's groups of CRDs.
	groups map[string]bool
	types  map[string]*goType
}

type groupKind struct{ group, kind string }

// String is as "Deployment.apps", or "Pod".
func (k groupKind) String() string { return strings.TrimSuffix(k.kind+"."+k.group, ".") }

type builtinKind struct {
	span
	goType     *goType
	namespaced bool
	// isCRD marks a kind that OpenShift installs as a CRD.
	isCRD bool
}

// span is the minor releases that have something: from first, and before gone. 0 is no bound.
type span struct{ first, gone int }

func (s span) has(minor int) bool { return s.first <= minor && (s.gone == 0 || minor < s.gone) }

// form is how a Go type is written in JSON.
type form int

const (
	anyForm form = iota
	stringForm
	boolForm
	int32Form
	int64Form
	numberForm
	bytesForm
	quantityForm
	intOrStringForm
	timeForm
	durationForm
	listForm
	mapForm
	structForm
)

var scalarForms = [...]string{"any", "string", "bool", "int32", "int64", "number", "bytes", "quantity", "int-or-string", "time", "duration"}

// goType is the type that the server decodes a value into.
type goType struct {
	form form
	name string
	// element is that of a list or a map.
	element *goType
	// members reads a struct's fields on first use.
	members func() map[string]member
	// constants are the values that Go declares for a string. Only some fields are held to them.
	constants []string
	// isEnum says that OpenShift's CRD allows only the constants.
	isEnum bool
}

type member struct {
	span
	goType            *goType
	pointer, required bool
}

func readTable() *table {
	t := &table{kinds: map[groupKind]map[string]*builtinKind{}, groups: map[string]bool{}, types: map[string]*goType{}}
	for i, name := range scalarForms {
		t.types[name] = &goType{form: form(i)}
	}
	var kinds []string
	for line := range strings.SplitSeq(tableText, "\n") {
		entry, line, _ := strings.Cut(line, " ")
		name, rest, _ := strings.Cut(line, " ")
		switch entry {
		case "newest":
			t.newest, _ = strconv.Atoi(name)
		case "kind":
			kinds = append(kinds, line)
		case "struct":
			t.types[name] = &goType{form: structForm, name: name, members: sync.OnceValue(func() map[string]member { return t.readMembers(rest) })}
		case "constants":
			t.types[name] = &goType{form: stringForm, name: name, constants: strings.Split(rest, "|")}
		}
	}
	for _, line := range kinds {
		t.addKind(strings.Fields(line))
	}
	return t
}

func (t *table) addKind(words []string) {
	group, version := splitAPIVersion(words[0])
	key := groupKind{group, words[1]}
	typeName, releases := cutSpan(words[4])
	kind := &builtinKind{span: releases, goType: t.types[typeName], namespaced: words[2] == "namespaced", isCRD: words[3] == "crd"}
	if t.kinds[key] == nil {
		t.kinds[key] = map[string]*builtinKind{}
	}
	t.kinds[key][version] = kind
	t.groups[group] = t.groups[group] || !kind.isCRD
}

func (t *table) readMembers(line string) map[string]member {
	members := map[string]member{}
	for word := range strings.FieldsSeq(line) {
		var m member
		name, word, _ := strings.Cut(word, "=")
		word, m.span = cutSpan(word)
		word, m.pointer = strings.CutPrefix(word, "*")
		word, m.required = strings.CutPrefix(word, "!")
		m.goType = t.readType(word)
		members[name] = m
	}
	return members
}

func (t *table) readType(word string) *goType {
	if element, isList := strings.CutPrefix(word, "[]"); isList {
		return &goType{form: listForm, element: t.readType(element)}
	}
	if element, isMap := strings.CutPrefix(word, "{}"); isMap {
		return &goType{form: mapForm, element: t.readType(element)}
	}
	if values, isEnum := strings.CutPrefix(word, "string("); isEnum {
		return &goType{form: stringForm, constants: strings.Split(strings.TrimSuffix(values, ")"), "|"), isEnum: true}
	}
	return t.types[word]
}

func cutSpan(word string) (rest string, s span) {
	rest, bounds, _ := strings.Cut(word, "@")
	first, gone, _ := strings.Cut(bounds, "-")
	s.first, _ = strconv.Atoi(first)
	s.gone, _ = strconv.Atoi(gone)
	return rest, s
}

func splitAPIVersion(apiVersion string) (group, version string) {
	if group, version, found := strings.Cut(apiVersion, "/"); found {
		return group, version
	}
	return "", apiVersion
}

func joinAPIVersion(group, version string) string {
	if group == "" {
		return version
	}
	return group + "/" + version
}
