// Package watch is the process that outlives a render.
//
// For a command that renders, its init function starts the program again as a
// worker, watches it, and exits with its code. Go initialises packages in path
// order as their imports allow, so this happens before the engines are set up,
// and the watcher never pays for them. Importing fmt or reflect, however
// indirectly, would let dozens of packages go first; a test holds this.
//
// The worker talks to the watcher on stderr, in lines that start with a token
// which no template can know.
package watch

import (
	"bufio"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const tokenVariable = "ARGOCD_LOOM_SUPERVISOR"

// PoolCommand is the hidden command that a pool's workers run.
const PoolCommand = "worker"

// token is set in a worker.
var token string

func init() {
	if token = os.Getenv(tokenVariable); token != "" {
		_ = os.Unsetenv(tokenVariable) // a worker's own children get supervisors of their own
		return
	}
	if len(os.Args) < 2 {
		return
	}
	switch os.Args[1] {
	case "generate", "parameters", "discover", "render", "post-render", PoolCommand:
		os.Exit(supervise())
	}
}

// IsWorker reports whether this process is being watched.
func IsWorker() bool { return token != "" }

// Tell sends the watcher an order.
func Tell(verb, argument string) {
	if IsWorker() {
		_, _ = os.Stderr.WriteString(token + " " + verb + " " + strconv.Quote(argument) + "\n")
	}
}

const (
	// MemoryPollInterval is how often a worker's memory is read.
	MemoryPollInterval = 10 * time.Millisecond
	// Finding a worker's descendants reads all of /proc, so it is done less often.
	pollsPerScan = 25
	// Past its time a worker gets this long to say what it was waiting for.
	longestGrace = 500 * time.Millisecond
	// heldLimit bounds what a template's own printing adds to a message.
	heldLimit = 16 << 10
)

// watcher is what is known of the worker.
type watcher struct {
	token  string
	worker *os.Process

	armed        bool
	timeLimit    time.Duration
	deadline     time.Time
	memoryLimit  int64
	memoryWords  string
	doing        string
	label        string
	runsPrograms bool
	removeAtExit []string

	held     []byte // stderr while armed
	discards bool   // held is never passed on
	ending   Ending // why the worker ended, once known
}

func supervise() int {
	runtime.GOMAXPROCS(1) // further threads would only spin
	// Ending at once would leave the worker's programs and folders behind.
	interrupts := make(chan os.Signal, 1)
	NotifyOfInterrupts(interrupts)
	AdoptOrphans()
	w := watcher{token: strconv.FormatUint(rand.Uint64(), 36) + strconv.FormatUint(rand.Uint64(), 36)}
	stderr, err := w.start()
	if err != nil {
		return report(Ending{Fault: "cannot start the render: " + err.Error()})
	}
	w.follow(stderr, interrupts)
	state, err := w.worker.Wait()
	EndChildren()
	for _, dir := range w.removeAtExit {
		_ = os.RemoveAll(dir)
	}
	switch {
	case w.ending.Fault != "":
	case err != nil:
		w.ending.Fault = "lost the render: " + err.Error()
	case state.String() == "signal: interrupt", state.String() == "signal: terminated", state.String() == "signal: hangup":
		w.ending.Fault = "interrupted"
	case !state.Exited():
		w.ending = Ending{Fault: "the render was killed (" + state.String() + ")",
			Fix: "if the container ran out of memory, raise its limit or lower limits.concurrency in the policy"}
	case w.armed:
		w.ending = Ending{Fault: "the render crashed", Fix: "report this, with the files that cause it"}
	default:
		return state.ExitCode()
	}
	w.ending.Fault, w.ending.Label = w.doing+w.ending.Fault, w.label
	return report(w.ending)
}

// NotifyOfInterrupts relays the signals that ask a command to end. Under nohup, SIGHUP is none.
func NotifyOfInterrupts(to chan<- os.Signal) {
	signal.Notify(to, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(to, syscall.SIGHUP)
	}
}

func (w *watcher) start() (stderr *os.File, err error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	stderr, workerEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = workerEnd.Close() }()
	env := append(os.Environ(), tokenVariable+"="+w.token)
	if os.Getenv("GOGC") == "" {
		env = append(env, "GOGC="+StartingGCPercent)
	}
	w.worker, err = os.StartProcess(program, os.Args, &os.ProcAttr{Env: env, Files: []*os.File{os.Stdin, os.Stdout, workerEnd}, Sys: EndWithParent()})
	return stderr, err
}

