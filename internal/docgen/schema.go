// Package docgen writes the reference pages and the JSON Schemas from the
// declarations in the code, and reads the manual for the tests that check it.
// Only tests import it; one fails when a generated file is stale.
package docgen

import (
	"bytes"
	"encoding/json"
	"reflect"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
	"github.com/argocd-loom/argocd-loom/render"
)

// draft is the newest that Helm 3 and every editor read.
const draft = "http://json-schema.org/draft-07/schema#"

type schema struct {
	Schema      string   `json:"$schema,omitempty"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Type        []string `json:"type,omitempty"`
	Enum        []any    `json:"enum,omitempty"`
	Default     any      `json:"default,omitempty"`
	Pattern     string   `json:"pattern,omitempty"`
	Minimum     int      `json:"minimum,omitempty"`
	MinLength   int      `json:"minLength,omitempty"`

	MinItems int     `json:"minItems,omitempty"`
	Items    *schema `json:"items,omitempty"`

	MinProperties int                `json:"minProperties,omitempty"`
	MaxProperties int                `json:"maxProperties,omitempty"`
	Required      []string           `json:"required,omitempty"`
	Properties    map[string]*schema `json:"properties,omitempty"`
	Names         *schema            `json:"propertyNames,omitempty"`
	// Others is false or a *schema.
	Others any `json:"additionalProperties,omitempty"`
}

func typed(types ...string) *schema { return &schema{Type: types} }

func closedObject() *schema {
	return &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Others: false}
}

func (s *schema) versioned() *schema {
	s.Properties["version"] = &schema{Description: "The format's version.", Enum: []any{1}}
	s.Required = []string{"version"}
	return s
}

func (s *schema) file(title string) []byte {
	s.Schema, s.Title = draft, title
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(s); err != nil {
		panic(err) // the type holds nothing that JSON lacks
	}
	return out.Bytes()
}

// ConfigSchema describes loom.yaml.
func ConfigSchema(renderer *render.Renderer) []byte {
	return configSchema(renderer).versioned().file("argocd-loom's loom.yaml")
}

// configSchema is a loom.yaml without its version, which is also a named plugin.
func configSchema(renderer *render.Renderer) *schema {
	step := closedObject()
	step.MinProperties, step.MaxProperties = 1, 1
	for _, engine := range renderer.Engines {
		info := engine.Info()
		settings := closedObject()
		settings.Type, settings.Description = []string{"object", "null"}, info.Doc
		for _, setting := range info.Settings {
			settings.Properties[setting.Name] = settingSchema(setting)
		}
		step.Properties[info.Name] = settings
	}
	config := closedObject()
	for _, option := range renderer.Options() {
		config.Properties[option.Parameter] = settingSchema(option.Setting)
	}
	delete(config.Properties, "pipeline")
	config.Properties["values"] = &schema{Type: []string{"object"}, Description: "Default values for the templates. Value files, env and parameters win over them."}
	config.Properties["steps"] = &schema{Type: []string{"array"}, MinItems: 1, Items: step,
		Description: "Each step adds to, or transforms, the objects before it."}
	return config
}

func settingSchema(setting render.Setting) *schema {
	// A scalar is taken as it is written, so a version needs no quotes.
	scalars := []string{"string", "number", "boolean"}
	s := &schema{Description: setting.Doc}
	switch setting.Kind {
	case render.Text:
		s.Type = scalars
		for _, choice := range setting.Choices {
			s.Type, s.Enum = nil, append(s.Enum, choice)
		}
		if setting.Default != "" {
			s.Default = setting.Default
		}
	case render.Bool:
		s.Type, s.Default = []string{"boolean"}, setting.Default == "true"
	case render.List:
		s.Type, s.Items = []string{"array", "string"}, typed(scalars...)
	case render.Map:
		s.Type, s.Others = []string{"object"}, typed(append(scalars, "null")...)
	case render.YAML:
	}
	return s
}

// PolicySchema describes the policy file. The policy's own checks go further.
func PolicySchema(renderer *render.Renderer) []byte {
	return policySchema(renderer).file("argocd-loom's policy")
}

func policySchema(renderer *render.Renderer) *schema {
	s := typeSchema(reflect.TypeFor[policy.Policy]()).versioned()
	s.Properties["plugins"].Others = configSchema(renderer)
	return s
}

// RepositorySchema describes .argocd-loom.yaml. The file's own checks go further.
func RepositorySchema(renderer *render.Renderer) []byte {
	s := typeSchema(reflect.TypeFor[repoconfig.File]()).versioned()
	s.Properties["plugins"].Others = configSchema(renderer)
	return s.file("argocd-loom's " + repoconfig.Name)
}

func typeSchema(t reflect.Type) *schema {
	switch t {
	case reflect.TypeFor[argocd.Release]():
		return &schema{Type: []string{"string", "number"}, Pattern: `^v?[0-9]+\.[0-9]+`}
	case reflect.TypeFor[repoconfig.Text]():
		return typeSchema(reflect.TypeFor[string]())
	case reflect.TypeFor[repoconfig.Object]():
		return typed("object")
	case reflect.TypeFor[repoconfig.Labels]():
		return &schema{Type: []string{"object"}, Others: typed("string", "number", "boolean")}
	case reflect.TypeFor[repoconfig.Answers]():
		return &schema{Type: []string{"object"}, Others: &schema{Type: []string{"array"}, Items: typed("object")}}
	case reflect.TypeFor[policy.Duration]():
		return &schema{Type: []string{"string"}, Pattern: `^([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+$`}
	case reflect.TypeFor[policy.Size]():
		return &schema{Type: []string{"string", "integer"}, Minimum: 1, Pattern: `^[0-9]+(Ki|Mi|Gi|k|M|G)?$`}
	case reflect.TypeFor[policy.Plugins]():
		return &schema{Type: []string{"object"}, Names: &schema{Pattern: `^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`}}
	case reflect.TypeFor[policy.PublicHosts]():
		return &schema{Enum: []any{policy.FollowPublicHosts, policy.AllPublicHosts}}
	case reflect.TypeFor[policy.Prefix]():
		return &schema{Type: []string{"string"}, Pattern: `^(https|http|oci|ssh)://[^/*?#@]+(/[^*?#]*)?$`}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return typeSchema(t.Elem())
	case reflect.Bool:
		return typed("boolean")
	case reflect.Int:
		return &schema{Type: []string{"integer"}, Minimum: 1}
	case reflect.String:
		return &schema{Type: []string{"string"}, MinLength: 1}
	case reflect.Slice:
		return &schema{Type: []string{"array"}, Items: typeSchema(t.Elem())}
	case reflect.Map:
		return &schema{Type: []string{"object"}, Others: typeSchema(t.Elem())}
	}
	object := closedObject()
	for field := range t.Fields() {
		key := field.Tag.Get("yaml")
		if key == "" {
			continue
		}
		property := typeSchema(field.Type)
		property.Description = field.Tag.Get("doc")
		if field.Tag.Get("nonempty") != "" {
			property.MinItems = 1
		}
		if field.Tag.Get("required") != "" {
			object.Required = append(object.Required, key)
		}
		object.Properties[key] = property
	}
	return object
}
