package worker

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/internal/worker/pool"
)

// Serve answers a pool's jobs, one at a time, until stdin ends. Handle runs
// confined and under the limits. The reply that it has filled so far goes back
// even with an error.
func Serve[Config, Job, Reply any](ctx context.Context, handle func(context.Context, *sandbox.Host, *Config, *Job, *Reply) error) error {
	jobs, answers := bufio.NewReader(os.Stdin), os.Stdout
	os.Stdout = os.Stderr // what a template prints must not pass for an answer
	var setup pool.Setup[Config]
	if _, err := pool.ReadMessage(jobs, &setup); err != nil || setup.Options.Policy == nil {
		return errors.New("worker is for argocd-loom's own use")
	}
	host, notConfined := confine(setup.Options, setup.Temp, setup.Roots...)
	for {
		var job Job
		if _, err := pool.ReadMessage(jobs, &job); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var answer pool.Answer[Reply]
		err := notConfined
		if err == nil {
			err = guard(ctx, setup.Options.Policy.Limits, func(ctx context.Context) error {
				return handle(ctx, host, &setup.Config, &job, &answer.Reply)
			})
		}
		answer.Fault, answer.Memory = fault.From(err), shrinkTo(setup.IdleMemory)
		if err := pool.WriteMessage(answers, &answer); err != nil {
			return err
		}
	}
}
