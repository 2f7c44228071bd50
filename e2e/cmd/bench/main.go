// Command bench times argocd-loom beside the tools that it replaces, and
// prints the tables of docs/performance.md.
package main

import (
	"cmp"
	"flag"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

func main() {
	if plugin := os.Getenv(floorVariable); plugin != "" {
		log.Fatal(serveFloor(plugin))
	}
	only := flag.String("only", "", "run one `part`: openshift, gomplate, gomplate-ds, ytt, helm-ytt, supervisor, annotated or unannotated")
	sizes := flag.String("objects", "10,1000,10000", "the `numbers` of objects to render")
	runs := flag.Int("runs", 100, "the most runs of each side")
	apps := flag.Int("apps", 100, "Applications in the repo-server's repository")
	files := flag.Int("files", 5000, "files in that repository")
	inputs := flag.String("inputs", "", "keep the inputs in this `folder`, for a profiler")
	flag.Parse()
	stack.Main(func(t stack.TB) {
		var counts []int
		for size := range strings.SplitSeq(*sizes, ",") {
			count, err := strconv.Atoi(size)
			if err != nil {
				t.Fatalf("-objects: %v", err)
			}
			counts = append(counts, count)
		}
		var chosen []workload
		for _, w := range workloads {
			if *only == "" || *only == w.name {
				chosen = append(chosen, w)
			}
		}
		if len(chosen) > 0 {
			compareProcesses(t, cmp.Or(*inputs, stack.TempDir(t)), chosen, counts, *runs)
		} else if !slices.Contains([]string{"supervisor", "annotated", "unannotated"}, *only) {
			t.Fatalf("-only: there is no part %s", *only)
		}
		if *only == "" || *only == "supervisor" {
			compareUnsupervised(t, *runs)
		}
		if *only == "" || *only == "annotated" {
			compareServers(t, *apps, *files, true, min(*runs, 3))
		}
		if *only == "" || *only == "unannotated" {
			compareServers(t, *apps, *files, false, 1) // a run takes minutes
		}
	})
}
