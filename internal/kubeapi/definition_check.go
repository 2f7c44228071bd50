package kubeapi

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	conversionv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	kubefield "k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/util/compatibility"
	basecompatibility "k8s.io/component-base/compatibility"
)

// checkDefinition checks a CRD as an object.
func checkDefinition(crd *field) {
	problemCount := len(crd.problems)
	checkDefinitionNames(crd)
	spec := normalizeDefinition(crd.get("spec").value, crd.minor)
	// The library would report the same mistakes again, at other paths.
	if len(crd.problems) > problemCount || holdsPlaceholder(spec) {
		return
	}
	var external apiextensionsv1.CustomResourceDefinition
	var internal apiextensions.CustomResourceDefinition
	err := decodeDefinitionPart(spec, &external.Spec)
	if err == nil {
		// checkMetadata has checked the rest of the metadata.
		external.Name = crd.at("metadata", "name").text()
		approval := crd.at("metadata", "annotations", apiextensionsv1.KubeAPIApprovedAnnotation)
		external.Annotations = map[string]string{approval.key: approval.text()}
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&external)
		err = conversionv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&external, &internal, nil)
	}
	if err != nil {
		crd.get("spec").each("versions", func(version *field) { checkKeywordTypes(version.at("schema", "openAPIV3Schema")) })
		if len(crd.problems) == problemCount {
			crd.at("spec", "versions").fail(InvalidCRD, "has a schema with a keyword of the wrong type", "check the schemas under allOf, anyOf, oneOf and not")
		}
		return
	}
	for _, failure := range validateDefinition(&internal, crd.minor) {
		for _, at := range locateInDefinition(crd, failure.Field) {
			reportDefinitionError(at, failure)
		}
	}
}

// checkDefinitionNames checks the names and versions, which have rules of their own, such as invalid-name.
func checkDefinitionNames(crd *field) {
	spec := crd.get("spec")
	group, names := spec.need("group"), spec.get("names")
	group.is(subdomain)
	if group.text() != "" && !strings.Contains(group.text(), ".") {
		group.fail(InvalidCRD, "has no dot", "use a domain, such as example.com")
	}
	spec.need("scope").enum()
	names.require("kind")
	plural := names.need("plural")
	plural.is(serviceName)
	names.get("singular").is(serviceName)
	names.eachIs("shortNames", serviceName)
	if name := crd.at("metadata", "name"); plural.text() != "" && group.text() != "" && name.text() != plural.text()+"."+group.text() {
		name.conflict(InvalidCRD, "is not spec.names.plural, a dot and spec.group", "rename the CRD")
	}

	versions, stored := seen{}, 0
	for version := range spec.need("versions").items() {
		version.need("name").is(serviceName)
		versions.add(version.get("name"))
		if version.get("storage").isTrue() {
			stored++
		}
		version.get("schema").require("openAPIV3Schema")
		version.each("additionalPrinterColumns", func(column *field) {
			column.require("name", "jsonPath")
			column.need("type").oneOf("boolean", "date", "integer", "number", "string")
		})
	}
	if stored != 1 {
		spec.get("versions").fail(InvalidCRD, "must have exactly one version with storage: true", "mark the version in which objects are stored")
	}
}

// checkKeywordTypes locates a decoding error, whose text has no usable path. The
// table's decoder has skipped items and additionalProperties, which have several types.
func checkKeywordTypes(schema *field) {
	for _, keyword := range []string{"items", "additionalProperties"} {
		inner := schema.get(keyword)
		if _, isBoolean := inner.value.(bool); inner.exists() && !isBoolean {
			(&decoder{ignoresUnknown: true}).decode(inner, builtins().types["apiextensions/v1.JSONSchemaProps"])
			checkKeywordTypes(inner)
		}
	}
	for property := range schema.get("properties").entries() {
		checkKeywordTypes(property)
	}
}

// compatibilityMutex guards the library's process-wide compatibility version.
var compatibilityMutex sync.Mutex

