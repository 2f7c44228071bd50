package appset

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// cluster is all that templates may learn from a cluster Secret.
type cluster struct {
	name, server, project string
	metadata              struct {
		Name        string            `json:"name"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	}
}

func (e *expansion) clusterParams(settings any) ([]params, error) {
	var generator struct {
		Selector selector          `json:"selector"`
		Values   map[string]string `json:"values"`
		FlatList bool              `json:"flatList"`
	}
	err := decode(settings, &generator)
	if err != nil {
		return nil, err
	}
	if err := generator.Selector.check(); err != nil {
		return nil, err
	}
	if e.clusters == nil {
		if e.clusters, err = clustersOf(e.ClusterSecrets); err != nil {
			return nil, err
		}
	}
	if len(e.clusters) == 0 {
		// To answer with the local cluster alone would hide every other.
		return nil, &fault.Error{Fault: "the clusters generator needs the cluster Secrets",
			Fix: "list the instance's clusters in .argocd-loom.yaml, or give the Secrets with --clusters FILE", Kind: fault.Unsupported}
	}

	var found []params
	clusters := selectClusters(e.clusters, generator.Selector)
	for _, c := range clusters {
		found = append(found, e.paramsOfCluster(c))
	}
	// The local cluster has no labels to select by, unless it has a Secret.
	if generator.Selector.isEmpty() && !slices.ContainsFunc(clusters, e.isLocal) {
		local := params{"name": argocd.LocalCluster, "nameNormalized": argocd.LocalCluster, "server": argocd.LocalServer, "project": ""}
		place := 0
		if generator.FlatList && !e.Release.Before(3, 4) { // where a template can see the order
			place = len(found)
		}
		found = slices.Insert(found, place, local)
	}
	for _, p := range found {
		if err := e.addValues(p, generator.Values); err != nil {
			return nil, err
		}
	}
	if generator.FlatList {
		return []params{{"clusters": found}}, nil
	}
	return found, nil
}

// selectClusters keeps one cluster of each name, as Argo CD does.
func selectClusters(all []cluster, filter selector) []cluster {
	var selected []cluster
	places := map[string]int{}
	for _, c := range all {
		if !filter.matches(c.metadata.Labels) {
			continue
		}
		if place, taken := places[c.name]; taken {
			selected[place] = c
			continue
		}
		places[c.name] = len(selected)
		selected = append(selected, c)
	}
	return selected
}

func (e *expansion) isLocal(c cluster) bool {
	return c.server == argocd.LocalServer || e.Release.Before(3, 4) && strings.TrimRight(c.server, "/") == argocd.LocalServer
}

// stateAnnotations are written by Argo CD or kubectl. From 3.6, templates do not get them.
var stateAnnotations = []string{
	"argocd.argoproj.io/refresh", "argocd.argoproj.io/refresh-timestamp",
	"argocd.argoproj.io/hydrate", "argocd.argoproj.io/hydrate-timestamp",
	"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
	"kubectl.kubernetes.io/last-applied-configuration",
}

func (e *expansion) paramsOfCluster(c cluster) params {
	p := params{"name": c.name, "nameNormalized": normalize(c.name), "server": c.server, "project": c.project}
	metadata, prefix := p, "metadata."
	if e.spec.GoTemplate {
		metadata, prefix = params{}, ""
		p["metadata"] = metadata
	}
	e.addTexts(metadata, prefix+"labels", maps.Clone(c.metadata.Labels))
	annotations := maps.Clone(c.metadata.Annotations)
	if !e.Release.Before(3, 6) {
		maps.DeleteFunc(annotations, func(key, _ string) bool { return slices.Contains(stateAnnotations, key) })
	}
	e.addTexts(metadata, prefix+"annotations", annotations)
	if e.spec.GoTemplate && len(c.metadata.Annotations) > 0 {
		metadata["annotations"] = annotations // even if none is left
	}
	return p
}

// clustersOf sorts by the Secrets' names, as Kubernetes lists them.
func clustersOf(objects []map[string]any) ([]cluster, error) {
	var clusters []cluster
	for _, secret := range objects {
		if secret["kind"] != "Secret" || yamlval.Get[string](secret, "metadata", "labels", argocd.SecretTypeLabel) != "cluster" {
			continue
		}
		c, err := clusterOf(secret)
		if err != nil {
			return nil, within("cluster Secret "+yamlval.Get[string](secret, "metadata", "name"), err)
		}
		clusters = append(clusters, c)
	}
	slices.SortStableFunc(clusters, func(a, b cluster) int { return cmp.Compare(a.metadata.Name, b.metadata.Name) })
	return clusters, nil
}

func clusterOf(secret map[string]any) (c cluster, err error) {
	if err = decode(secret["metadata"], &c.metadata); err != nil {
		return c, err
	}
	if c.name, err = secretText(secret, "name"); err != nil {
		return c, err
	}
	if c.server, err = secretText(secret, "server"); err != nil {
		return c, err
	}
	c.project, err = secretText(secret, "project")
	return c, err
}

func secretText(secret map[string]any, key string) (text string, err error) {
	if plain := yamlval.Get[any](secret, "stringData", key); plain != nil {
		err = decode(plain, &text)
		return text, within("stringData."+key, err)
	}
	data, err := base64.StdEncoding.DecodeString(yamlval.Get[string](secret, "data", key))
	if err != nil {
		return "", &fault.Error{Fault: "data." + key + " is not base64", Fix: "put plain text under stringData"}
	}
	return string(data), nil
}