// StartingGCPercent puts a worker's first collection at a heap of 32 MB, which
// most renders never reach.
const StartingGCPercent = "800"

// follow returns when the worker has closed its stderr, which it does by ending.
func (w *watcher) follow(stderr io.Reader, interrupts <-chan os.Signal) {
	lines := make(chan string)
	go func() {
		defer close(lines)
		reader := bufio.NewReader(stderr)
		for {
			line, err := reader.ReadSlice('\n')
			lines <- string(line)
			if err != nil && len(line) < reader.Size() {
				return
			}
			// A pool's jobs can take less time than waking up for each of their orders.
			if os.Args[1] == PoolCommand && reader.Buffered() == 0 && strings.HasPrefix(string(line), w.token) {
				time.Sleep(MemoryPollInterval)
			}
		}
	}()
	poll := time.NewTicker(MemoryPollInterval)
	defer poll.Stop()
	for polls := 0; ; {
		var ticks <-chan time.Time // none while the worker waits for a job, so that it costs nothing
		if w.armed && w.ending.Fault == "" {
			ticks = poll.C
		}
		select {
		case line, open := <-lines:
			if !open {
				return
			}
			w.read(line)
		case <-interrupts:
			w.stop(Ending{Fault: "interrupted"})
		case now := <-ticks:
			polls++
			w.enforce(now, w.runsPrograms && polls%pollsPerScan == 0)
		}
	}
}

func (w *watcher) enforce(now time.Time, withDescendants bool) {
	switch {
	case now.After(w.deadline):
		w.stop(PastTime(w.timeLimit))
	case memoryInUse(w.worker.Pid, withDescendants) > w.memoryLimit:
		w.stop(pastMemory(w.memoryWords))
	}
}

func (w *watcher) stop(why Ending) {
	if w.ending.Fault == "" {
		w.ending = why
	}
	_ = w.worker.Kill()
}

func (w *watcher) read(line string) {
	if order, ok := strings.CutPrefix(line, w.token+" "); ok {
		verb, quoted, _ := strings.Cut(strings.TrimSpace(order), " ")
		argument, _ := strconv.Unquote(quoted)
		w.obey(verb, argument)
		return
	}
	switch {
	case !w.armed:
		_, _ = os.Stderr.WriteString(line)
	case strings.HasPrefix(line, "runtime: goroutine stack exceeds"):
		w.stop(pastCallDepth)
	case strings.HasPrefix(line, "fatal error: ") && strings.Contains(line, "memory"):
		w.stop(pastMemory(w.memoryWords))
	case len(w.held) < heldLimit:
		w.held = append(w.held, line...)
	}
}

func (w *watcher) obey(verb, argument string) {
	switch verb {
	case "time":
		w.timeLimit, _ = time.ParseDuration(argument)
		w.armed, w.deadline = true, time.Now().Add(w.timeLimit+min(w.timeLimit/4, longestGrace))
		w.doing, w.label = "", ""
	case "memory":
		bytes, words, _ := strings.Cut(argument, " ")
		w.memoryLimit, _ = strconv.ParseInt(bytes, 10, 64)
		w.memoryWords = words
	case "out-of-memory":
		w.stop(pastMemory(w.memoryWords))
	case "out-of-time":
		w.stop(PastTime(w.timeLimit))
	case "interrupted":
		w.stop(Ending{Fault: "interrupted"})
	case "doing":
		w.doing = argument + " failed: "
	case "label":
		w.label = argument
	case "discard":
		w.discards = true
	case "programs":
		w.runsPrograms = true
	case "remove":
		w.removeAtExit = append(w.removeAtExit, argument)
	case "release":
		if w.ending.Fault == "" {
			if !w.discards {
				_, _ = os.Stderr.Write(w.held)
			}
			w.armed, w.held = false, nil
		}
	}
}
