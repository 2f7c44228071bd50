package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// benchmark is one row of the table: the uncommitted changes in a git checkout.
type benchmark struct {
	title, directory string
	loomArgs         []string
	// expected, if set, is what each tool must report.
	expected    *changeCounts
	withDrydock bool
}

type changeCounts struct{ applications, objects int }

type cost struct {
	wall, cpu time.Duration
	peakKiB   int
}

// print runs the tools in turns, so that a change in the machine's load affects both.
func (b benchmark) print(t stack.TB, runCount int) {
	drydock, err := exec.LookPath("drydock")
	withDrydock := b.withDrydock && err == nil
	peakKiB := b.runLoom(t, true).peakKiB // a run of its own, since watching takes time
	var ours, theirs []cost
	for range runCount {
		ours = append(ours, b.runLoom(t, false))
		if withDrydock {
			theirs = append(theirs, b.runDrydock(t, drydock))
		}
	}
	median, comparison := findMedian(ours), "|"
	if withDrydock {
		peer := findMedian(theirs).cpu.Seconds()
		comparison = fmt.Sprintf("%.2f s | %.2f", peer, median.cpu.Seconds()/peer)
	}
	fmt.Printf("| %s | %.2f s | %.2f s | %d MiB | %s |\n", b.title, median.wall.Seconds(), median.cpu.Seconds(), peakKiB>>10, comparison)
}

func findMedian(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
	return costs[len(costs)/2]
}

func (b benchmark) runLoom(t stack.TB, watchesMemory bool) cost {
	output, spent := b.run(t, watchesMemory, stack.Loom(t), append([]string{"diff", "--base=HEAD", "--output=json"}, b.loomArgs...)...)
	var report struct {
		Summary struct{ Applications, Objects struct{ Changed int } }
	}
	err := json.Unmarshal(output, &report)
	actual := changeCounts{report.Summary.Applications.Changed, report.Summary.Objects.Changed}
	if err != nil || b.expected != nil && actual != *b.expected {
		t.Fatalf("%s: argocd-loom reported %+v, expected %+v (%v)", b.title, actual, b.expected, err)
	}
	return spent
}

// runDrydock turns the render cache off, which saves a cold run the cost of filling it.
func (b benchmark) runDrydock(t stack.TB, program string) cost {
	output, spent := b.run(t, false, program, "diff", "apps", "--path=.", "--ref-orig=HEAD", "--offline", "--render-cache=false")
	if actual := strings.Count("\n"+string(output), "\n--- "); b.expected != nil && actual != b.expected.objects {
		t.Fatalf("%s: drydock reported %d changed objects, expected %d", b.title, actual, b.expected.objects)
	}
	return spent
}

// run times a command with an empty home directory, and so with cold caches. It
// must exit with 1, which both tools use for a difference. The CPU time includes
// the children that it waited for.
func (b benchmark) run(t stack.TB, watchesMemory bool, program string, args ...string) (stdout []byte, spent cost) {
	var output, stderr bytes.Buffer
	command := exec.Command(program, args...)
	command.Dir, command.Stdout, command.Stderr = b.directory, &output, &stderr
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + stack.TempDir(t), "TMPDIR=" + os.TempDir()}
	started := time.Now()
	if err := command.Start(); err != nil {
		t.Fatalf("%v", err)
	}
	if watchesMemory {
		spent.peakKiB = watchMemory(command.Process.Pid)
	}
	_ = command.Wait() // the exit code is checked below
	state := command.ProcessState
	spent.wall, spent.cpu = time.Since(started), state.UserTime()+state.SystemTime()
	if state.ExitCode() != 1 {
		t.Fatalf("%s: %s ended with %s:\n%s", b.title, program, state, &stderr)
	}
	return output.Bytes(), spent
}
