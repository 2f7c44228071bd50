package kubeapi

// This file turns the errors of k8s.io/apiextensions-apiserver into problems. Their
// texts may quote an object's values, so only the parts that come from the CRD are used.

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	kubefield "k8s.io/apimachinery/pkg/util/validation/field"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"

	"github.com/argocd-loom/argocd-loom/internal/format/layout"
)

// shortenText keeps a CRD's text from flooding a report.
func shortenText(text string) string { return layout.Shorten(text, 300) }

// reportSchemaErrors reports what runValidator finds in object.
//
// For an anyOf or oneOf, the library also returns the errors of the closest
// alternative, which need not be the intended one. A second run leaves those out.
func (s *customSchema) reportSchemaErrors(object *field, runValidator func(validation.SchemaValidator) []error) {
	allErrors := runValidator(s.validator)
	if len(allErrors) == 0 {
		return
	}
	for _, err := range runValidator(s.unconditionalValidator()) {
		if failure, isValidation := errors.AsType[*openapierrors.Validation](err); isValidation {
			s.reportKeywordError(object, failure)
		} else if _, path, isRangeError := strings.Cut(err.Error(), " in "); isRangeError && strings.HasPrefix(err.Error(), "Checked value") {
			at, _ := object.locate(path)
			at.fail(InvalidValue, "is out of the range of its format", "use a number that fits the type and format in the CRD's schema")
		}
	}
	for _, err := range allErrors {
		s.reportAlternativesError(object, err.Error())
	}
}

// typeDescriptions words the types that the library names in an error.
var typeDescriptions = map[string]string{
	"object": "a map", "array": "a list", "string": "a string", "boolean": "true or false",
	"integer": "an integer", "number": "a number", "integer,string": "an integer or a string",
}

// limitDescriptions has the message for each error code whose text holds only the schema's limit.
var limitDescriptions = map[int32]string{
	openapierrors.TooShortFailCode:      "has too few characters",
	openapierrors.TooLongFailCode:       "has too many characters",
	openapierrors.MinItemsFailCode:      "has too few items",
	openapierrors.MaxItemsFailCode:      "has too many items",
	openapierrors.TooFewPropertiesCode:  "has too few entries",
	openapierrors.TooManyPropertiesCode: "has too many entries",
	openapierrors.MinFailCode:           "is too small",
	openapierrors.MaxFailCode:           "is too large",
	openapierrors.MultipleOfFailCode:    "is not an allowed multiple",
}

// limitFixes pairs the start of the library's requirement with the format of a fix, longer ones first.
var limitFixes = [][2]string{
	{"should be greater than or equal to ", "use %s or more"}, {"should be greater than ", "use more than %s"},
	{"should be less than or equal to ", "use %s or less"}, {"should be less than ", "use less than %s"},
	{"should be at least ", "use at least %s"}, {"should have at least ", "use at least %s"},
	{"should be at most ", "use at most %s"}, {"should have at most ", "use at most %s"},
	{"should be a multiple of ", "use a multiple of %s"},
}

func (s *customSchema) reportKeywordError(object *field, failure *openapierrors.Validation) {
	at, missingPath := object.locate(failure.Name)
	requirement := strings.TrimPrefix(failure.Error(), failure.Name+" in body ")
	switch failure.Code() {
	case openapierrors.RequiredFailCode:
		at.get(missingPath).missing()
	case openapierrors.InvalidTypeCode:
		expected, _, _ := strings.Cut(strings.TrimPrefix(requirement, "must be of type "), ":")
		s.reportTypeError(at, expected)
	case openapierrors.EnumFailCode:
		allowed := make([]string, len(failure.Values))
		for index, value := range failure.Values {
			allowed[index] = shortenText(fmt.Sprint(value))
		}
		// kubectl drops a null from a map before the server sees it.
		if (at.exists() || at.index >= 0) && !holdsPlaceholder(at.value) {
			at.notAllowed(allowed)
		}
	case openapierrors.PatternFailCode:
		pattern, rule := strings.TrimSuffix(strings.TrimPrefix(requirement, "should match '"), "'"), InvalidValue
		if s.findNode(at).XIntOrString && strings.Contains(pattern, "[KMGTPE]i") {
			rule = InvalidQuantity // controller-gen writes this pattern for a quantity
		}
		at.fail(rule, "does not match the CRD's pattern", "make it match "+shortenText(pattern))
	default:
		for _, entry := range limitFixes {
			if rest, hasPrefix := strings.CutPrefix(requirement, entry[0]); hasPrefix && limitDescriptions[failure.Code()] != "" {
				limit, _, _ := strings.Cut(rest, " ")
				at.fail(InvalidValue, limitDescriptions[failure.Code()], fmt.Sprintf(entry[1], limit))
				return
			}
		}
		at.fail(InvalidValue, "does not match the CRD's schema", "see the field in the CRD's schema")
	}
}

// reportTypeError takes the type or the format that the library expected.
func (s *customSchema) reportTypeError(at *field, expected string) {
	_, isString := at.value.(string)
	switch nodeType := s.findNode(at).Type; {
	case typeDescriptions[expected] != "":
		at.wrongType(typeDescriptions[expected])
	case !isString && nodeType != "":
		at.wrongType(typeDescriptions[nodeType])
	case expected == "byte":
		at.fail(InvalidBase64, "is not base64 on one line", "encode it with base64 -w0, or remove it")
	default:
		at.fail(InvalidValue, "does not have the format "+shortenText(expected), "write it in that format")
	}
}

