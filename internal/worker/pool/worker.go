package pool

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/worker/watch"
)

// Worker is one worker process and its supervisor. It does one job at a time.
type Worker[Job, Reply any] struct {
	supervisor *exec.Cmd
	stdin      io.WriteCloser
	stdout     *bufio.Reader
}

// pipeBytes is the capacity of a Linux pipe.
const pipeBytes = 64 << 10

// Start runs this program's hidden `worker` command, which then waits for SetUp.
func Start[Job, Reply any](attributes *syscall.SysProcAttr, args ...string) (*Worker[Job, Reply], error) {
	program, err := os.Executable()
	if err != nil {
		return nil, notStarted(err)
	}
	cmd := exec.Command(program, append([]string{watch.PoolCommand}, args...)...)
	cmd.SysProcAttr = attributes
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, notStarted(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, notStarted(err)
	}
	if err := cmd.Start(); err != nil {
		return nil, notStarted(err)
	}
	return &Worker[Job, Reply]{cmd, stdin, bufio.NewReaderSize(stdout, pipeBytes)}, nil
}

func notStarted(err error) error { return fmt.Errorf("cannot start a worker: %w", err) }

// Lost is the error of a worker that has ended with no answer, and needs no Stop.
type Lost struct {
	Err error
	// Label is the last that the job passed to worker.Label.
	Label string
	// BeforeJob says that the worker had ended already, so another may do the job.
	BeforeJob bool
}

func (l *Lost) Error() string { return l.Err.Error() }
func (l *Lost) Unwrap() error { return l.Err }

// SetUp sends a [Setup], which must come before the first job. Its error is a *Lost.
func (w *Worker[Job, Reply]) SetUp(setup any) error {
	if WriteMessage(w.stdin, setup) != nil {
		lost := w.wait(nil)
		lost.BeforeJob = true
		return lost
	}
	return nil
}

// Do fails only if the worker has ended, as at a limit or when ctx ends. Its
// error is a *Lost. A job's own fault is in the answer.
func (w *Worker[Job, Reply]) Do(ctx context.Context, job *Job) (*Answer[Reply], error) {
	stillWanted := context.AfterFunc(ctx, w.interrupt)
	var answer Answer[Reply]
	var line []byte
	err := WriteMessage(w.stdin, job)
	beforeJob := errors.Is(err, syscall.EPIPE)
	if err == nil {
		line, err = ReadMessage(w.stdout, &answer)
	}
	if stillWanted() && err == nil {
		return &answer, nil
	}
	lost := w.wait(line)
	if ctx.Err() != nil {
		lost.Err = ctx.Err()
	} else {
		lost.BeforeJob = beforeJob
	}
	return nil, lost
}

// interrupt lets the supervisor end the worker's programs, which a kill would not.
func (w *Worker[Job, Reply]) interrupt() {
	if w.supervisor.Process.Signal(syscall.SIGTERM) != nil {
		_ = w.supervisor.Process.Kill() // Windows has no signals
	}
}

// Stop ends a worker that has no job.
func (w *Worker[Job, Reply]) Stop() { _ = w.wait(nil) }

// wait lets the worker end by itself, so that its scratch folder is removed,
// and returns the reason that its supervisor gives. That may be in lastLine.
func (w *Worker[Job, Reply]) wait(lastLine []byte) *Lost {
	_ = w.stdin.Close()
	rest, _ := io.ReadAll(w.stdout)
	_ = w.supervisor.Wait()
	ending, ok := watch.ParseEnding(string(lastLine) + string(rest))
	if !ok {
		ending.Fault = fmt.Sprintf("the worker ended with no result (%s)", w.supervisor.ProcessState)
	}
	if state := w.supervisor.ProcessState; state != nil && !state.Exited() {
		watch.EndGroup(state.Pid())
	}
	problem := &fault.Error{Fault: ending.Fault, Fix: ending.Fix, Kind: fault.Internal}
	if ending.IsLimit {
		problem.Kind = fault.Limit
	}
	return &Lost{Err: problem, Label: ending.Label}
}
