package render

import (
	"cmp"

	"github.com/argocd-loom/argocd-loom/internal/random"
)

var allowRandomSetting = Setting{Name: "allow-random", Shared: true, Kind: Bool, Default: "false",
	Doc: "Allow a random string in a Secret when it cannot be derived from the operator's key. It is an error by default, since each render would replace the live password."}

func (r *run) secretID() string { return cmp.Or(r.config.text(secretIDSetting), r.request.AppName()) }

// enableDerivation makes the random strings that reach a Secret derive from the operator's key.
func (r *run) enableDerivation() {
	generator := r.sources.Random()
	generator.AllowRandom = generator.AllowRandom || r.config.text(allowRandomSetting) == "true"
	generator.Scope = r.request.Build["ARGOCD_APP_PROJECT_NAME"] + "\x00" + r.secretID()
	generator.Hide, generator.Digests = r.redactor.Hide, r.result.Generated
	generator.DeriveSeed = func(name string) (string, error) { return r.deriveSecret(name, random.SeedExpression) }
}

func (r *run) deriveSecret(name, expression string) (string, error) {
	value, stable, err := r.sources.Secret(r.secretID(), name, expression)
	if err == nil && !stable {
		r.warn(Position{}, name+" is random, and will differ in Argo CD; --key-file and --project give the stable value")
	}
	return value, err
}
