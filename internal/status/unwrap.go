package status

import (
	"regexp"
	"strings"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
)

// renderFailure starts the condition that Argo CD sets when it cannot render.
const renderFailure = "Failed to load target state: "

// wrapping matches the layers that the controller, the API server, the
// repo-server and the sidecar each put before a tool's own words.
var wrapping = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join([]string{
		renderFailure,
		`ComparisonError: `,
		`Failed to hydrate(?: revision [^:]*)?: `,
		`failed to get (?:manifests|repo objects)(?: for app "[^"]*")?: `,
		`failed to generate manifest for source \d+ of \d+: `,
		`rpc error: code = \w+ desc = `,
		`Manifest generation error \(cached\): `,
		`CMP processing failed for application "[^"]*": `,
		`plugin sidecar failed\. `,
		`error generating manifests(?: in cmp)?: `,
		`failed to (?:execute helm template command|get command args to log): `,
		`failed running helm: `,
		"`(?s:.*?)` failed exit status \\d+: ",
		`argocd-loom: `,
	}, "|") + `)+`)
})

// unwrap returns the cause in one of Argo CD's messages.
func unwrap(message string) string {
	cause, _ := parseFailure(message)
	return cause
}

// parseFailure also returns the commit that failed, if the sidecar named it.
func parseFailure(message string) (cause, commit string) {
	return argocd.CutCommit(strings.TrimSpace(wrapping().ReplaceAllString(message, "")))
}
