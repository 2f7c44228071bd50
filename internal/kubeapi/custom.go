package kubeapi

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
)

// validateCustom passes an object that any of the rival definitions accepts.
func (c *Cluster) validateCustom(object map[string]any, definitions []*definition) (problems []Problem, checked bool) {
	f := inspect(object, c.minor)
	key, name := typeOf(f)
	var served []string
	for _, d := range definitions {
		served = slices.AppendSeq(served, maps.Keys(d.versions))
		if d.versions[name] == nil {
			continue
		}
		candidate, compiled := inspect(object, c.minor), d.versions[name]()
		checkAnyMetadata(candidate, subdomain, d.namespaced)
		usable := compiled != nil && compiled.validate(candidate, nil)
		found := candidate.result()
		if len(found) == 0 || !usable {
			return found, usable
		}
		if problems == nil || len(found) < len(problems) {
			problems = found
		}
	}
	if problems != nil {
		return problems, true
	}
	// The CRD is at fault then, or is of the retired form with a single version.
	if len(served) == 0 {
		return nil, false
	}
	slices.Sort(served)
	f.get("apiVersion").fail(UnservedAPI, "is not served by the CRD of "+key.kind, "use "+key.group+"/"+strings.Join(slices.Compact(served), " or "+key.group+"/"))
	return f.result(), len(f.problems) > 0
}

// compareCustomUpdate compares the update of a custom resource with the creation of after.
// It returns the problems that only the update has, and those that only the creation has.
func (c *Cluster) compareCustomUpdate(before, after map[string]any) (added, ratcheted []Problem) {
	key, version := typeOf(inspect(after, c.minor))
	if holdsPlaceholder(before) {
		return nil, nil
	}
	for _, d := range c.definitions[key] {
		if d.versions[version] == nil {
			continue
		}
		update, creation, compiled := inspect(after, c.minor), inspect(after, c.minor), d.versions[version]()
		if compiled == nil || !compiled.validate(update, before) || !compiled.validate(creation, nil) {
			return nil, ratcheted
		}
		updateProblems, creationProblems := update.result(), creation.result()
		ratcheted = append(ratcheted, subtractProblems(creationProblems, updateProblems)...)
		// An update that any of the rival definitions accepts is valid.
		if added = subtractProblems(updateProblems, creationProblems); len(added) == 0 {
			break
		}
	}
	return added, ratcheted
}

// subtractProblems returns the problems that others lacks, by rule and path.
func subtractProblems(problems, others []Problem) []Problem {
	keys := map[[2]string]bool{}
	for _, other := range others {
		keys[[2]string{other.Rule, other.Path.String()}] = true
	}
	return slices.DeleteFunc(slices.Clone(problems), func(problem Problem) bool { return keys[[2]string{problem.Rule, problem.Path.String()}] })
}

// validate adds the problems of manifest to it, in the steps of the server's strategy
// for custom resources. before is nil for a creation. It returns false if a CEL rule does not compile.
func (s *customSchema) validate(manifest *field, before map[string]any) bool {
	defer manifest.dropProblemsBelowWrongTypes()
	object, unknownPaths := s.coerce(manifest)
	defaulted := &field{inspection: manifest.inspection, value: object, index: -1}

	// Validate comes first, since CoerceWithOptions drops the invalid metadata of embedded resources.
	for _, failure := range objectmeta.Validate(context.Background(), nil, object, s.structural, false) {
		s.reportEmbeddedError(defaulted, failure)
	}
	_, unknownMetadata := objectmeta.CoerceWithOptions(nil, object, s.structural, false, objectmeta.CoerceOptions{DropInvalidFields: true, ReturnUnknownFieldPaths: true})
	for _, path := range append(unknownPaths, unknownMetadata...) {
		// kubectl drops a null before the server sees it.
		if at, missingPath := manifest.locate(path); missingPath == "" && at.exists() {
			at.unknown(slices.Collect(maps.Keys(s.findNode(at.parent).Properties)))
		}
	}

	var oldObject map[string]any
	var correlation *common.CorrelatedObject
	if before != nil {
		oldObject, _ = s.coerce(inspect(before, manifest.minor))
		_ = objectmeta.Coerce(nil, oldObject, s.structural, false, true) // it drops what is invalid
		if !manifest.before(firstMinorWithRatcheting) {
			correlation = common.NewCorrelatedObject(object, oldObject, &model.Structural{Structural: s.structural})
		}
	}
	problemCount := len(manifest.problems)
	s.reportSchemaErrors(defaulted, func(validator validation.SchemaValidator) []error {
		if correlation == nil {
			return validator.Validate(object).Errors
		}
		return validator.ValidateUpdate(object, oldObject, validation.WithRatcheting(correlation)).Errors
	})
	if correlation == nil || len(listtype.ValidateListSetsAndMaps(nil, s.structural, oldObject)) == 0 {
		for _, failure := range listtype.ValidateListSetsAndMaps(nil, s.structural, object) {
			s.reportListError(defaulted, failure)
		}
	}

	// A rule assumes that the schema holds, and cannot be evaluated on a placeholder.
	if len(manifest.problems) > problemCount || s.celValidator() == nil || holdsPlaceholder(manifest.value) {
		return true
	}
	failures, remainingBudget := s.celValidator().Validate(context.Background(), nil, s.structural, object, oldObject, celconfig.RuntimeCELCostBudget, cel.WithRatcheting(correlation))
	return reportRuleErrors(defaulted, failures, remainingBudget, before != nil)
}

// coerce returns a copy of manifest as the server validates it: pruned and with its defaults.
func (s *customSchema) coerce(manifest *field) (object map[string]any, unknownPaths []string) {
	object = runtime.DeepCopyJSON(manifest.fields())
	unknownPaths = pruning.PruneWithOptions(object, s.structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structural)
	defaulting.Default(object, s.structural)
	if s.hasStatusSubresource {
		delete(object, "status")
	}
	// A schema can constrain nothing else of the metadata.
	metadata := map[string]any{}
	if prefix := manifest.at("metadata", "generateName").text(); prefix != "" {
		metadata["generateName"], metadata["name"] = prefix, prefix+"xxxxx"
	}
	if name := manifest.at("metadata", "name").text(); name != "" {
		metadata["name"] = name
	}
	object["metadata"] = metadata
	return object, unknownPaths
}
