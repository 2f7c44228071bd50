package kustomization

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// Edits are the changes that Argo CD makes to a kustomization before it builds
// it. Decode an Application's spec.source.kustomize into it as JSON.
type Edits struct {
	NamePrefix string    `json:"namePrefix,omitempty"`
	NameSuffix string    `json:"nameSuffix,omitempty"`
	Namespace  string    `json:"namespace,omitempty"`
	Images     []string  `json:"images,omitempty"`
	Replicas   []Replica `json:"replicas,omitempty"`

	CommonLabels          map[string]string `json:"commonLabels,omitempty"`
	ForceCommonLabels     bool              `json:"forceCommonLabels,omitempty"`
	LabelWithoutSelector  bool              `json:"labelWithoutSelector,omitempty"`
	LabelIncludeTemplates bool              `json:"labelIncludeTemplates,omitempty"`

	CommonAnnotations         map[string]string `json:"commonAnnotations,omitempty"`
	ForceCommonAnnotations    bool              `json:"forceCommonAnnotations,omitempty"`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst,omitempty"`

	Patches                 []types.Patch `json:"patches,omitempty"`
	Components              []string      `json:"components,omitempty"`
	IgnoreMissingComponents bool          `json:"ignoreMissingComponents,omitempty"`

	// KubeVersion and APIVersions replace the request's, for charts.
	KubeVersion string   `json:"kubeVersion,omitempty"`
	APIVersions []string `json:"apiVersions,omitempty"`
}

// Replica sets the count of a workload. In JSON the count is a number or a string.
type Replica struct {
	Name  string      `json:"name"`
	Count json.Number `json:"count"`
}

func (e Edits) apply(k *types.Kustomization, request *render.Request) error {
	expand := func(text string) string { return argocd.Expand(text, request.Build) }
	k.NamePrefix = cmp.Or(e.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(e.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(e.Namespace, k.Namespace)
	k.Patches = append(k.Patches, e.Patches...)
	return cmp.Or(e.setImages(k, expand), e.setReplicas(k), e.addLabels(k, expand), e.addAnnotations(k, expand))
}

// setImages reads [OLD=]NAME[:TAG][@DIGEST], where * keeps what the kustomization has.
func (e Edits) setImages(k *types.Kustomization, expand func(string) string) error {
	if len(e.Images) == 0 {
		return nil
	}
	images := map[string]types.Image{}
	for _, image := range slices.Backward(k.Images) {
		images[image.Name] = image
	}
	written := maps.Clone(images)
	for _, text := range e.Images {
		old, replacement, renames := strings.Cut(expand(text), "=")
		image := types.Image{Name: old}
		if renames {
			image.NewName, image.NewTag, image.Digest = util.SplitImageName(replacement)
		} else if image.Name, image.NewTag, image.Digest = util.SplitImageName(old); image.Name == old {
			return &fault.Error{Fault: fmt.Sprintf("the Application's image %q changes nothing", text), Fix: "write NAME:TAG, NAME@DIGEST or OLD=NEW"}
		}
		was := written[image.Name]
		for field, kept := range map[*string]string{&image.NewName: was.NewName, &image.NewTag: was.NewTag, &image.Digest: was.Digest} {
			if *field == "*" {
				*field = kept
			}
		}
		images[image.Name] = image
	}
	k.Images = inKeyOrder(images)
	return nil
}

func (e Edits) setReplicas(k *types.Kustomization) error {
	if len(e.Replicas) == 0 {
		return nil
	}
	replicas := map[string]types.Replica{}
	for _, replica := range slices.Backward(k.Replicas) {
		replicas[replica.Name] = replica
	}
	for _, replica := range e.Replicas {
		count, err := replica.Count.Int64()
		if err != nil {
			return &fault.Error{Fault: "the Application's replica count for " + replica.Name + " is not a whole number", Fix: "correct it"}
		}
		replicas[replica.Name] = types.Replica{Name: replica.Name, Count: count}
	}
	k.Replicas = inKeyOrder(replicas)
	return nil
}

func inKeyOrder[T any](entries map[string]T) (values []T) {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		values = append(values, entries[key])
	}
	return values
}

func (e Edits) addLabels(k *types.Kustomization, expand func(string) string) error {
	if len(e.CommonLabels) == 0 {
		return nil
	}
	pairs := &k.CommonLabels
	if e.LabelWithoutSelector {
		at := slices.IndexFunc(k.Labels, func(label types.Label) bool {
			return !label.IncludeSelectors && label.IncludeTemplates == e.LabelIncludeTemplates
		})
		if at < 0 {
			at, k.Labels = len(k.Labels), append(k.Labels, types.Label{IncludeTemplates: e.LabelIncludeTemplates})
		}
		pairs = &k.Labels[at].Pairs
	} else if e.LabelIncludeTemplates {
		return &fault.Error{Fault: "the Application sets labelIncludeTemplates without labelWithoutSelector", Fix: "set both or neither"}
	}
	return addPairs(pairs, e.CommonLabels, expand, e.ForceCommonLabels, "forceCommonLabels")
}

func (e Edits) addAnnotations(k *types.Kustomization, expand func(string) string) error {
	if !e.CommonAnnotationsEnvsubst {
		expand = strings.Clone
	}
	return addPairs(&k.CommonAnnotations, e.CommonAnnotations, expand, e.ForceCommonAnnotations, "forceCommonAnnotations")
}

func addPairs(into *map[string]string, pairs map[string]string, expand func(string) string, force bool, forceField string) error {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if _, taken := (*into)[key]; taken && !force {
			return &fault.Error{Fault: "both the kustomization and the Application set " + key, Fix: "remove one, or set " + forceField}
		}
		value := expand(pairs[key])
		// `kustomize edit`, which Argo CD runs, takes one pair of quotes off.
		if len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"' {
			value = value[1 : len(value)-1]
		}
		if *into == nil {
			*into = map[string]string{}
		}
		(*into)[key] = value
	}
	return nil
}
