// Package policy reads the operator's policy file, which is a stored format.
// The tags on its types give the file's keys, its checks and its JSON Schema.
package policy

import (
	"time"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Policy is everything the operator sets.
type Policy struct {
	Version     int     `yaml:"version" required:"true" doc:"The format's version: 1."`
	KeyFile     string  `yaml:"keyFile" doc:"The file with the key for generated secrets. In the sidecar the default is /etc/argocd-loom/key/key."`
	CAFile      string  `yaml:"caFile" doc:"A file of PEM certificates to trust for downloads, besides the system's."`
	HelmBinary  string  `yaml:"helmBinary" doc:"The absolute path of an external Helm that renders charts, or embedded. Default: the embedded Helm 4, but a sidecar that has Helm 3 on PATH refuses charts until this is set."`
	RequirePins bool    `yaml:"requirePins" doc:"Refuse any download that a repository names without a pin: a URL must end in #sha256=HEX, a chart needs its sha256, and a git ref must be a full commit ID."`
	Limits      Limits  `yaml:"limits" doc:"Limits on each render. A render that passes one fails with a message that names it."`
	Plugins     Plugins `yaml:"plugins" doc:"More plugin names, each with a loom.yaml without its version. A name is a DNS label, and grants nothing."`
	Grants      []Grant `yaml:"grants" doc:"What renders may reach outside their repository. A project gets every grant that applies to it."`

	ShareCloudIdentity bool `yaml:"shareCloudIdentity" doc:"Accept that filters and exec run with the pod's cloud identity, and so can use every AWS, GCP and Azure key in any grant's sopsKeys. A policy that has both is invalid without this."`

	// IsMissing says that this is the default policy, in place of an optional file that does not exist.
	IsMissing bool
}

// Default returns the policy under which nothing outside the repository is reachable.
func Default() *Policy {
	return &Policy{Version: 1, Limits: Limits{
		Time:      Duration(30 * time.Second),
		FetchTime: Duration(2 * time.Minute),
		Memory:    1 << 30,
		Input:     64 << 20,
		Output:    64 << 20,
		Depth:     yamlval.DefaultLimits.Depth,
		Aliases:   yamlval.DefaultLimits.Aliases,

		Repository:      2 << 30,
		RepositoryFiles: 500_000,
	}}
}
