package argocd

// Names that Argo CD gives a meaning to.
const (
	// LocalCluster and LocalServer are the cluster that Argo CD runs in.
	LocalCluster = "in-cluster"
	LocalServer  = "https://kubernetes.default.svc"
	// DefaultNamespace is where Argo CD is usually installed.
	DefaultNamespace = "argocd"

	SecretTypeLabel         = "argocd.argoproj.io/secret-type"
	ResourcesFinalizer      = "resources-finalizer.argocd.argoproj.io"
	GeneratePathsAnnotation = "argocd.argoproj.io/manifest-generate-paths"
)
