package watch

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
)

func TestDescendantsFindsWhatStartedAfterAScan(t *testing.T) {
	AdoptOrphans()
	t.Cleanup(EndChildren)
	if found := descendants(); len(found) > 0 {
		t.Fatalf("found %v before anything was started", found)
	}
	if len(elders) == 0 {
		t.Fatal("not even go test is older than this process")
	}

	shell := exec.CommandContext(t.Context(), "sh", "-c", `(setsid sleep 600 & echo $!); sleep 600 & echo $!; wait`)
	pids, err := shell.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}
	var orphan, grandchild int
	if _, err := fmt.Fscan(pids, &orphan, &grandchild); err != nil {
		t.Fatal(err)
	}
	// As if the grandchild had the ID of an elder that has ended.
	if elders[grandchild], err = os.Lstat("/proc/1"); err != nil {
		t.Fatal(err)
	}
	want := slices.Sorted(slices.Values([]int{shell.Process.Pid, orphan, grandchild}))
	for range 2 {
		if got := slices.Sorted(slices.Values(descendants())); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
