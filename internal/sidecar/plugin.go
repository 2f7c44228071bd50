package sidecar

import (
	"context"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/argocd/cmp"
	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// DiscoveryName is the socket for Applications that name no plugin. It must be
// one of its own: where Argo CD discovers, even a named Application has to match.
const DiscoveryName = "loom-discover"

// plugin is the server under one of its names.
type plugin struct {
	server *Server
	name   string
}

func (p plugin) Generate(ctx context.Context, request *cmp.Request) ([]byte, error) {
	reply, err := p.server.answer(ctx, p, Generate, request)
	return reply.YAML, err
}

func (p plugin) Parameters(ctx context.Context, request *cmp.Request) ([]argocd.Announcement, error) {
	reply, err := p.server.answer(ctx, p, Parameters, request)
	return reply.Announcements, err
}

func (p plugin) Discovers() bool { return p.name == DiscoveryName && p.server.config.Discover }

// Match claims a folder that it could not look at, as at a limit. Argo CD takes
// an error for "no", and would deploy our templates as plain manifests, or prune
// what they render. The render that follows fails aloud, or looks again.
func (p plugin) Match(ctx context.Context, request *cmp.Request) (bool, error) {
	reply, err := p.server.answer(ctx, p, Discover, request)
	if err != nil && fault.KindOf(err) != fault.BadInput {
		return true, nil
	}
	return reply.Claim != "", err
}
