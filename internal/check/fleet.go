package check

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// fleet is one side's Applications, arranged by cluster.
type fleet struct {
	*Side
	apps     []*app
	clusters map[place]*cluster
	findings []*Finding
	// doubtful counts the objects that two Applications have, which may be of separate Argo CDs.
	doubtful int
}

// cluster holds what all Applications bring to it.
type cluster struct {
	place
	crds map[wire.GroupKind][]definition
	// kinds are those of the CRDs, by group.
	kinds    map[string][]string
	settings []setting
	// isComplete says that all its Applications were rendered.
	isComplete bool
}

// definition is a CRD, and the Application that renders it, if any does.
type definition struct {
	*wire.Object
	from *preview.Application
}

// setting is an object with IsSetting, and the namespace that it ends up in.
type setting struct {
	*wire.Object
	namespace string
}

// app is a rendered Application.
type app struct {
	*preview.Result
	spec     map[string]any
	options  wire.SyncOptions
	cluster  *cluster
	home     *cluster
	subjects []*subject
	// manifest is the Application as an object. It is nil for a folder.
	manifest  *subject
	isChecked bool
	// diffsOnServer says that Argo CD tries each edit on the API server before it syncs.
	diffsOnServer bool
	// lacksProject says that its AppProject is unknown.
	lacksProject bool
	// failure says why a worker could not check it.
	failure error
}

// subject is an object in its cluster.
type subject struct {
	*wire.Object
	app       *app
	cluster   *cluster
	scope     wire.Scope
	namespace string
	// isOwn marks the manifest of its app, and not something that the app deploys.
	isOwn      bool
	isExcluded bool
	noSchema   bool
}

func (s *subject) isSynced() bool { return s.Role != wire.NotSynced && !s.isExcluded }

func (s *subject) options() wire.SyncOptions { return s.Options.Under(s.app.options) }

// identity is equal for two forms of one object.
type identity struct {
	place
	wire.GroupKind
	namespace, name string
}

func (s *subject) identity() identity {
	return identity{s.cluster.place, s.GroupKind(), s.namespace, s.Name}
}

// byIdentity groups the objects that pass a test, of all Applications.
func (f *fleet) byIdentity(isWanted func(*subject) bool) map[identity][]*subject {
	groups := map[identity][]*subject{}
	for _, a := range f.apps {
		for _, s := range a.subjects {
			if isWanted(s) {
				groups[s.identity()] = append(groups[s.identity()], s)
			}
		}
	}
	return groups
}

func newFleet(side *Side, isChecked func(*preview.Result) bool) *fleet {
	f := &fleet{Side: side, clusters: map[place]*cluster{}}
	for _, result := range side.Results {
		a := &app{Result: result, isChecked: isChecked(result), cluster: f.clusterAt(placeOf(result.Application)), home: f.clusterAt(homeOf(result.Application))}
		f.apps = append(f.apps, a)
		if result.Partial || result.Failure != "" {
			a.cluster.isComplete = false
		}
		for _, object := range result.Inventory {
			a.cluster.define(object, result.Application)
			if object.IsSetting && object.Role != wire.NotSynced {
				a.cluster.settings = append(a.cluster.settings, setting{object, cmp.Or(object.Namespace, result.Application.Destination.Namespace)})
			}
		}
	}
	f.addInstalled()
	for _, a := range f.apps {
		for _, object := range a.Inventory {
			a.subjects = append(a.subjects, a.subjectOf(object))
		}
	}
	f.addManifests()
	return f
}

func (f *fleet) clusterAt(at place) *cluster {
	if f.clusters[at] == nil {
		f.clusters[at] = &cluster{place: at, crds: map[wire.GroupKind][]definition{}, kinds: map[string][]string{}, isComplete: true}
	}
	return f.clusters[at]
}

func (c *cluster) define(object *wire.Object, from *preview.Application) {
	if object.Defines == nil || object.Role == wire.NotSynced {
		return
	}
	kind := object.Defines.GroupKind
	if c.crds[kind] == nil {
		c.kinds[kind.Group] = append(c.kinds[kind.Group], kind.Kind)
	}
	c.crds[kind] = append(c.crds[kind], definition{object, from})
}

