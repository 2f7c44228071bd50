package preview

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
)

// Setting is what an Application's Argo CD adds to its render. It holds only what
// that Application can use, so that a new cluster leaves the others the same.
type Setting struct {
	Release argocd.Release
	// Namespace is Argo CD's own. If it is empty, all Applications are in it.
	Namespace string
	// KubeVersion and APIVersions, which has commas, are the destination's.
	KubeVersion, APIVersions string
	// Clusters is a stream of cluster Secrets, and Answers a map; both are YAML.
	Clusters, Answers string
}

// Cluster is a destination that an Argo CD knows.
type Cluster struct {
	Name, Server             string
	KubeVersion, APIVersions string
}

// instance is one Argo CD, as one side's configuration and the flags describe it.
type instance struct {
	name     string
	setting  Setting
	clusters []Cluster
}

// instance reads the files that a configured instance names. The zero value of
// configured gives the Argo CD that only the flags describe.
func (s *Side) instance(ctx context.Context, scope Scope, configured repoconfig.Instance) (*instance, error) {
	flags := s.session.config
	home := &instance{name: configured.Name, setting: Setting{Release: scope.Config.ArgoCD, Namespace: cmp.Or(flags.Namespace, configured.Namespace)}}
	for _, cluster := range configured.Clusters {
		apiVersions, err := s.readAPIVersions(cluster)
		if err != nil && !scope.IsPast {
			return nil, err
		}
		home.clusters = append(home.clusters, Cluster{cluster.Name, cluster.Address(), cluster.KubeVersion, apiVersions})
		if len(flags.ClusterFiles) == 0 {
			home.setting.Clusters += "---\n" + string(yamlval.Encode(secretOf(cluster)))
		}
	}
	home.clusters = append(home.clusters, s.clustersInFiles(ctx)...)
	if len(configured.Generators) > 0 {
		home.setting.Answers = encodeAnswers(configured.Generators)
	}
	return home, nil
}

func (s *Side) readAPIVersions(cluster repoconfig.Cluster) (string, error) {
	if cluster.APIVersionsFile == "" {
		return "", nil
	}
	const fix = "save the output of kubectl api-versions there, and commit it"
	name := cluster.APIVersionsFile
	data, err := s.files.ReadFile(name)
	if err != nil {
		return "", &fault.Error{At: cluster.At, Fault: fmt.Sprintf("%s cannot be read: %v", name, fault.WithoutPath(err)), Fix: fix}
	}
	var versions []string
	for i, line := range strings.Split(yamlval.Text(data), "\n") {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) > 1 {
			return "", &fault.Error{At: fault.Position{File: name, Line: i + 1}, Fault: "this line is not one API version", Fix: fix}
		}
		versions = append(versions, words...)
	}
	if versions == nil {
		return "", &fault.Error{At: cluster.At, Fault: name + " lists no API version", Fix: fix}
	}
	return strings.Join(versions, ","), nil
}

// clustersInFiles leaves a file's faults to the ApplicationSets that need it.
func (s *Side) clustersInFiles(ctx context.Context) []Cluster {
	files, _, _ := s.clusterFiles()
	if len(files) == 0 {
		return nil
	}
	reply, err := s.session.do(ctx, &Job{Task: ListClusters, Files: files})
	if err != nil {
		return nil
	}
	return reply.Clusters
}

func secretOf(cluster repoconfig.Cluster) map[string]any {
	labels := asValues(cluster.Labels)
	labels[argocd.SecretTypeLabel] = "cluster"
	return map[string]any{
		"apiVersion": "v1",
		"kind":       "Secret",
		"metadata":   map[string]any{"name": cluster.Name, "labels": labels, "annotations": asValues(cluster.Annotations)},
		"stringData": map[string]any{"name": cluster.Name, "server": cluster.Address()},
	}
}

func asValues(texts repoconfig.Labels) map[string]any {
	values := map[string]any{}
	for key, text := range texts {
		values[key] = text
	}
	return values
}

func encodeAnswers(answers repoconfig.Answers) string {
	all := map[string]any{}
	for key := range answers {
		results := []any{}
		for _, result := range answers[key] {
			results = append(results, result)
		}
		all[key] = results
	}
	return string(yamlval.Encode(all))
}

// adopt returns the Applications as this Argo CD's.
func (i *instance) adopt(apps []*Application) []*Application {
	adopted := make([]*Application, len(apps))
	for n, app := range apps {
		adopted[n] = app.In(i.name)
		adopted[n].settleIn(i)
	}
	return adopted
}

func (a *Application) settleIn(home *instance) {
	if home == nil || a.Request != nil {
		return
	}
	a.home, a.Setting = home, Setting{Release: home.setting.Release, Namespace: home.setting.Namespace}
	destination := a.Destination
	if a.Kind == KindSet {
		destination, a.Setting.Answers = Destination{Server: argocd.LocalServer}, home.setting.Answers
		if bytes.Contains(a.Manifest, []byte("cluster")) {
			a.Setting.Clusters = home.setting.Clusters
		}
	}
	cluster := home.clusterAt(destination)
	a.ClusterName = cmp.Or(cluster.Name, destination.Name)
	if a.Kind != KindSet {
		a.Setting.KubeVersion, a.Setting.APIVersions = cluster.KubeVersion, cluster.APIVersions
	}
}

// clusterAt returns the zero Cluster for an unknown destination.
func (i *instance) clusterAt(destination Destination) Cluster {
	for _, cluster := range i.clusters {
		if destination.Name == "" && strings.TrimRight(destination.Server, "/") == strings.TrimRight(cluster.Server, "/") ||
			destination.Name != "" && destination.Name == cluster.Name {
			return cluster
		}
	}
	if destination.Server == argocd.LocalServer {
		return Cluster{Name: argocd.LocalCluster}
	}
	return Cluster{}
}
