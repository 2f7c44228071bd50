// Package sidecar is the serve command: one process that answers Argo CD for
// every plugin name. It queues requests, unpacks their repositories and hands
// them to workers, whose half is package confined. It runs nothing from a
// repository itself.
package sidecar

import (
	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fetch"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

// WorkerArgument follows the hidden worker command in a server's workers.
const WorkerArgument = "sidecar"

// Call is what Argo CD asks for. Each is also a command, for argocd-cmp-server to run.
type Call string

// The calls.
const (
	Generate   Call = "generate"
	Parameters Call = "parameters"
	Discover   Call = "discover"
)

// Job is one call, for a worker.
type Job struct {
	Call    Call
	Request *render.Request
	// Root is the unpacked repository, and Dir the Application's folder in it.
	Root, Dir string
	// MustClaim refuses to generate from a folder that discovery would not claim.
	MustClaim bool
}

// Reply is the result of a call. It has the fields of that call set.
type Reply struct {
	YAML    []byte
	Objects int

	Announcements []argocd.Announcement
	// Claim says why only argocd-loom can render the folder, and is empty if others can.
	Claim string

	Warnings []string
	// Engines names each step's engine, joined by "+". It is set as soon as they are known.
	Engines string
	Charts  fetch.CacheUse
	// DiskFull says that the call failed with tempdir.ErrDiskFull, which a serialised error does not keep.
	DiskFull bool
}

// Options returns what a request may reach, under generate and serve alike.
func Options(rules *policy.Policy, req *render.Request) sandbox.Options {
	return sandbox.Options{Policy: rules, Project: argocd.Project(req), RepoURL: argocd.RepoURL(req), InSidecar: true, Untrusted: argocd.IsStreamed(req)}
}
