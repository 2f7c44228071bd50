package kustomization

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/utils"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Version is the Kustomize release whose api module is built in.
const Version = "5.8.3"

// version returns the Kustomize release that the build behaves as.
func (b *build) version() string {
	if b.isPreview() {
		return b.opts.ArgoCD.KustomizeVersion()
	}
	return Version
}

// isOlderThan compares version with b.version. Each of their parts has one digit.
func (b *build) isOlderThan(version string) bool { return b.version() < version }

// emulateRelease makes a kustomization mean to the built-in Kustomize what it
// means to the previewed one, and fails on a field that that one rejects.
func (b *build) emulateRelease(f *folder, k *types.Kustomization) error {
	for _, field := range []struct {
		name, since string
		isSet       bool
	}{
		{"debug", "5.5.0", slices.ContainsFunc(k.HelmCharts, func(chart types.HelmChart) bool { return chart.Debug })},
		{"devel", "5.7.0", slices.ContainsFunc(k.HelmCharts, func(chart types.HelmChart) bool { return chart.Devel })},
		{"sourceValue", "5.7.0", slices.ContainsFunc(k.Replacements, func(r types.ReplacementField) bool { return r.SourceValue != nil })},
		{"includeVolumeClaimTemplates", "5.8.2", slices.ContainsFunc(k.Labels, func(label types.Label) bool { return label.IncludeVolumeClaimTemplates })},
	} {
		if field.isSet && b.isOlderThan(field.since) {
			return &fault.Error{At: f.where(field.name), Fault: fmt.Sprintf("Kustomize %s, which Argo CD %s runs, has no field %s", b.version(), b.opts.ArgoCD, field.name),
				Fix: "remove it, or upgrade Argo CD"}
		}
	}
	if b.isOlderThan("5.8.2") {
		for i := range k.Labels {
			k.Labels[i].IncludeVolumeClaimTemplates = k.Labels[i].IncludeTemplates
		}
	}
	return nil
}

// A feature is found in a build's inputs: in a map, in a document that has the keyword in its text.
type feature struct {
	keyword string
	matches func(fields map[string]any) bool
}

// A releaseDifference is a change in Kustomize's output. It concerns a build that has all its features.
type releaseDifference struct {
	since, description string
	// features has the rarest first, so that most builds decode no file.
	features []feature
	// isEmulated says that emulateRelease reproduces the older behavior.
	isEmulated bool
}

func listReleaseDifferences() []releaseDifference {
	hasField := func(path ...string) feature {
		return feature{path[len(path)-1], func(fields map[string]any) bool { return yamlval.Get[any](fields, path...) != nil }}
	}
	imageOverride := feature{"name", func(fields map[string]any) bool {
		return fields["name"] != nil && (fields["newName"] != nil || fields["newTag"] != nil || fields["digest"] != nil)
	}}
	cronJobImageVolume := feature{"reference", func(fields map[string]any) bool {
		return containsMap(fields["jobTemplate"], hasField("image", "reference").matches)
	}}
	otherDigest := feature{"@", func(fields map[string]any) bool {
		_, digest, hasDigest := strings.Cut(yamlval.Get[string](fields, "image"), "@")
		return hasDigest && !strings.HasPrefix(digest, "sha256:")
	}}
	patternSelector := feature{"select", func(target map[string]any) (found bool) {
		yamlval.EachString([]any{target["select"], target["reject"]}, func(text string) { found = found || strings.ContainsAny(text, `*+?|[(^$\`) })
		return found
	}}
	embeddedTarget := feature{"fieldPaths", hasEmbeddedFieldPath}
	delimitedEmbeddedTarget := feature{"delimiter", func(target map[string]any) bool {
		return hasField("options", "delimiter").matches(target) && hasEmbeddedFieldPath(target)
	}}
	secretMerge := feature{"secretGenerator", func(fields map[string]any) bool {
		return containsMap(fields["secretGenerator"], func(generator map[string]any) bool { return generator["behavior"] == "merge" })
	}}
	return []releaseDifference{
		{"5.7.0", "images does not change image volumes", []feature{hasField("image", "reference"), imageOverride}, false},
		{"5.8.0", "a replacement's select and reject are not regular expressions", []feature{patternSelector}, false},
		{"5.8.0", "a replacement cannot target JSON or YAML inside a string", []feature{embeddedTarget}, false},
		{"5.8.2", "a replacement ignores its delimiter in JSON or YAML inside a string", []feature{delimitedEmbeddedTarget}, false},
		{"5.8.2", "images does not change a CronJob's image volumes", []feature{cronJobImageVolume, imageOverride}, false},
		{"5.8.2", "images does not match a digest other than sha256", []feature{otherDigest, imageOverride}, false},
		{"5.8.2", "a secretGenerator that merges drops the Secret's stringData", []feature{secretMerge, hasField("stringData")}, false},
		{"5.8.2", "includeTemplates also labels volumeClaimTemplates", []feature{hasField("includeTemplates"), hasField("volumeClaimTemplates")}, true},
	}
}

// hasEmbeddedFieldPath reports whether a replacement's target reaches below an entry of data, stringData or annotations.
func hasEmbeddedFieldPath(target map[string]any) bool {
	return slices.ContainsFunc(yamlval.Get[[]any](target, "fieldPaths"), func(fieldPath any) bool {
		keys := utils.SmarterPathSplitter(yamlval.Get[string](fieldPath), ".")
		index := slices.IndexFunc(keys, func(key string) bool { return key == "data" || key == "stringData" || key == "annotations" })
		return index >= 0 && len(keys) > index+2
	})
}

// warnOfReleaseDifferences names what the previewed Kustomize may build
// differently from the staged files and top, which is not staged yet.
func (b *build) warnOfReleaseDifferences(top *types.Kustomization) {
	if !b.isPreview() || !b.opts.ArgoCD.Before(3, 6) {
		return
	}
	encodedTop, _ := json.Marshal(top) // stageKustomization reports the error
	entries := append([]entry{{data: encodedTop}}, b.stage.entries...)
	isAbsent := func(f feature) bool {
		return !slices.ContainsFunc(entries, func(e entry) bool {
			if !bytes.Contains(e.data, []byte(f.keyword)) {
				return false
			}
			documents, _ := yamlval.Decode(string(e.data), b.limits) // a generator's file need not be YAML
			return slices.ContainsFunc(documents, func(document yamlval.Document) bool { return containsMap(document.Value, f.matches) })
		})
	}
	for _, difference := range listReleaseDifferences() {
		subject := fmt.Sprintf("Argo CD %s runs Kustomize %s", b.opts.ArgoCD, b.version())
		switch {
		case b.isOlderThan(difference.since) && !difference.isEmulated:
		case b.version() == Version && difference.since > "5.8.1":
			subject = fmt.Sprintf("early patch releases of Argo CD %s run Kustomize 5.8.1", b.opts.ArgoCD)
		default:
			continue
		}
		if !slices.ContainsFunc(difference.features, isAbsent) {
			b.opts.Warn(fmt.Sprintf("%s, in which %s; this preview ran %s", subject, difference.description, Version))
		}
	}
}

// containsMap reports whether value, or a map at any depth in it, matches.
func containsMap(value any, matches func(map[string]any) bool) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return containsMap(item, matches) })
	case map[string]any:
		for _, item := range value {
			if containsMap(item, matches) {
				return true
			}
		}
		return matches(value)
	}
	return false
}
