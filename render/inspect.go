package render

import (
	"context"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/format/sops"
)

// Offer is what an Application's author can set.
type Offer struct {
	// Options are the Application's settings and those of the engines it uses.
	Options []Option
	// Declarations are the values that its templates take.
	Declarations []Declaration
}

// Offer inspects an Application without rendering it. Even with an error it
// returns what it found, since a setting may be what mends the Application.
func (r *Renderer) Offer(ctx context.Context, req *Request, sources Sources) (Offer, error) {
	var offer Offer
	var used []string
	run, err := r.start(req, sources, keyless(sources))
	if err == nil {
		var plan []plannedStep
		plan, err = run.plan()
		used = enginesOf(plan)
		if err == nil {
			offer.Declarations, err = run.declarations(ctx, plan)
		}
	}
	offer.Options = slices.DeleteFunc(r.Options(), func(option Option) bool {
		applies := slices.ContainsFunc(option.Engines, func(name string) bool { return slices.Contains(used, name) })
		return !applies && len(option.Engines) > 0 && (len(used) > 0 || !option.Shared)
	})
	return offer, run.failure(err)
}

func (r *run) declarations(ctx context.Context, plan []plannedStep) ([]Declaration, error) {
	var all []Declaration
	seen := map[string]bool{}
	for _, planned := range plan {
		declarer, ok := planned.engine.(Declarer)
		if !ok {
			continue
		}
		step, err := r.newStep(planned)
		if err != nil {
			return all, err
		}
		declarations, err := declarer.Declarations(ctx, step)
		if err != nil {
			return all, err
		}
		for _, declaration := range declarations {
			// A parameter with a setting's name would set the setting.
			if _, isSetting := r.config.options[declaration.Name]; !isSetting && !seen[declaration.Name] {
				seen[declaration.Name] = true
				// Argo CD's UI would insist on what a value file already gives.
				if _, isGiven := r.byName[declaration.Name]; isGiven {
					declaration.Required = false
				}
				if sops.IsPlaceholder(declaration.Default) {
					declaration.Default = ""
				}
				all = append(all, declaration)
			}
		}
	}
	return all, nil
}
