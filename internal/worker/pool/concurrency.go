package pool

import (
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/policy"
)

const concurrencyWithoutLimit = 4

// Concurrency returns limits.concurrency, or else how many renders fit in the container's memory.
func Concurrency(limits policy.Limits) int { return concurrency(limits, os.DirFS("/sys/fs/cgroup")) }

func concurrency(limits policy.Limits, cgroup fs.FS) int {
	if limits.Concurrency > 0 {
		return limits.Concurrency
	}
	// For no limit, cgroup v2 writes "max", and v1 a number near the largest.
	const unlimited = 1 << 60
	for _, name := range []string{"memory.max", "memory/memory.limit_in_bytes"} {
		text, _ := fs.ReadFile(cgroup, name)
		if bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && bytes < unlimited {
			return max(1, int(bytes/int64(limits.Memory)))
		}
	}
	return concurrencyWithoutLimit
}