// validateDefinition compiles CEL rules with the functions that a release allows
// in a new CRD. The library takes that release only from a global variable.
func validateDefinition(crd *apiextensions.CustomResourceDefinition, minor int) kubefield.ErrorList {
	compatibilityMutex.Lock()
	defer compatibilityMutex.Unlock()
	global := compatibility.DefaultComponentGlobalsRegistry.EffectiveVersionFor(basecompatibility.DefaultKubeComponent)
	global.(basecompatibility.MutableEffectiveVersion).SetMinCompatibilityVersion(computeCompatibilityVersion(minor))
	isNewerThanLibrary := minor-1 > int(global.BinaryVersion().Minor())

	return slices.DeleteFunc(crdvalidation.ValidateCustomResourceDefinition(context.Background(), crd), func(failure *kubefield.Error) bool {
		// The rules that "contributed to" a total cost are picked in map order. The total has an error of its own.
		return strings.HasPrefix(failure.Detail, "contributed to") || isNewerThanLibrary && strings.Contains(failure.Detail, "compilation failed")
	})
}

// externalPaths gives the v1 path of each field that has another in the library's
// internal type. Those with %d are there shared by all versions, if they are identical.
var externalPaths = map[string]string{
	"spec.validation":                          "spec.versions[%d].schema",
	"spec.subresources":                        "spec.versions[%d].subresources",
	"spec.additionalPrinterColumns":            "spec.versions[%d].additionalPrinterColumns",
	"spec.selectableFields":                    "spec.versions[%d].selectableFields",
	"spec.conversion.webhookClientConfig":      "spec.conversion.webhook.clientConfig",
	"spec.conversion.conversionReviewVersions": "spec.conversion.webhook.conversionReviewVersions",
}

// pathSegmentPattern matches one key of a path: in brackets, or between dots.
var pathSegmentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[([^]]*)]|([^.[]+)`) })

// locateInDefinition returns the fields of crd that a path in the internal type stands for.
func locateInDefinition(crd *field, internalPath string) (fields []*field) {
	internalPath = strings.Replace(internalPath, "].JSONPath", "].jsonPath", 1)
	paths := []string{internalPath}
	for internalPrefix, externalPrefix := range externalPaths {
		if suffix, hasPrefix := strings.CutPrefix(internalPath, internalPrefix); hasPrefix {
			paths = nil
			for version := range crd.at("spec", "versions").items() {
				paths = append(paths, strings.Replace(externalPrefix, "%d", strconv.Itoa(version.index), 1)+suffix)
			}
		}
	}
	for _, path := range paths {
		at, missingPath := crd.locate(path)
		for _, segment := range pathSegmentPattern().FindAllStringSubmatch(missingPath, -1) {
			at = at.get(segment[1] + segment[2])
		}
		fields = append(fields, at)
	}
	return fields
}

// celTypeNamePattern matches the name that the library gives a schema's type, which differs on each run.
var celTypeNamePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`selfType\d+`) })

// reportDefinitionError uses only the parts of failure that quote no value, apart from a CEL rule's source.
func reportDefinitionError(at *field, failure *kubefield.Error) {
	detail, _, _ := strings.Cut(failure.Detail, "\n")
	fix := "correct the CRD"
	switch _, compileError, isCompileError := strings.Cut(detail, "compilation failed: "); {
	case failure.Type == kubefield.ErrorTypeRequired && detail == "":
		detail, fix = "is required", "set "+at.key
	case failure.Type != kubefield.ErrorTypeRequired && strings.Contains(failure.Field, ".default") && !strings.HasPrefix(detail, "must not"):
		detail, fix = "is not valid under its own schema", "correct the default, or the schema"
	case isCompileError:
		detail = "does not compile: " + celTypeNamePattern().ReplaceAllString(strings.TrimPrefix(compileError, "ERROR: <input>:"), "self")
		fix = "correct the expression, and use only the CEL functions of the cluster's Kubernetes version"
	case strings.Contains(detail, "exceeds budget"):
		detail, _, _ = strings.Cut(detail, " (try ")
		fix = "simplify the rule, or add maxItems, maxProperties and maxLength to the arrays, maps and strings that it reads"
	case failure.Type == kubefield.ErrorTypeNotSupported:
		detail, fix = "is not one of the allowed values", "use one of "+strings.TrimPrefix(detail, "supported values: ")
	default:
		// A value, or a parser's error that quotes one, follows a colon.
		detail, _, _ = strings.Cut(detail, ": ")
	}
	at.fail(InvalidCRD, shortenText(cmp.Or(detail, "is not allowed")), fix)
}