// crds returns the distinct CRDs of the object's kind, of which the cluster will have one. A rendered
// one replaces what is installed. Roots may be of separate Argo CDs, so the nearest CRDs win.
func (s *subject) crds() (crds []*wire.Object) {
	c, kind, user := s.cluster, s.GroupKind(), s.app.Application
	if len(c.crds[kind]) == 0 {
		return argoCRD(kind)
	}
	for _, isNear := range []func(*preview.Application) bool{
		func(from *preview.Application) bool { return from == user },
		func(from *preview.Application) bool { return from != nil && from.Root() == user.Root() },
		func(from *preview.Application) bool { return from != nil },
		func(*preview.Application) bool { return true },
	} {
		for _, crd := range c.crds[kind] {
			if isNear(crd.from) && !slices.ContainsFunc(crds, func(other *wire.Object) bool { return other.Digest == crd.Digest }) {
				crds = append(crds, crd.Object)
			}
		}
		if crds != nil {
			break
		}
	}
	return crds
}

func (a *app) subjectOf(object *wire.Object) *subject {
	s := &subject{Object: object, app: a, cluster: a.cluster, scope: object.Scope}
	kind := object.GroupKind()
	switch crds := a.cluster.crds[kind]; {
	case s.scope != wire.UnknownScope:
	case len(crds) > 0:
		s.scope = crds[0].Defines.Scope
	case isArgoKind(kind):
		s.scope = wire.Namespaced
	}
	switch {
	case s.scope == wire.ClusterWide:
	case a.Application.Kind == preview.KindSet:
		s.namespace = cmp.Or(object.Namespace, a.Application.Namespace)
	default:
		s.namespace = cmp.Or(object.Namespace, a.Application.Destination.Namespace)
	}
	return s
}

// addManifests finds each Application among its parent's objects. A root is among its own
// if it manages itself. Otherwise its manifest is one more object.
func (f *fleet) addManifests() {
	type key struct {
		parent *preview.Application
		id     string
	}
	rendered := map[key]*subject{}
	for _, a := range f.apps {
		for _, s := range a.subjects {
			if isArgoKind(s.GroupKind()) {
				rendered[key{a.Application, s.Kind + "/" + s.namespace + "/" + s.Name}] = s
			}
		}
	}
	for _, a := range f.apps {
		own := a.Application
		object := own.Object()
		if object == nil {
			continue
		}
		a.spec = yamlval.Get[map[string]any](object, "spec")
		var options []string
		for _, option := range yamlval.Get[[]any](a.spec, "syncPolicy", "syncOptions") {
			options = append(options, yamlval.Get[string](option))
		}
		a.options = wire.SyncOptionsOf(options)
		a.diffsOnServer = diffsOnServer(object, a.options, own.Setting.Release)
		a.manifest = &subject{app: a, cluster: a.home, scope: wire.Namespaced, namespace: own.Namespace, isOwn: true}
		found := rendered[key{cmp.Or(own.Parent, own), own.ID()}]
		if found != nil {
			a.manifest.Object = found.Object
		} else {
			a.manifest.Object = rootObject(own, object)
		}
		if found == nil || !found.app.isChecked {
			a.subjects = append(a.subjects, a.manifest)
		}
	}
}

func rootObject(root *preview.Application, data map[string]any) *wire.Object {
	object := &wire.Object{APIVersion: yamlval.Get[string](data, "apiVersion"), Kind: root.Kind, Name: root.Name, At: root.At}
	object.JSON, _ = json.Marshal(data) // JSON holds every value of yamlval
	object.Digest = sha256.Sum256(object.JSON)
	return object
}

func (f *fleet) report(s *subject, problem kubeapi.Problem) {
	finding := &Finding{Rule: problem.Rule, Application: nameOf(s.app.Application), Message: problem.Message, Fix: problem.Fix,
		Object: Object{s.APIVersion, s.Kind, s.namespace, s.Name}, File: s.At.File, Template: s.Template,
		Field: problem.Path.String(), subject: s, path: problem.Path}
	if s.GroupKind() == wire.Secret {
		finding.Field = withoutSecretKeys(problem).String()
	}
	f.findings = append(f.findings, finding)
}

// withoutSecretKeys hides an odd key of a Secret. A missing quote or indent turns a value into one.
func withoutSecretKeys(problem kubeapi.Problem) kubeapi.Path {
	const longest, plain = 40, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	path := slices.Clone(problem.Path)
	for i, step := range path {
		key, _ := step.(string)
		if path[0] != "metadata" && (len(key) > longest || strings.Trim(key, plain) != "") {
			path[i] = "(hidden)"
		}
	}
	return path
}

func nameOf(app *preview.Application) Application {
	name := Application{Kind: app.Kind, Name: app.Name, Namespace: app.Namespace, Instance: app.Instance, File: app.At.File}
	if app.Kind == preview.KindApplication {
		name.Cluster = cmp.Or(app.ClusterName, app.Cluster())
	}
	return name
}
