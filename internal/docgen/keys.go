package docgen

import (
	"bytes"
	"reflect"

	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
)

// PolicyPage is docs/reference/policy.md.
func PolicyPage() []byte {
	return keysPage[policy.Policy]("Policy keys", "[Granting access](../policy.md) shows how to write a policy. "+
		"Editors can check it against [its schema](../../schemas/policy.schema.json). Unknown, repeated and empty keys are errors.")
}

// ConfigurationPage is docs/reference/configuration.md.
func ConfigurationPage() []byte {
	return keysPage[repoconfig.File]("Keys of "+repoconfig.Name, "[Describing your repository](../configuration.md) shows how to write this file. "+
		"Editors can check it against [its schema](../../schemas/argocd-loom.schema.json). Flags win over it.")
}

func keysPage[File any](title, introduction string) []byte {
	page := newPage(title, introduction)
	writeTableHead(page, "Key", "Type", "Meaning")
	writeKeys(page, "", reflect.TypeFor[File]())
	return page.Bytes()
}

// writeKeys lists a struct's keys in the order of its fields, which a schema does not keep.
func writeKeys(page *bytes.Buffer, prefix string, t reflect.Type) {
	for field := range t.Fields() {
		key := field.Tag.Get("yaml")
		if key == "" {
			continue
		}
		s := typeSchema(field.Type)
		kind := typeName(s)
		if field.Tag.Get("required") != "" {
			kind += ", required"
		}
		writeRow(page, code(prefix+key), kind, cell(field.Tag.Get("doc")))
		others, _ := s.Others.(*schema)
		switch {
		case len(s.Properties) > 0:
			writeKeys(page, prefix+key+".", field.Type)
		case s.Items != nil && len(s.Items.Properties) > 0:
			writeKeys(page, prefix+key+"[].", field.Type.Elem())
		case others != nil && len(others.Properties) > 0:
			writeKeys(page, prefix+key+".NAME.", field.Type.Elem())
		}
	}
}

func typeName(s *schema) string {
	switch {
	case len(s.Type) == 0:
		return "string" // one of s.Enum
	case s.Type[0] == "array":
		return "list"
	case s.Type[0] == "object":
		return "map"
	}
	return s.Type[0]
}
