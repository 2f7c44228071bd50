package kubeapi

import (
	"cmp"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	conversionv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// The Kubernetes releases from which the server has these features by default.
const (
	firstMinorWithCEL           = 25
	firstMinorWithRatcheting    = 30
	firstMinorWithNumberFormats = 36
)

// customSchema is the compiled schema of one version of a CRD. It is safe for concurrent use.
type customSchema struct {
	structural *schema.Structural
	validator  validation.SchemaValidator
	// unconditionalValidator lacks anyOf, oneOf and not.
	unconditionalValidator func() validation.SchemaValidator
	// celValidator returns nil for a schema without rules.
	celValidator func() *cel.Validator
	// hasStatusSubresource says that the server ignores the status in a manifest.
	hasStatusSubresource bool
}

// computeCompatibilityVersion returns the release whose CEL functions and formats
// a server uses: the one before its own. For an unknown release it is the newest.
func computeCompatibilityVersion(minor int) *version.Version {
	if minor == 0 {
		return compatibility.DefaultBuildEffectiveVersion().EmulationVersion()
	}
	return version.MajorMinor(1, uint(minor-1))
}

// compileSchema returns nil if source, a result of normalizeDefinition, is not a structural schema.
func compileSchema(source any, hasStatusSubresource bool, minor int) *customSchema {
	var external apiextensionsv1.JSONSchemaProps
	var internal apiextensions.JSONSchemaProps
	if decodeDefinitionPart(source, &external) != nil ||
		conversionv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &internal, nil) != nil ||
		crdvalidation.SchemaHasInvalidTypes(&internal) {
		return nil
	}
	// SchemaHas visits every node, and the nodes' copies share their slices of rules.
	crdvalidation.SchemaHas(&internal, func(node *apiextensions.JSONSchemaProps) bool {
		for index := range node.XValidations {
			labelRule(&node.XValidations[index])
		}
		return false
	})
	structural, err := schema.NewStructural(&internal)
	if err != nil || len(schema.ValidateStructural(nil, structural)) > 0 {
		return nil
	}
	validator := newSchemaValidator(&internal, minor, func(*spec.Schema) {})
	if validator == nil {
		return nil
	}
	return &customSchema{
		structural: structural,
		validator:  validator,
		unconditionalValidator: sync.OnceValue(func() validation.SchemaValidator {
			return newSchemaValidator(&internal, minor, func(node *spec.Schema) { node.AnyOf, node.OneOf, node.Not = nil, nil, nil })
		}),
		celValidator:         sync.OnceValue(func() *cel.Validator { return cel.NewValidator(structural, true, celconfig.PerCallLimit) }),
		hasStatusSubresource: hasStatusSubresource,
	}
}

// newSchemaValidator calls editNode on each node of the schema. It returns nil if that cannot be converted.
func newSchemaValidator(source *apiextensions.JSONSchemaProps, minor int, editNode func(*spec.Schema)) validation.SchemaValidator {
	// For an unknown release, only the formats that every release checks may refuse a value.
	stripFormats := validation.StripUnsupportedFormatsPostProcessorForVersion(computeCompatibilityVersion(cmp.Or(minor, oldestAssumed)))
	var converted spec.Schema
	err := validation.ConvertJSONSchemaPropsWithPostProcess(source, &converted, func(node *spec.Schema) error {
		if minor < firstMinorWithNumberFormats && (node.Type.Contains("integer") || node.Type.Contains("number")) {
			node.Format = ""
		}
		editNode(node)
		return stripFormats(node)
	})
	if err != nil {
		return nil
	}
	return validation.NewSchemaValidatorFromOpenAPI(&converted)
}

// The library ends each error of a CEL rule with the rule's message. A label
// before that message separates it from the error's cause, which may quote values.
const (
	ruleLabel       = "\x00"
	transitionLabel = "\x01"
)

// labelRule also drops messageExpression, whose result may quote values; reason,
// which can suppress the message; and fieldPath, so that a finding is at the field that has the rule.
func labelRule(rule *apiextensions.ValidationRule) {
	label := ruleLabel
	if strings.Contains(rule.Rule, cel.OldScopedVarName) {
		label += transitionLabel
	}
	rule.Message = label + shortenText(strings.Join(strings.Fields(cmp.Or(rule.Message, rule.Rule)), " "))
	rule.MessageExpression, rule.Reason, rule.FieldPath = "", nil, ""
}

// findNode returns the schema of a field, or an empty one if it has none.
func (s *customSchema) findNode(f *field) *schema.Structural {
	if f.parent == nil {
		return s.structural
	}
	parent := s.findNode(f.parent)
	var node *schema.Structural
	if property, isProperty := parent.Properties[f.key]; f.index >= 0 {
		node = parent.Items
	} else if isProperty {
		node = &property
	} else if parent.AdditionalProperties != nil {
		node = parent.AdditionalProperties.Structural
	}
	return cmp.Or(node, &schema.Structural{})
}
