package check

import (
	"fmt"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// checkSpec reports what passes the Application's CRD, and not Argo CD.
func (f *fleet) checkSpec(a *app) {
	if a.manifest == nil || a.Application.Kind != preview.KindApplication {
		return
	}
	refuse := func(path kubeapi.Path, message, fix string) {
		f.report(a.manifest, kubeapi.Problem{Rule: ruleInvalidApplication, Path: path, Message: message, Fix: fix})
	}
	switch to := a.Application.Destination; {
	case to.Name != "" && to.Server != "":
		refuse(kubeapi.Path{"spec", "destination"}, "has both a name and a server", "keep one")
	case to.Cluster() == "" && a.spec["destination"] != nil:
		refuse(kubeapi.Path{"spec", "destination"}, "has neither a name nor a server", "add one, such as `name: in-cluster`")
	}
	paths := a.sourcePaths()
	for i, source := range a.Application.Sources {
		if source.Chart != "" && source.TargetRevision == "" && a.Failure == "" {
			refuse(append(paths[i], "targetRevision"), "is required for a chart", "add the chart's version")
		}
	}
}

// checkApply reports what fails for the way in which Argo CD applies an object. That way is
// unknown for a root, and for the stand-in of an Application that is kept elsewhere.
func (f *fleet) checkApply(s *subject) {
	own := s.app.Application
	if s.isOwn || own.Kind != preview.KindApplication && own.Request == nil {
		return
	}
	if options := s.options(); s.Annotations > 0 && !options.ServerSide && !options.Replace {
		f.report(s, kubeapi.Problem{Rule: ruleTooLarge,
			Message: fmt.Sprintf("client-side apply would give it %d KiB of annotations, and the limit is 256 KiB", (s.Annotations+1023)>>10),
			Fix:     "add ServerSideApply=true to the Application's syncOptions, or to the object's annotation argocd.argoproj.io/sync-options"})
	}
	if s.scope == wire.Namespaced && s.namespace == "" && s.Role == wire.Resource {
		f.report(s, kubeapi.Problem{Rule: ruleMissingNamespace, Path: kubeapi.Path{"metadata", "namespace"},
			Message: "is missing, and the destination has none either", Fix: "set the Application's spec.destination.namespace"})
	}
}