// reportAlternativesError reports an error of anyOf, oneOf or not. These have
// no fields, only a message that starts with the quoted path.
func (s *customSchema) reportAlternativesError(object *field, message string) {
	quotedPath, err := strconv.QuotedPrefix(message)
	if err != nil {
		return
	}
	path, _ := strconv.Unquote(quotedPath)
	at, _ := object.locate(path)
	keywords := cmp.Or(s.findNode(at).ValueValidation, &schema.ValueValidation{})
	switch requirement := message[len(quotedPath):]; {
	case strings.Contains(requirement, "(anyOf)"):
		at.conflict(InvalidValue, "matches none of the forms that the CRD allows", describeAlternatives("at least", keywords.AnyOf))
	case strings.Contains(requirement, "(oneOf)"):
		at.conflict(InvalidValue, "does not match exactly one of the forms that the CRD allows", describeAlternatives("exactly", keywords.OneOf))
	case strings.Contains(requirement, "(not)"):
		at.conflict(InvalidValue, "has a form that the CRD forbids", "see the keyword not in the CRD's schema")
	}
}

// describeAlternatives knows the usual use of anyOf and oneOf, which is to require one of some fields.
func describeAlternatives(quantifier string, alternatives []schema.NestedValueValidation) string {
	var names []string
	for _, alternative := range alternatives {
		if len(alternative.Required) == 1 {
			names = append(names, alternative.Required[0])
		}
	}
	if len(names) == 0 || len(names) < len(alternatives) {
		return "see anyOf and oneOf in the CRD's schema"
	}
	return "set " + quantifier + " one of " + shortenText(strings.Join(names, ", "))
}

// reportListError reports a duplicate in a list of type set or map. An item of the wrong type has a schema error too.
func (s *customSchema) reportListError(object *field, failure *kubefield.Error) {
	duplicate, _ := object.locate(failure.Field)
	if failure.Type != kubefield.ErrorTypeDuplicate || duplicate.index < 0 {
		return
	}
	keys := s.findNode(duplicate.parent).XListMapKeys
	for item := range duplicate.parent.items() {
		differs := func(key string) bool { return !reflect.DeepEqual(item.fields()[key], duplicate.fields()[key]) }
		if len(keys) > 0 && !slices.ContainsFunc(keys, differs) || reflect.DeepEqual(item.value, duplicate.value) {
			duplicate.repeats(item)
			return
		}
	}
}

// reportEmbeddedError reports an error in the type or the metadata of an embedded resource.
func (s *customSchema) reportEmbeddedError(object *field, failure *kubefield.Error) {
	at, _ := object.locate(failure.Field)
	resource := at
	for resource.parent != nil && !s.findNode(resource).XEmbeddedResource {
		resource = resource.parent
	}
	// The library names only the map of a bad label. The rules for built-in kinds name the label itself.
	problemCount := len(object.problems)
	for _, key := range []string{"apiVersion", "kind"} {
		new(decoder).decode(resource.need(key), &goType{form: stringForm})
	}
	if kind := resource.get("kind"); kind.text() != "" {
		kind.textIs(strings.ToLower(kind.text()), serviceName)
	}
	decodeMetadata(resource)
	resource.at("metadata", "name").is(pathSegment)
	checkLabelsAndAnnotations(resource.get("metadata"))
	path := at.path()
	isAtPath := func(problem Problem) bool {
		return len(problem.Path) >= len(path) && slices.Equal(problem.Path[:len(path)], path)
	}
	if !slices.ContainsFunc(object.problems[problemCount:], isAtPath) {
		at.conflict(InvalidValue, "is not valid in an embedded resource", "write it as in an object of its own")
	}
}

// reportRuleErrors reports the failures of CEL rules. It returns false, and reports nothing, if a rule does not compile.
func reportRuleErrors(object *field, failures kubefield.ErrorList, remainingBudget int64, isUpdate bool) bool {
	if remainingBudget < 0 {
		// The rule that exhausts the budget depends on map order, as do the failures before it.
		object.fail(InvalidValue, "exceeds the cost budget of the CRD's CEL rules", "use shorter lists, maps and strings, or simplify the rules")
		return true
	}
	if slices.ContainsFunc(failures, func(failure *kubefield.Error) bool { return strings.HasPrefix(failure.Detail, "rule compile") }) {
		return false
	}
	for _, failure := range failures {
		at, _ := object.locate(failure.Field)
		cause, message, _ := strings.CutLast(failure.Detail, ruleLabel)
		message, isTransition := strings.CutPrefix(message, transitionLabel)
		switch {
		case isTransition && isUpdate:
			at.fail(ImmutableField, "breaks the CRD's rule for updates: "+message, recreateFix)
		case cause == "":
			at.fail(InvalidValue, "breaks the CRD's rule: "+message, "change it so that the rule holds")
		default:
			at.fail(InvalidValue, "makes the CRD's rule fail with an error: "+message, "set each field that the rule reads, in the form that it expects")
		}
	}
	return true
}
