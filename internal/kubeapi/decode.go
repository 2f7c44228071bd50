package kubeapi

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// decoder finds what would stop the server from reading a value into its Go type.
type decoder struct {
	// isCRD applies the markers of OpenShift's CRDs.
	isCRD bool
	// ignoresUnknown is for types that decode themselves, which a strict request does not reach.
	ignoresUnknown bool
	// mistyped is set once a value has the wrong type. The server then looks no further.
	mistyped bool
}

func (d *decoder) decode(f *field, t *goType) {
	if f.value == nil || t.form == anyForm {
		return
	}
	switch t.form {
	case structForm, mapForm:
		d.decodeMap(f, t)
	case listForm:
		_, isList := f.value.([]any)
		d.expect(f, isList, "a list")
		for item := range f.items() {
			d.decode(item, t.element)
		}
	default:
		d.decodeScalar(f, t)
	}
}

func (d *decoder) decodeMap(f *field, t *goType) {
	if _, isMap := f.value.(map[string]any); !isMap {
		d.wrongType(f, "a map")
		return
	}
	if t.form == mapForm {
		for entry := range f.entries() {
			d.decode(entry, t.element)
		}
		return
	}
	members := t.members()
	for entry := range f.entries() {
		m, known := members[entry.key]
		switch {
		case !known && d.ignoresUnknown:
		case !known:
			entry.unknownMember(members)
		case f.minor != 0 && !m.has(f.minor):
			entry.notInRelease(m.span)
		case !d.isCRD || f.parent != nil || entry.key != "status":
			d.decode(entry, m.goType)
		}
	}
	if d.isCRD {
		for key, m := range members {
			if m.required && !f.has(key) && (f.parent != nil || key == "spec") {
				f.get(key).missing()
			}
		}
	}
}

func (f *field) unknownMember(members map[string]member) {
	names := slices.Collect(maps.Keys(members))
	// A release newer than the table has fields that we have not heard of.
	if f.minor > builtins().newest && !isTypo(f.key, names) {
		return
	}
	f.unknown(names)
}

func isTypo(typed string, names []string) bool {
	nearest, edits := fault.Nearest(typed, names)
	return nearest != "" && edits <= min(2, (len(typed)+1)/3)
}

func (f *field) unknown(names []string) {
	fix := "remove it, or check its indentation"
	if isTypo(f.key, names) {
		fix = fault.Suggest(f.key, names)
	}
	f.keyOnly().fail(UnknownField, "is not a known field", fix)
}

func (f *field) notInRelease(s span) {
	message := fmt.Sprintf("was removed in Kubernetes 1.%d, and the cluster has 1.%d", s.gone, f.minor)
	if f.minor < s.first {
		message = fmt.Sprintf("is new in Kubernetes 1.%d, and the cluster has 1.%d", s.first, f.minor)
	}
	f.keyOnly().fail(UnknownField, message, "remove it")
}

func (d *decoder) decodeScalar(f *field, t *goType) {
	text, isText := f.value.(string)
	integer, isInteger := f.value.(int64)
	_, isFloat := f.value.(float64)
	_, isBool := f.value.(bool)
	switch form := t.form; {
	case form == boolForm:
		d.expect(f, isBool, "true or false")
	case form == numberForm:
		d.expect(f, isInteger || isFloat, "a number")
	case form == int32Form || form == int64Form:
		d.expect(f, isInteger, "an integer")
	case form == intOrStringForm:
		d.expect(f, isInteger || isText, "an integer or a string")
	case form == quantityForm:
		d.expect(f, isInteger || isFloat || isText, "a quantity")
		f.checkQuantity()
	case form == bytesForm && f.list() != nil:
		// Go reads a list of numbers as bytes.
		d.decode(f, &goType{form: listForm, element: &goType{form: int32Form}})
	case !isText:
		d.wrongType(f, "a string")
	case form == bytesForm:
		f.checkBase64()
	case form == timeForm:
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			f.fail(InvalidValue, "is not a time", "write it as 2025-01-31T12:00:00Z")
		}
	case form == durationForm && !d.isCRD:
		if _, err := time.ParseDuration(text); err != nil {
			f.fail(InvalidValue, "is not a duration", "write it as 1h30m")
		}
	case t.isEnum && d.isCRD && !slices.Contains(t.constants, text):
		f.notAllowed(t.constants)
	}
	if (t.form == int32Form || t.form == intOrStringForm) && int64(int32(integer)) != integer {
		f.between(math.MinInt32, math.MaxInt32)
	}
}

func (f *field) checkBase64() {
	if _, err := base64.StdEncoding.DecodeString(f.text()); err != nil {
		fix := "encode it with base64"
		if f.parent.key == "data" {
			fix += ", or move it to stringData"
		}
		f.fail(InvalidBase64, "is not base64", fix)
	}
}

func (d *decoder) expect(f *field, matches bool, want string) {
	if !matches {
		d.wrongType(f, want)
	}
}

func (d *decoder) wrongType(f *field, want string) {
	d.mistyped = true
	f.wrongType(want)
}

func (f *field) wrongType(want string) {
	got, fix := "a number", "write it as "+want
	switch value := f.value.(type) {
	case nil:
		got = "null"
	case string:
		got = "a string"
		if _, err := strconv.ParseFloat(value, 64); (err == nil || value == "true" || value == "false") && want != "a list" && want != "a map" {
			fix = "write it as " + want + ", without quotes"
		}
	case bool:
		got = "a boolean"
	case []any:
		got = "a list"
	case map[string]any:
		got = "a map"
	}
	if want == "a string" && (got == "a number" || got == "a boolean") {
		fix = "put the value in quotes"
	}
	f.fail(WrongType, "must be "+want+", not "+got, fix)
}
