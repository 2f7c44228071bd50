package kustomization

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// The annotations by which a generator plugin's object requests a hash suffix, a merge or a replacement.
const (
	needsHashKey = "kustomize.config.k8s.io/needs-hash"
	behaviorKey  = "kustomize.config.k8s.io/behavior"
	// hashSuffixKey is Kustomize's internal form of needsHashKey. Only the value "enabled" adds a suffix.
	hashSuffixKey = "internal.config.kubernetes.io/needsHashSuffix"
)

// takeGeneratorOptions removes the generator annotations from object, sets hashSuffixKey if requested, and returns the behavior.
func takeGeneratorOptions(object render.Object) (types.GenerationBehavior, error) {
	annotations := yamlval.Get[map[string]any](object.Data, "metadata", "annotations")
	if value, isSet := annotations[needsHashKey]; isSet && !sops.IsPlaceholder(value) {
		needsHash, err := strconv.ParseBool(fmt.Sprint(value))
		if err != nil {
			return 0, &fault.Error{At: object.At, Fault: "the annotation " + needsHashKey + " is not a boolean", Fix: `set it to "true" or "false"`}
		}
		if needsHash {
			annotations[hashSuffixKey] = "enabled"
		}
	}
	behavior := types.NewGenerationBehavior(yamlval.Get[string](annotations, behaviorKey))
	delete(annotations, behaviorKey)
	delete(annotations, needsHashKey)
	if len(annotations) == 0 {
		delete(yamlval.Get[map[string]any](object.Data, "metadata"), "annotations")
	}
	return behavior, nil
}

// stageOverride applies a generated object that merges into or replaces an existing one.
//
// Kustomize's builtin generators cannot emit stringData, so two strategic merge
// patches replace the generator: the first deletes the fields that the behavior
// discards, and the second is the object. Both select their target as a generator does.
func (b *build) stageOverride(f *folder, k *types.Kustomization, source entry, object render.Object, behavior types.GenerationBehavior) error {
	if object.Kind() != "Secret" && object.Kind() != "ConfigMap" {
		return &fault.Error{At: object.At, Fault: "only a Secret or a ConfigMap from ksops can have the behavior " + behavior.String(),
			Fix: "list the encrypted file under patches instead"}
	}
	b.hideIn(object.Data)
	annotations := map[string]any{hashSuffixKey: "disabled"}
	metadata := map[string]any{"name": object.Name(), "annotations": annotations, "finalizers": nil, "ownerReferences": nil}
	if object.Namespace() != "" {
		metadata["namespace"] = object.Namespace()
	}
	reset := map[string]any{"apiVersion": object.APIVersion(), "kind": object.Kind(), "metadata": metadata, "stringData": nil, "type": nil, "immutable": nil}
	if behavior == types.BehaviorReplace {
		reset["data"], reset["binaryData"] = nil, nil
		if len(b.metadata) > 0 {
			annotations[originKey] = "path: " + b.stage.add(source)
		}
	}
	source.data = render.Encode([]render.Object{{Data: reset}, object})
	source.name = cmp.Or(object.At.File, source.name)
	return b.stageInternalComponent(f, k, types.Kustomization{Patches: []types.Patch{{Path: b.stage.add(source)}}})
}

// stageInternalComponent makes component run after k's generators and the internal
// components staged earlier, and before the components that k's author listed.
func (b *build) stageInternalComponent(f *folder, k *types.Kustomization, component types.Kustomization) error {
	component.APIVersion, component.Kind = types.ComponentVersion, types.ComponentKind
	data, err := json.Marshal(component)
	staged := b.stage.add(entry{name: f.display(f.name), data: data, folder: f, isInternal: true})
	k.Components = slices.Insert(k.Components, f.internalComponentCount, staged)
	f.internalComponentCount++
	return err
}
