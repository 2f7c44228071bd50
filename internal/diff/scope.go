package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// scopes tells, of the kinds that an Application's own CRDs define, whether
// they have no namespace. Other Applications' CRDs play no part: the answer
// would depend on which of them a diff renders.
type scopes map[wire.GroupKind]bool

// scopesOf lets the later state win.
func scopesOf(states ...*state) scopes {
	defined := scopes{}
	text := yamlval.Get[string]
	for _, s := range states {
		for _, object := range s.objects {
			if wire.GroupKindOf(object) == wire.CRD {
				kind := wire.GroupKind{Group: text(object, "spec", "group"), Kind: text(object, "spec", "names", "kind")}
				defined[kind] = text(object, "spec", "scope") == "Cluster"
			}
		}
	}
	return defined
}

// isClusterWide takes an unknown kind for namespaced, so that a move shows.
func (s scopes) isClusterWide(kind wire.GroupKind) bool {
	if clusterWide, defined := s[kind]; defined {
		return clusterWide
	}
	return slices.Contains(strings.Fields(clusterWideKinds[kind.Group]), kind.Kind)
}

// namespaceOf returns where Argo CD puts one of the objects.
func (s *state) namespaceOf(index int, known scopes) string {
	object := s.objects[index]
	switch {
	case index == 0 && s.ownsManifest:
		return s.result.Application.Namespace
	case known.isClusterWide(wire.GroupKindOf(object)):
		return ""
	}
	return cmp.Or(yamlval.Get[string](object, "metadata", "namespace"), s.result.Application.Destination.Namespace)
}

// clusterWideKinds knows those of Kubernetes, OpenShift and a few common operators.
var clusterWideKinds = map[string]string{
	"": "Namespace Node PersistentVolume",
	"admissionregistration.k8s.io": "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration " +
		"ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration",
	"apiextensions.k8s.io":         kindCRD,
	"apiregistration.k8s.io":       "APIService",
	"certificates.k8s.io":          "CertificateSigningRequest ClusterTrustBundle",
	"flowcontrol.apiserver.k8s.io": "FlowSchema PriorityLevelConfiguration",
	"networking.k8s.io":            "IngressClass IPAddress ServiceCIDR",
	"node.k8s.io":                  "RuntimeClass",
	"policy":                       "PodSecurityPolicy",
	"rbac.authorization.k8s.io":    "ClusterRole ClusterRoleBinding",
	"resource.k8s.io":              "DeviceClass ResourceSlice",
	"scheduling.k8s.io":            "PriorityClass",
	"storage.k8s.io":               "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass",

	"authorization.openshift.io": "ClusterRole ClusterRoleBinding",
	"config.openshift.io": "APIServer Authentication Build ClusterOperator ClusterVersion Console DNS FeatureGate Image " +
		"ImageDigestMirrorSet ImageTagMirrorSet Infrastructure Ingress Network Node OAuth OperatorHub Project Proxy Scheduler",
	"console.openshift.io": "ConsoleCLIDownload ConsoleExternalLogLink ConsoleLink ConsoleNotification ConsolePlugin " +
		"ConsoleQuickStart ConsoleYAMLSample",
	"machineconfiguration.openshift.io": "ContainerRuntimeConfig KubeletConfig MachineConfig MachineConfigPool",
	"oauth.openshift.io":                "OAuthClient",
	"project.openshift.io":              "Project ProjectRequest",
	"quota.openshift.io":                "ClusterResourceQuota",
	"security.openshift.io":             "SecurityContextConstraints",
	"user.openshift.io":                 "Group Identity User",

	"argoproj.io":               "ClusterAnalysisTemplate ClusterWorkflowTemplate",
	"cert-manager.io":           "ClusterIssuer",
	"external-secrets.io":       "ClusterExternalSecret ClusterSecretStore",
	"gateway.networking.k8s.io": "GatewayClass",
	"kyverno.io":                "ClusterCleanupPolicy ClusterPolicy",
	"nvidia.com":                "ClusterPolicy",
	"snapshot.storage.k8s.io":   "VolumeSnapshotClass VolumeSnapshotContent",
}
