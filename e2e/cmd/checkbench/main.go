// Command checkbench times argocd-loom check beside rendering the same objects,
// and beside kubeconform with local schemas. It prints a table for
// docs/performance.md. It needs the programs of the end-to-end tests, and:
//
//	go install github.com/yannh/kubeconform/cmd/kubeconform@v0.8.0
package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

func main() {
	apps := flag.Int("apps", 200, fmt.Sprintf("Applications in each fleet, of %d objects each", objectsPerApp))
	runs := flag.Int("runs", 5, "runs of each command, of which the median counts")
	inputs := flag.String("inputs", "", "keep the repositories and schemas in this new `folder`, for a profiler")
	flag.Parse()
	stack.Main(func(t stack.TB) {
		if min(*apps, *runs) < 1 {
			t.Fatalf("-apps and -runs must be 1 or more")
		}
		stack.Program(t, "kubeconform")
		dir := cmp.Or(*inputs, stack.TempDir(t))
		schemas := filepath.Join(dir, "schemas")
		version := writeSchemas(t, schemas)
		fmt.Printf("%d objects, %d CPUs, median of %d runs\n\n", *apps*objectsPerApp, runtime.NumCPU(), *runs)
		fmt.Println("| Fleet | Command | Time | CPU time |\n|---|---|--:|--:|")
		for _, f := range fleets {
			b := bench{t, filepath.Join(dir, f.folder), schemas, version}
			stack.Write(t, b.dir, f.files(*apps))
			b.compare(f.name, *apps*objectsPerApp, *runs)
		}
	})
}

// bench is one fleet's repository.
type bench struct {
	t                     stack.TB
	dir, schemas, version string
}

type cost struct{ wall, cpu time.Duration }

func (b bench) compare(name string, objects, runs int) {
	loom, out := stack.Loom(b.t), stack.TempDir(b.t)
	rendered, report, summary := filepath.Join(out, "all.yaml"), filepath.Join(out, "check.json"), filepath.Join(out, "kubeconform.json")
	shared := []string{"applications.yaml", "--repo=" + repoURL + "=.", "--kube-version=" + b.version}
	var renders, checks, peers []cost
	for range runs {
		renders = append(renders, b.run(rendered, 0, loom, append([]string{"render"}, shared...)...))
		checks = append(checks, b.run(report, 1, loom, append([]string{"check", "--crds=crds", "--output=json"}, shared...)...))
		peers = append(peers, b.run(summary, 1, "kubeconform", "-strict", "-summary", "-output=json",
			"-schema-location="+filepath.Join(b.schemas, "{{.ResourceKind}}.json"), rendered))
	}

	// Each must have judged every object, and found the one fault.
	var ours struct {
		Summary struct{ Checked, Unchecked, Findings int }
	}
	var theirs struct {
		Summary struct{ Valid, Invalid int }
	}
	b.read(report, &ours)
	b.read(summary, &theirs)
	if o, k := ours.Summary, theirs.Summary; o.Checked < objects || o.Unchecked != 0 || o.Findings != 1 || k.Valid != objects-1 || k.Invalid != 1 {
		b.t.Fatalf("of %d objects, check has %+v and kubeconform %+v", objects, o, k)
	}

	render, check := median(renders), median(checks)
	row := func(command string, c cost) {
		fmt.Printf("| %s | %s | %.2f s | %.2f s |\n", name, command, c.wall.Seconds(), c.cpu.Seconds())
	}
	row("`render`", render)
	row("`check`, which renders too", check)
	row("The difference", cost{check.wall - render.wall, check.cpu - render.cpu})
	row("`kubeconform`, on what `render` printed", median(peers))
}

// run counts the CPU time of the children that the program waited for.
func (b bench) run(outputFile string, exitCode int, program string, args ...string) cost {
	output, err := os.Create(outputFile)
	if err != nil {
		b.t.Fatalf("%v", err)
	}
	defer output.Close()
	command := exec.Command(program, args...)
	command.Dir, command.Stdout, command.Stderr = b.dir, output, os.Stderr
	started := time.Now()
	if err := command.Run(); command.ProcessState.ExitCode() != exitCode {
		b.t.Fatalf("%s: want exit code %d, got %v\n%.1000s", command, exitCode, err, stack.Read(b.t, outputFile))
	}
	return cost{time.Since(started), command.ProcessState.UserTime() + command.ProcessState.SystemTime()}
}

func (b bench) read(file string, into any) {
	if err := json.Unmarshal([]byte(stack.Read(b.t, file)), into); err != nil {
		b.t.Fatalf("%s: %v", file, err)
	}
}

func median(costs []cost) cost {
	var walls, cpus []time.Duration
	for _, c := range costs {
		walls, cpus = append(walls, c.wall), append(cpus, c.cpu)
	}
	slices.Sort(walls)
	slices.Sort(cpus)
	return cost{walls[len(walls)/2], cpus[len(cpus)/2]}
}
