package diff

import (
	"fmt"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Masking has two steps. The values of Secrets are replaced here, before any
// text is made. Their copies in other objects, and generated values, are then
// replaced in the text by a [censor], where a line that changed still shows as changed.

const (
	kindSecret  = "Secret"
	maskedText  = "(hidden)"
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
)

// secretValue is a value of a Secret, which may be part of another object or of a file in one.
type secretValue struct {
	// secret is nil for one in a file.
	secret     map[string]any
	field, key string
	value      any
}

// replaceSecretValues replaces, in place, the values of the Secrets in an
// object. That includes Secrets inside it, as in a Template or in Helm values.
func replaceSecretValues(object map[string]any, replace func(secretValue) any) {
	eachMap(object, func(secret map[string]any) {
		if secret["kind"] != kindSecret {
			return
		}
		for _, field := range []string{"data", "stringData"} {
			entries, isMap := secret[field].(map[string]any)
			if !isMap && secret[field] != nil {
				secret[field] = replace(secretValue{secret, "", field, secret[field]})
			}
			for key, value := range entries {
				entries[key] = replace(secretValue{secret, field, key, value})
			}
		}
		if annotations := yamlval.Get[map[string]any](secret, "metadata", "annotations"); annotations[lastApplied] != nil {
			annotations[lastApplied] = replace(secretValue{secret, "", lastApplied, annotations[lastApplied]})
		}
	})
	rewrite(object, func(value any) any {
		if text, ok := value.(string); ok {
			return replaceEmbedded(text, replace)
		}
		return value
	})
}

func eachSecretValue(object map[string]any, visit func(secretValue)) {
	replaceSecretValues(object, func(v secretValue) any {
		visit(v)
		return v.value
	})
}

// maskSecrets gives a value that differs another mask on each side.
func maskSecrets(before, after map[string]any) {
	type entry struct{ secret, field, key string }
	entryOf := func(v secretValue) entry {
		return entry{yamlval.Get[string](v.secret, "metadata", "name"), v.field, v.key}
	}
	// Secrets inside an object can share a name, so an entry can have several values.
	valuesOf := func(object map[string]any) map[entry]map[string]bool {
		values := map[entry]map[string]bool{}
		eachSecretValue(object, func(v secretValue) {
			if values[entryOf(v)] == nil {
				values[entryOf(v)] = map[string]bool{}
			}
			values[entryOf(v)][fmt.Sprintf("%#v", v.value)] = true
		})
		return values
	}
	old, current := valuesOf(before), valuesOf(after)
	mask := func(object map[string]any, others map[entry]map[string]bool, differs string) {
		replaceSecretValues(object, func(v secretValue) any {
			if others := others[entryOf(v)]; others != nil && !others[fmt.Sprintf("%#v", v.value)] {
				return differs
			}
			return maskedText
		})
	}
	mask(before, current, "(hidden, old value)")
	mask(after, old, "(hidden, new value)")
}
