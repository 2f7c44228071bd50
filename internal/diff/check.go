package diff

import (
	"context"

	"github.com/argocd-loom/argocd-loom/internal/check"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// check returns the findings that the change brings in, or nil if the user did not ask. It also renders
// the unaffected Applications that may hold a CRD, a project or a second claim, or be broken by one.
func (r *run) check(ctx context.Context, baseRoots, headRoots []*preview.Application, scope preview.Scope) (report *check.Report, err error) {
	if r.options.Check == nil {
		return nil, nil
	}
	r.head.progress = r.Stage("Checking")
	r.base.progress = r.head.progress
	hasInstances := r.files.hasInstances()
	base, head := &check.Side{Side: r.base.Side, HasInstances: hasInstances}, &check.Side{Side: r.head.Side, HasInstances: hasInstances}
	// To take a file of CRDs off the list must hide nothing.
	if head.Installed, err = check.ReadInstalled(ctx, r.head.Side, scope, r.files.base, *r.options.Check); err != nil {
		return nil, err
	}
	if base.Installed, err = check.ReadInstalled(ctx, r.base.Side, r.baseScope(), r.files.head, *r.options.Check); err != nil {
		return nil, err
	}
	for {
		found := r.walkBoth(ctx, baseRoots, headRoots, !hasInstances)
		base.Results, head.Results = found.before, found.after
		reach := check.NewReach(r.selection, r.strict || head.Installed.Differs(base.Installed, found.before, found.after))
		for _, p := range found.pairs {
			if found.affects(p) && (!p.identical() || p.head.Partial) {
				reach.AddChange(p.base, p.head)
			}
		}
		reach.Settle(found.before, found.after)
		inHead := r.complete(ctx, r.head, reach.Needed(found.after))
		if inBase := r.complete(ctx, r.base, reach.Needed(found.before)); ctx.Err() != nil || !inHead && !inBase {
			return check.Change(ctx, base, head, reach, *r.options.Check), nil
		}
	}
}
