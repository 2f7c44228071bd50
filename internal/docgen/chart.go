package docgen

import "github.com/argocd-loom/argocd-loom/render"

// ChartSchema describes the Helm chart's values, so that Helm refuses a policy
// with a mistyped key before it reaches the sidecar.
func ChartSchema(renderer *render.Renderer) []byte {
	rbac := closedObject()
	rbac.Properties["create"] = &schema{Type: []string{"boolean"}, Description: "Let serviceAccount get OpenShift Templates in the policy's templateNamespaces."}
	rbac.Properties["serviceAccount"] = &schema{Type: []string{"string"}, MinLength: 1, Description: "The repo-server's service account."}

	metrics := closedObject()
	metrics.Properties["podMonitor"] = &schema{Type: []string{"boolean"}, Description: "Have the Prometheus Operator scrape argocd-loom serve."}
	metrics.Properties["networkPolicy"] = &schema{Type: []string{"boolean"}, Description: "Open the metrics port in Argo CD's NetworkPolicy for the repo-server."}
	metrics.Properties["labels"] = &schema{Type: []string{"object"}, Description: "More labels for the PodMonitor."}
	metrics.Properties["repoServer"] = &schema{Type: []string{"string"}, MinLength: 1, Description: "The app.kubernetes.io/name label of the repo-server's pods."}

	values := closedObject()
	values.Required = []string{"policy", "rbac"}
	values.Properties["policy"] = policySchema(renderer)
	values.Properties["rbac"] = rbac
	values.Properties["metrics"] = metrics
	values.Properties["enabled"] = &schema{Type: []string{"boolean"}, Description: "For the condition of a parent chart."}
	values.Properties["global"] = &schema{Type: []string{"object"}, Description: "Set by Helm in a subchart."}
	return values.file("The values of argocd-loom's chart")
}
