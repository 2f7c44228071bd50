package diff

import (
	"cmp"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/layout"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// quoter makes a repository's text safe in a format. Every such text goes through one.
type quoter func(string) string

func (q quoter) object(o *Object) string {
	return q(objectName(o.Kind, o.Namespace, o.Name))
}

func objectName(kind, namespace, name string) string {
	return kind + " " + strings.TrimPrefix(namespace+"/"+name, "/")
}

// cluster is what people call the Application's cluster.
func (a *Application) cluster() string { return cmp.Or(a.ClusterName, a.Cluster) }

// heading names the instance and the cluster of an Application. It is empty for a folder.
func (q quoter) heading(a *Application) string {
	switch {
	case a.Instance != "" && a.cluster() != "":
		return "Instance " + q(a.Instance) + ", cluster " + q(a.cluster())
	case a.Instance != "":
		return "Instance " + q(a.Instance)
	case a.cluster() != "":
		return "Cluster " + q(a.cluster())
	}
	return ""
}

// application names one outside its heading.
func (q quoter) application(a *Application) string {
	return q(a.Name) + layout.Where(q, a.cluster(), a.Instance)
}

// applications names the first few.
func (q quoter) applications(apps []*Application) string {
	return layout.FirstOf(apps, namedInFull, q.application)
}

func (q quoter) title(a *Application) string {
	status := a.Status.phrase()
	if a.Status == Renamed {
		status += " from " + q(a.FormerName)
	}
	if a.Kind == preview.KindFolder {
		return "Folder " + q(a.folder()) + ": " + status
	}
	return a.Kind + " " + q(a.Name) + ": " + status
}

func (s Status) phrase() string {
	if s == Unsupported {
		return "cannot be rendered here"
	}
	return string(s)
}

// folder is a stand-in's path, or the name that the configuration gives it.
func (a *Application) folder() string {
	if a.Cluster == "" {
		return a.File
	}
	return a.Name
}
