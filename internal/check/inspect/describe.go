package inspect

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
)

// Describe returns an object with all but its place.
func Describe(data map[string]any) *wire.Object {
	text := yamlval.Get[string]
	object := &wire.Object{APIVersion: text(data, "apiVersion"), Kind: text(data, "kind"),
		Namespace: text(data, "metadata", "namespace"), Name: text(data, "metadata", "name")}
	if object.Name == "" {
		object.Name, object.IsUnnamed = text(data, "metadata", "generateName"), true
	}
	object.JSON, _ = json.Marshal(data) // JSON holds every value of yamlval
	kind, annotations := object.GroupKind(), yamlval.Get[map[string]any](data, "metadata", "annotations")
	if namespaced, known := new(kubeapi.Cluster).Namespaced(kind.Group, kind.Kind); known {
		object.Scope = scopeIf(namespaced)
	}
	if kind == wire.CRD {
		object.Defines = &wire.Definition{Scope: scopeIf(text(data, "spec", "scope") != "Cluster"),
			GroupKind: wire.GroupKind{Group: text(data, "spec", "group"), Kind: text(data, "spec", "names", "kind")}}
	}
	object.Role = roleOf(kind, annotations)
	object.Options = wire.SyncOptionsOf(entriesOf(annotations, "argocd.argoproj.io/sync-options"))
	object.Annotations = oversizedAnnotations(data, len(object.JSON))
	object.IsSetting = kind == wire.Project || kind == operatorKind || kind == wire.ConfigMap && object.Name == settingsName ||
		kind.Group != wire.ArgoGroup && bytes.Contains(object.JSON, []byte(`"`+argocd.SecretTypeLabel+`":`))
	return object
}

func scopeIf(namespaced bool) wire.Scope {
	if namespaced {
		return wire.Namespaced
	}
	return wire.ClusterWide
}

// entriesOf splits an annotation at its commas.
func entriesOf(annotations map[string]any, key string) (entries []string) {
	for entry := range strings.SplitSeq(yamlval.Get[string](annotations, key), ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

func roleOf(kind wire.GroupKind, annotations map[string]any) wire.Role {
	const argoKey, helmKey = "argocd.argoproj.io/hook", "helm.sh/hook"
	has := func(key string, words ...string) bool {
		return slices.ContainsFunc(entriesOf(annotations, key), func(entry string) bool { return slices.Contains(words, entry) })
	}
	_, isArgoHook := annotations[argoKey]
	helmHook, isHelmHook := annotations[helmKey]
	switch {
	case isAlwaysExcluded(kind):
		return wire.NotSynced
	case !isArgoHook && (!isHelmHook || helmHook == "crd-install"):
		return wire.Resource
	case has(argoKey, "PreSync", "Sync", "PostSync", "SyncFail"):
	case has(argoKey, "Skip", "PreDelete", "PostDelete"), !has(helmKey, "pre-install", "pre-upgrade", "post-install", "post-upgrade"):
		return wire.NotSynced
	}
	const argoPolicy, helmPolicy = argoKey + "-delete-policy", helmKey + "-delete-policy"
	if (has(argoPolicy, "HookFailed") || has(helmPolicy, "hook-failed")) &&
		!has(argoPolicy, "HookSucceeded", "BeforeHookCreation") && !has(helmPolicy, "hook-succeeded", "before-hook-creation") {
		return wire.KeptHook
	}
	return wire.Hook
}

func isAlwaysExcluded(kind wire.GroupKind) bool {
	return kind.Group == "events.k8s.io" || kind.Group == "metrics.k8s.io" ||
		kind == wire.GroupKind{Kind: "Event"} || kind == wire.GroupKind{Group: "coordination.k8s.io", Kind: "Lease"}
}

// oversizedAnnotations returns their size once kubectl has copied the object into one, or
// 0 if they fit. It leaves out Argo CD's tracking, whose form depends on its settings.
func oversizedAnnotations(object map[string]any, jsonSize int) int {
	const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	if 2*jsonSize+len(lastApplied) < validation.TotalAnnotationSizeLimitB {
		return 0
	}
	own := maps.Clone(yamlval.Get[map[string]any](object, "metadata", "annotations"))
	delete(own, lastApplied)
	applied, _ := json.Marshal(yamlval.Merge(yamlval.Merge(object, withAnnotations(nil)), withAnnotations(own)))
	size := len(lastApplied) + len(applied)
	for key := range own {
		size += len(key) + len(yamlval.Get[string](own, key))
	}
	if size <= validation.TotalAnnotationSizeLimitB {
		return 0
	}
	return size
}

func withAnnotations(annotations any) map[string]any {
	return map[string]any{"metadata": map[string]any{"annotations": annotations}}
}
