package worker

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
	"github.com/argocd-loom/argocd-loom/internal/worker/watch"
)

// scratch keeps its lock for the life of the process.
var scratch *tempdir.Dir

// confine restricts this process, for good, to the given repositories. Its
// scratch folder is made in scratchParent, or the temp folder if that is empty.
func confine(options sandbox.Options, scratchParent string, roots ...string) (*sandbox.Host, error) {
	if err := options.KeepCacheOutOf(roots...); err != nil {
		return nil, err
	}
	var scratchErr error
	scratchPath := ""
	// Most engines write nothing, and so can go on without.
	if scratch, scratchErr = tempdir.New(scratchParent); scratchErr == nil {
		scratchPath = scratch.Path
		RemoveAtExit(scratchPath)
	}
	// Every replica and laptop must agree on the time zone.
	time.Local = time.UTC
	// Helm's SDK logs warnings that quote values, through log and through slog's default handler.
	log.SetOutput(io.Discard)
	environ := os.Environ()
	if err := os.Setenv("TZ", "UTC"); err != nil {
		return nil, err
	}
	watch.AdoptOrphans()
	host := sandbox.NewHost(options, environ, scratchPath)
	host.OnRun, host.ScratchErr = sync.OnceFunc(watchPrograms), scratchErr
	if options.InSidecar {
		// A template can print to stderr, which Argo CD shows and logs.
		watch.Tell("discard", "")
	}
	return host, host.Restrict(roots...)
}

// watchPrograms makes the programs that the worker starts count against its
// memory, and end with it even if the supervisor is killed.
func watchPrograms() {
	watch.Tell("programs", "")
	orphaned := make(chan os.Signal, 1)
	signal.Notify(orphaned, syscall.SIGTERM) // see watch.EndWithParent
	go func() {
		<-orphaned
		watch.EndChildren()
		watch.Tell("interrupted", "")
		os.Exit(1)
	}()
}

// Interruptible is for a command that has no supervisor. Its context ends on a
// signal, so that the command can remove its files. After one, stop ends what
// the command's programs left behind.
func Interruptible(ctx context.Context) (_ context.Context, stop func()) {
	watch.AdoptOrphans()
	ctx, cancel := context.WithCancelCause(ctx)
	interrupts := make(chan os.Signal, 1)
	watch.NotifyOfInterrupts(interrupts)
	go func() {
		select {
		case <-interrupts:
			cancel(errors.New("interrupted"))
		case <-ctx.Done():
		}
	}()
	return ctx, sync.OnceFunc(func() {
		signal.Stop(interrupts)
		if ctx.Err() != nil {
			watch.EndChildren()
		}
		cancel(nil)
	})
}
