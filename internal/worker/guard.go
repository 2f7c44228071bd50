// Package worker is a process that renders: how it is confined, limited and
// ended. The generate command uses it for one render, and previews and the
// serve command for many; see [Once] and [Serve].
//
// Importing it is enough for the commands that render
// to run as the child of a second, small process; see package watch. The
// parent's side of Serve is package pool.
package worker

import (
	"context"
	"errors"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/worker/watch"
)

// guard runs work under the limits on time and memory. If work passes one or
// crashes, the process ends, and the supervisor says why. So write no result
// before guard returns. By then, all that work started has ended.
func guard(ctx context.Context, limits policy.Limits, work func(context.Context) error) error {
	if !watch.IsWorker() {
		return errors.New("this command has no supervisor, so it cannot render")
	}
	memory, duration := int64(limits.Memory), time.Duration(limits.Time)
	// Collect hard near the limit, so that garbage alone does not pass it.
	debug.SetMemoryLimit(memory / 4 * 3)
	// Growing a stack holds the old and the new one; both must fit.
	debug.SetMaxStack(int(min(memory/8, 64<<20)))
	watch.Tell("memory", strconv.FormatInt(memory, 10)+" "+limits.Memory.String())
	watch.Tell("time", duration.String())
	// The supervisor cannot know what a render waits for. With a deadline, a fetch or a program names itself.
	late := watch.PastTime(duration)
	ctx, cancel := context.WithTimeoutCause(ctx, duration, &fault.Error{Fault: late.Fault, Fix: late.Fix, Kind: fault.Limit})
	defer cancel()
	stop := watchOwnMemory(memory)
	// Not deferred: a panic must reach a supervisor that is still armed.
	err := work(ctx)
	stop()
	watch.EndChildren()
	// An engine may have worded the deadline as a fault of its own.
	if err != nil && ctx.Err() != nil && !errors.Is(err, fault.Limit) {
		watch.Tell("out-of-time", "")
		time.Sleep(time.Minute) // for the kill, since an answer would pass for that of a sound worker
	}
	watch.Tell("release", "")
	return err
}

// Doing names the part of the work that a limit's message should blame.
func Doing(what string) { watch.Tell("doing", fault.PrintableLine(what)) }

// Label gives the job a word that its parent gets even if the worker does not survive it.
func Label(word string) { watch.Tell("label", word) }

// RemoveAtExit has a folder removed however the worker ends.
func RemoveAtExit(dir string) { watch.Tell("remove", dir) }
