// Command diffbench times argocd-loom diff, and drydock if that is on PATH, and
// prints a table for docs/performance.md.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

const oldTag, newTag = "v1", "v2"

func main() {
	fleetNames := []string{"helm", "kustomize", "templates"}
	appCount := flag.Int("apps", 250, "Applications in each fleet; a second run has -scale times as many")
	scale := flag.Int("scale", 10, "factor for the second run of each fleet, which times argocd-loom alone; 1 skips it")
	runCount := flag.Int("runs", 5, "runs of each command, of which the median by CPU time counts")
	keepDirectory := flag.String("inputs", "", "keep the repositories in this new `directory`, for a profiler")
	only := flag.String("only", "", fmt.Sprintf("run one `fleet` of %q", fleetNames))
	checkout := flag.String("checkout", "", "time the uncommitted changes in this git `directory` in place of the fleets; further arguments go to argocd-loom diff")
	flag.Parse()
	stack.Main(func(t stack.TB) {
		if min(*appCount, *scale, *runCount) < 1 {
			t.Fatalf("-apps, -scale and -runs must be 1 or more")
		}
		if *only != "" && !slices.Contains(fleetNames, *only) {
			t.Fatalf("-only must be one of %q", fleetNames)
		}
		fmt.Printf("%d CPUs, median of %d runs\n\n", runtime.NumCPU(), *runCount)
		fmt.Println("| Input | Time | CPU time | Peak memory | drydock's CPU time | Ratio |\n|---|--:|--:|--:|--:|--:|")
		if *checkout != "" {
			benchmark{title: filepath.Base(*checkout), directory: *checkout, loomArgs: flag.Args(), withDrydock: true}.print(t, *runCount)
			return
		}
		parent := cmp.Or(*keepDirectory, stack.TempDir(t))
		for _, name := range fleetNames {
			if *only != "" && *only != name {
				continue
			}
			kind := newFleet(t, name)
			for _, size := range slices.Compact([]int{*appCount, *appCount * *scale}) {
				directory := filepath.Join(parent, fmt.Sprintf("%s-%d", name, size))
				kind.createRepository(t, directory, size)
				for _, changedCount := range []int{1, size} {
					stack.Write(t, directory, kind.directories(changedCount, newTag))
					benchmark{
						title:       fmt.Sprintf("%d %s, %d changed", size, kind.title, changedCount),
						directory:   directory,
						expected:    &changeCounts{changedCount, changedCount * kind.changedObjectCount},
						withDrydock: kind.isNative && size == *appCount,
					}.print(t, *runCount)
				}
			}
		}
	})
}
