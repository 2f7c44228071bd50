package worker

import (
	"context"
	"os"
	"path/filepath"

	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/internal/worker/pool"
	"github.com/argocd-loom/argocd-loom/render"
)

// Job is the one render of a process.
type Job struct {
	Options sandbox.Options
	Folder  gitrepo.Folder
	Request *render.Request
	// Unpacked says that the folder's root is Argo CD's, which removes it even if we are killed.
	Unpacked bool
}

// Once confines this process and runs work under the limits. In a sidecar it
// first waits its turn. Work must print no objects: print them once it has succeeded.
func Once(ctx context.Context, job Job, work func(context.Context, *sandbox.Sources) error) error {
	scratchParent, sharedFolder := "", os.TempDir()
	if job.Unpacked {
		// The root is WORK/_cmp_server/ID, and WORK may be the only folder that can be written.
		scratchParent, sharedFolder = job.Folder.Root, filepath.Dir(filepath.Dir(job.Folder.Root))
	}
	limits := job.Options.Policy.Limits
	if job.Options.InSidecar {
		if err := takeSlot(sharedFolder, pool.Concurrency(limits)); err != nil {
			return err
		}
	}
	host, err := confine(job.Options, scratchParent, job.Folder.Root)
	if err != nil {
		return err
	}
	return guard(ctx, limits, func(ctx context.Context) error {
		sources, err := host.Open(job.Folder.Root, job.Folder.Dir, job.Request)
		if err != nil {
			return err
		}
		// The supervisor removes the scratch folder, so there is nothing to close.
		return work(ctx, sources)
	})
}
