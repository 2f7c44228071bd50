package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// The mutations know nothing of our rules, or of which results are valid. Each
// edits one place, chosen by its key and its type, and the server decides.

// place is a value in an object.
type place struct {
	object map[string]any
	path   []any
	value  any
	// isCustom says that the object is a custom resource.
	isCustom bool
}

func placesIn(object map[string]any, path []any, value any) (places []place) {
	if len(path) > 0 {
		places = append(places, place{object: object, path: path, value: value})
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			places = append(places, placesIn(object, append(slices.Clip(path), key), value[key])...)
		}
	case []any:
		for i, item := range value {
			places = append(places, placesIn(object, append(slices.Clip(path), i), item)...)
		}
	}
	return places
}

// key returns the key that many steps above the place, or "".
func (p place) key(above int) string {
	if above >= len(p.path) {
		return ""
	}
	key, _ := p.path[len(p.path)-1-above].(string)
	return key
}

func (p place) under(keys ...string) bool { return slices.Contains(keys, p.key(1)) }

func (p place) isText() bool {
	_, isText := p.value.(string)
	return isText
}

func (p place) isType() bool {
	return len(p.path) == 1 && (p.key(0) == "apiVersion" || p.key(0) == "kind")
}

// mutation is made only if it is drawn.
type mutation struct {
	place
	what string
	// edit changes a copy of the map or list that holds the place.
	edit func(holder any)
}

func (m mutation) String() string {
	return fmt.Sprintf("%v %v: %.80s", m.object["kind"], m.path, m.what)
}

func (m mutation) apply() map[string]any {
	object := runtime.DeepCopyJSON(m.object)
	var holder any = object
	for _, step := range m.path[:len(m.path)-1] {
		if index, isIndex := step.(int); isIndex {
			holder = holder.([]any)[index]
		} else {
			holder = holder.(map[string]any)[step.(string)]
		}
	}
	m.edit(holder)
	return object
}

func (p place) set(values ...any) (mutations []mutation) {
	for _, value := range values {
		mutations = append(mutations, mutation{p, fmt.Sprintf("set to %#v", value), func(holder any) {
			if list, isList := holder.([]any); isList {
				list[p.path[len(p.path)-1].(int)] = value
			} else {
				holder.(map[string]any)[p.key(0)] = value
			}
		}})
	}
	return mutations
}

// rename with the key "" removes the place.
func (p place) rename(keys ...any) (mutations []mutation) {
	if p.key(0) == "" {
		return nil
	}
	for _, key := range keys {
		mutations = append(mutations, mutation{p, fmt.Sprintf("renamed to %q", key), func(holder any) {
			fields := holder.(map[string]any)
			delete(fields, p.key(0))
			if key != "" {
				fields[key.(string)] = p.value
			}
		}})
	}
	return mutations
}

var (
	trialNames = []any{
		"plain", "Upper", "under_score", "dotted.name", "-dash", "dash-", "9lives", "123", "a--b", "with space", "a/b", "a:b", "a=b", "..", "né", "50%",
		"example.com/name", strings.Repeat("n", 16), strings.Repeat("n", 53), strings.Repeat("n", 64), strings.Repeat("n", 254),
	}
	trialQuantities = []any{
		"1GB", "1gi", "512mb", "1 Gi", " 1Gi", "1,5", "1.5.0", "lots", "", "-1", "0", "1e3", "1K", "1k", "0.0001", "100M", "2Ti", "5m", "+1", ".5", "1Gi\n",
		int64(3), int64(-2), 0.25,
	}
	trialBase64 = []any{"plain text", "YQ", "YQ==", "YQ=", "YWJj\n", "YW Jj", "a-_b", "", "${PASSWORD}", "e30="}
	trialTexts  = []any{
		"", "x", "Other", "always", "None", "0", "150%", "/absolute", "../up", "1.2.3", "192.0.2.300", "192.0.2.1", "10 minutes", "5m", "sun", "gas",
		"http://example.com/a", "https://example.com/?a=b", "2024-13-01", "2024-03-01T08:00:00+01:00", strings.Repeat("long", 20),
	}
	trialNumbers     = []any{int64(-1), int64(0), int64(1), int64(7), int64(101), int64(644), int64(70000), int64(3_000_000_000)}
	trialAPIVersions = []any{
		"v1", "v2", "apps/v1", "apps/v1beta1", "apps/v1beta2", "apps/v2", "app/v1", "core/v1", "extensions/v1beta1", "batch/v1", "batch/v1beta1",
		"policy/v1beta1", "autoscaling/v2beta2", "networking.k8s.io/v1beta1", "networking/v1", "rbac.authorization.k8s.io/v1beta1",
		"storage.k8s.io/v1beta1", "apiextensions.k8s.io/v1beta1",
	}
)

