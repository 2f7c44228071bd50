package fetch

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	templatev1 "github.com/openshift/api/template/v1"
	"github.com/openshift/client-go/template/clientset/versioned/scheme"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// cluster is a kubeconfig or the pod's service account, with its files already read.
type cluster struct {
	config *rest.Config
	err    error
}

func loadCluster() cluster {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules, rules.WarnIfAllMissing = nil, false
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		return cluster{err: err}
	}
	err = rest.LoadTLSFiles(config)
	config.BearerTokenFile, config.CAFile, config.CertFile, config.KeyFile = "", "", "", ""

	// This is how OpenShift's typed client sets itself up. Importing that
	// client would register every Kubernetes type at each start, for 5 ms.
	config.APIPath, config.GroupVersion = "/apis", &templatev1.GroupVersion
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	config.UserAgent, config.WarningHandler = "argocd-loom", rest.NoWarnings{}
	return cluster{config, err}
}

// ClusterTemplate implements render.Sources.
func (s *Session) ClusterTemplate(ctx context.Context, namespace, name string) ([]byte, error) {
	title := fmt.Sprintf("the template %s//%s", namespace, name)
	if !slices.Contains(s.access.Grant.TemplateNamespaces, namespace) {
		return nil, s.access.Refuse(title+" is in a namespace that is not granted", "`templateNamespaces: ["+namespace+"]`")
	}
	if s.client.cluster.err != nil {
		return nil, &fault.Error{Fault: fmt.Sprintf("%s cannot be read: no cluster is configured: %v", title, s.client.cluster.err),
			Fix: "mount a service account token in the sidecar, or set KUBECONFIG"}
	}
	client, err := rest.RESTClientFor(s.client.cluster.config)
	if err != nil {
		return nil, s.fetchError(ctx, title, err)
	}
	ctx, cancel := s.withFetchTime(ctx)
	defer cancel()
	body, err := client.Get().Namespace(namespace).Resource("templates").Name(name).Do(ctx).Raw()
	switch {
	case apierrors.IsNotFound(err):
		return nil, &fault.Error{Fault: title + " is not in the cluster", Fix: "correct its name; namespace//name looks in another namespace", Kind: fs.ErrNotExist}
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
		return nil, &fault.Error{Fault: "the cluster forbids reading " + title,
			Fix: "ask the operator to let the service account get templates.template.openshift.io in " + namespace}
	case err != nil:
		return nil, s.fetchError(ctx, title, err)
	}
	return body, s.budget.SpendDownload(int64(len(body)), title)
}
