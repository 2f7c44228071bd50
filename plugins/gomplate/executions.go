package gomplate

import (
	"context"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/random"
	"github.com/argocd-loom/argocd-loom/render"
)

// runSessions returns the output of execute, which gets a new session each time
// that package random executes the templates. It sets Execute and OnRandom of templates.
func runSessions[T any](ctx context.Context, step *render.Step, prior []render.Object, templates random.Templates[T], execute func(*session) (T, error)) (T, error) {
	var last *session
	responses := responseCache{}
	templates.Execute = func(execution *random.Execution) (output T, err error) {
		if last, err = newSession(ctx, step, prior, execution, responses); err != nil {
			return output, err
		}
		defer last.close()
		return execute(last)
	}
	var randomFunctions []string
	templates.OnRandom = func(function string) { randomFunctions = append(randomFunctions, function) }
	output, err := random.Run(step.Sources.Random(), templates)
	if last == nil {
		return output, err
	}
	last.showText(explain.From(ctx))
	for _, call := range last.namespaceCalls {
		if slices.Contains(randomFunctions, call.name) {
			step.Warn(call.at, call.name+" differs on each render, so the Application will stay OutOfSync; loom.Secret gives stable secrets")
		}
	}
	return output, err
}

// responseCache gives every execution of a step's templates the same remote data, by request.
type responseCache map[string]cachedResponse

type cachedResponse struct {
	response *render.Response
	err      error
}

func (c responseCache) load(request string, fetch func() (*render.Response, error)) (*render.Response, error) {
	cached, ok := c[request]
	if !ok {
		cached.response, cached.err = fetch()
		c[request] = cached
	}
	return cached.response, cached.err
}
