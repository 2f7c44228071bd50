// Package confined answers Argo CD's calls inside a worker. The commands that
// argocd-cmp-server runs and the workers of serve share it, and so agree.
package confined

import (
	"context"
	"errors"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/internal/sidecar"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
	"github.com/argocd-loom/argocd-loom/internal/worker"
	"github.com/argocd-loom/argocd-loom/render"
)

// Answer fills in the reply to a call.
func Answer(ctx context.Context, renderer *render.Renderer, call sidecar.Call, req *render.Request, sources *sandbox.Sources, reply *sidecar.Reply) error {
	switch call {
	case sidecar.Generate:
		result, err := renderer.Render(ctx, req, reporting{sources, reply})
		if err != nil && sources.UsedOperatorKey() && !sources.WithholdsMessages() {
			return reproduceWithoutKey(ctx, renderer, req, sources, fault.From(err))
		}
		if err != nil {
			return err
		}
		reply.YAML, reply.Objects, reply.Warnings = result.YAML, len(result.Objects), result.Warnings
	case sidecar.Parameters:
		offer, err := renderer.Offer(ctx, req, sources)
		if err != nil {
			// Failing would blank the page on which the Application can be mended.
			reply.Warnings = []string{err.Error()}
		}
		reply.Announcements = argocd.Announce(offer)
	case sidecar.Discover:
		reply.Claim = renderer.Claims(req, sources)
	}
	return nil
}

// reproduceWithoutKey returns an error to report in place of failure, whose text
// could quote a transformed copy of a generated value that no redactor would
// recognise. It renders again with values that are no secret, and returns that error.
func reproduceWithoutKey(ctx context.Context, renderer *render.Renderer, req *render.Request, sources *sandbox.Sources, failure *fault.Error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	keyless, err := sources.ReopenWithConstantKey()
	if err != nil {
		return err
	}
	defer func() { _ = keyless.Close() }()
	if _, err := renderer.Render(ctx, req, keyless); err != nil {
		return err
	}
	return &fault.Error{
		Kind:  fault.KindOf(failure),
		Fault: "the render failed, but succeeds with other generated values; the message is withheld, since it could hold a generated value",
		Fix:   "hard refresh the Application; if it fails again, ask the operator to run `argocd-loom render --key-file KEY` on it",
	}
}

// Serve does a server's jobs until it has no more.
func Serve(ctx context.Context, renderer *render.Renderer) error {
	return worker.Serve(ctx, func(ctx context.Context, host *sandbox.Host, _ *struct{}, job *sidecar.Job, reply *sidecar.Reply) error {
		if job.Call == sidecar.Generate && job.MustClaim {
			if err := checkClaim(renderer, host, job); err != nil {
				return err
			}
		}
		sources, err := host.Open(job.Root, job.Dir, job.Request)
		if err != nil {
			return err
		}
		defer func() { _ = sources.Close() }() // what stays goes when the worker does
		err = Answer(ctx, renderer, job.Call, job.Request, sources, reply)
		reply.Charts, reply.DiskFull = sources.CacheUse(), errors.Is(err, tempdir.ErrDiskFull)
		return err
	})
}

// checkClaim is for a folder that the server claimed only because it could not look at it.
func checkClaim(renderer *render.Renderer, host *sandbox.Host, job *sidecar.Job) error {
	sources, err := host.Open(job.Root, job.Dir, job.Request)
	if err != nil {
		return err
	}
	defer func() { _ = sources.Close() }()
	if renderer.Claims(job.Request, sources) == "" {
		return &fault.Error{Fault: "discovery failed for this folder, which turns out not to be argocd-loom's", Kind: fault.Internal,
			Fix: "refresh the Application; the sidecar's log says why discovery failed"}
	}
	return nil
}

// reporting passes a render's engines on, so that they are known even if it never returns.
type reporting struct {
	*sandbox.Sources
	reply *sidecar.Reply
}

func (r reporting) Planned(engines []string) {
	r.reply.Engines = strings.Join(engines, "+")
	worker.Label(r.reply.Engines)
}
