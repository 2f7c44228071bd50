package pool

import (
	"testing"
	"testing/fstest"

	"github.com/argocd-loom/argocd-loom/internal/policy"
)

func TestConcurrency(t *testing.T) {
	for name, c := range map[string]struct {
		set        int
		file, text string
		want       int
	}{
		"set":               {7, "memory.max", "1073741824\n", 7},
		"cgroup v2":         {0, "memory.max", "2684354560\n", 2},
		"cgroup v1":         {0, "memory/memory.limit_in_bytes", "6442450944\n", 6},
		"a small container": {0, "memory.max", "268435456\n", 1},
		"no limit in v2":    {0, "memory.max", "max\n", 4},
		"no limit in v1":    {0, "memory/memory.limit_in_bytes", "9223372036854771712\n", 4},
		"no container":      {0, "other", "", 4},
	} {
		limits := policy.Limits{Memory: 1 << 30, Concurrency: c.set}
		if got := concurrency(limits, fstest.MapFS{c.file: {Data: []byte(c.text)}}); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
