package sandbox

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/derive"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/random"
)

// authorizeSecretUse must succeed before a render gets a generated value, a
// decrypted value or a secret filter's output. Operation starts the error message.
func (s *Sources) authorizeSecretUse(operation string) error {
	if !s.InSidecar {
		return nil // the user's own keys, and the user's own terminal
	}
	return s.access.CheckSecretUse(operation, policy.SecretRequest{
		TargetRevision: argocd.TargetRevision(s.request),
		FromHydrator:   argocd.IsFromHydrator(s.request),
	})
}

// Secret implements render.Sources.
func (s *Sources) Secret(id, name, expression string) (value string, stable bool, err error) {
	if s.ThrowAwayKey != nil {
		value, err = s.ThrowAwayKey.Derive(argocd.Project(s.request), id, name, expression)
		return value, true, err
	}
	var lacking, supply string
	switch {
	case s.keyErr != nil && !errors.Is(s.keyErr, fs.ErrNotExist):
		return "", false, &fault.Error{Fault: fmt.Sprintf("%s cannot be generated: %v", name, s.keyErr),
			Fix: "set " + name + " yourself, or have the key file corrected", Kind: fault.ErrRefused}
	case s.key == nil:
		lacking, supply = "there is no key", "ask the operator to give the sidecar a key (keyFile in the policy)"
	case s.Project == "":
		lacking, supply = "Argo CD names no project", "upgrade to Argo CD 3.0 or later, so that the key can be used"
	case id == "":
		lacking, supply = "the Application has no name", "set LOOM_SECRET_ID, so that the key can be used"
	default:
		if err := s.authorizeSecretUse("cannot generate " + name); err != nil {
			return "", false, err
		}
		s.usedOperatorKey = true
		value, err = s.key.Derive(s.Project, id, name, expression)
		return value, true, err
	}
	if s.InSidecar {
		return "", false, &fault.Error{Fault: fmt.Sprintf("%s cannot be generated: %s, and a random value would change on each render", name, lacking),
			Fix:  fmt.Sprintf("set %s in plugin.env or a PARAM_FILE, or %s", name, supply),
			Kind: errors.Join(fault.NotGranted, &random.NoKeyError{Reason: lacking, Fix: supply})}
	}
	value, err = s.randomKey.Derive(s.Project, id, name, expression)
	return value, false, err
}

// Random returns the generator for the render's random functions.
func (s *Sources) Random() *random.Generator {
	if s.generator == nil {
		// On a laptop with no key, nothing promises a stable value.
		allowRandom := !s.InSidecar && s.key == nil && s.ThrowAwayKey == nil
		s.generator = &random.Generator{Mode: random.Mode{PreviewDate: s.PreviewDate, AllowRandom: allowRandom}}
	}
	return s.generator
}

// WithholdsMessages implements render.Sources.
func (s *Sources) WithholdsMessages() bool {
	return s.InSidecar && (s.ranSecretFilter || len(s.Opener().Secrets()) > 0)
}

// UsedOperatorKey reports whether the render has generated a value from the operator's key.
func (s *Sources) UsedOperatorKey() bool { return s.usedOperatorKey }

// ReopenWithConstantKey returns new Sources for the same request, whose generated
// values derive from a constant and so are no secret. Close it after use.
func (s *Sources) ReopenWithConstantKey() (*Sources, error) {
	host := *s.Host
	host.ThrowAwayKey = derive.Key("argocd-loom: constant key for error messages")
	return host.Open(s.rootPath, s.dir, s.request)
}