// mutators gives the mutations of a place, for each reason that the server may have.
var mutators = map[string]func(p place) []mutation{
	"unknown field": func(p place) []mutation {
		key := p.key(0)
		if key == "" || p.isType() {
			return nil
		}
		mutations := p.rename(key+"s", strings.ToUpper(key[:1])+key[1:], strings.ToLower(key))
		if fields, isMap := p.value.(map[string]any); isMap {
			for _, extra := range []string{"replicas", "name", "enabled", "workloadRef"} {
				grown := maps.Clone(fields)
				grown[extra] = "x"
				mutations = append(mutations, p.set(grown)...)
			}
		}
		return mutations
	},
	"missing field": func(p place) []mutation {
		if p.isType() {
			return nil
		}
		return append(p.rename(""), p.set(nil)...)
	},
	"wrong type": func(p place) []mutation {
		if p.isType() {
			return nil
		}
		others := []any{"2", "true", int64(2), 2.5, true, []any{"x"}, map[string]any{"x": "y"}, []any{p.value}}
		return p.set(slices.DeleteFunc(others, func(other any) bool { return fmt.Sprintf("%T", other) == fmt.Sprintf("%T", p.value) })...)
	},
	"quantity": func(p place) []mutation {
		if p.under("requests", "limits", "hard", "capacity", "min", "max", "default", "defaultRequest", "podFixed") && !p.isCustom && p.key(0) != "" ||
			slices.Contains([]string{"sizeLimit", "averageValue", "divisor"}, p.key(0)) || p.isCustom && p.key(0) == "capacity" {
			return p.set(trialQuantities...)
		}
		return nil
	},
	"base64": func(p place) []mutation {
		if p.under("data", "binaryData") || p.key(0) == "caBundle" || p.key(0) == "manual" {
			return p.set(trialBase64...)
		}
		return nil
	},
	"name": func(p place) []mutation {
		switch key := p.key(0); {
		case p.under("data", "binaryData", "stringData"):
			return p.rename(trialNames...)
		case p.isText() && (key == "name" || strings.HasSuffix(key, "Name") || key == "namespace" || key == "host" || key == "hostname" || p.under("finalizers")):
			return p.set(trialNames...)
		}
		return nil
	},
	"label": func(p place) []mutation {
		if p.isText() && p.under("labels", "matchLabels", "annotations", "selector", "nodeSelector") {
			return append(p.set(trialNames...), p.rename(trialNames...)...)
		}
		if p.isText() && slices.Contains(p.path, any("matchExpressions")) && p.key(0) != "operator" {
			return p.set(trialNames...)
		}
		return nil
	},
	"selector": func(p place) []mutation {
		spec, _ := p.object["spec"].(map[string]any)
		inTemplate := len(p.path) > 3 && p.path[1] == "template" && p.path[3] == "labels"
		switch {
		case spec["template"] == nil || !inTemplate && (len(p.path) < 2 || p.path[1] != "selector"):
			return nil
		case p.key(0) == "operator":
			return p.set("In", "NotIn", "Exists", "DoesNotExist")
		case p.isText():
			return append(p.set("other", "web", "app", ""), p.rename("", "other", "canary", "tier")...)
		}
		return p.rename("")
	},
	"CRD rule": func(p place) []mutation {
		if !p.isCustom {
			return nil
		}
		return p.otherValues()
	},
	"API version": func(p place) []mutation {
		switch text, _ := p.value.(string); {
		case !p.isType():
			return nil
		case p.key(0) == "kind" && p.isCustom:
			return p.set(strings.ToLower(text))
		case p.key(0) == "kind":
			return p.set(strings.ToLower(text), text+"s", text[:1]+text[2:], "Widget")
		case p.isCustom:
			group, _, _ := strings.Cut(text, "/")
			return p.set(group+"/v2", group+"/v1alpha1", group+"/v1", group)
		}
		return p.set(trialAPIVersions...)
	},
	otherValues: func(p place) []mutation {
		if p.isCustom {
			return nil
		}
		return p.otherValues()
	},
}

// otherValues is the one reason for which we promise no share.
const otherValues = "any other value"

func (p place) otherValues() []mutation {
	if p.isType() {
		return nil
	}
	switch value := p.value.(type) {
	case string:
		return p.set(append(slices.Clone(trialTexts), strings.ToLower(value), strings.ToUpper(value))...)
	case int64:
		return p.set(trialNumbers...)
	case float64:
		return p.set(append(slices.Clone(trialNumbers), 0.999, -0.5)...)
	case bool:
		return p.set(!value)
	case []any:
		return p.set([]any{}, slices.Concat(value, value), slices.Concat(value, value[:min(1, len(value))]), value[min(1, len(value)):])
	}
	return p.set(map[string]any{})
}
