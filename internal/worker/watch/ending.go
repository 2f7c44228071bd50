package watch

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// Ending says why a worker did not finish. It stands in for fault.Error, which
// this package cannot import.
type Ending struct {
	Fault, Fix string
	// IsLimit is false for a crash, a kill or an interrupt.
	IsLimit bool
	// Label is the worker's own word for its job.
	Label string
}

// PastTime is the ending of a render that took too long.
func PastTime(limit time.Duration) Ending {
	return Ending{IsLimit: true, Fault: "the render passed the time limit of " + limit.String(),
		Fix: "look for a loop that does not end, or ask the operator to raise limits.time in the policy"}
}

func pastMemory(limit string) Ending {
	return Ending{IsLimit: true, Fault: "the render passed the memory limit of " + limit,
		Fix: "look for a value that grows without end, or ask the operator to raise limits.memory in the policy"}
}

var pastCallDepth = Ending{IsLimit: true, Fault: "the render passed the limit on the depth of calls",
	Fix: "look for a template, function or load that calls itself without end"}

// report tells a person on stderr, or a pool in a last line on stdout. It returns the exit code.
func report(e Ending) int {
	if os.Args[1] == PoolCommand {
		// The line must not start as JSON does, or the pool would take it for an answer.
		fields := []string{"limit=" + strconv.FormatBool(e.IsLimit), strconv.Quote(e.Fault), strconv.Quote(e.Fix), strconv.Quote(e.Label)}
		_, _ = os.Stdout.WriteString("\n" + strings.Join(fields, "\t") + "\n")
		return 1
	}
	message := "argocd-loom: " + e.Fault + "\n"
	if e.Fix != "" {
		message += "  fix: " + e.Fix + "\n"
	}
	_, _ = os.Stderr.WriteString(message)
	return 1
}

// ParseEnding reads the last line of what a pool's worker printed.
func ParseEnding(stdout string) (e Ending, ok bool) {
	stdout = strings.TrimSuffix(stdout, "\n")
	fields := strings.Split(stdout[strings.LastIndexByte(stdout, '\n')+1:], "\t")
	if len(fields) != 4 {
		return e, false
	}
	e.IsLimit = fields[0] == "limit=true"
	e.Fault, _ = strconv.Unquote(fields[1])
	e.Fix, _ = strconv.Unquote(fields[2])
	e.Label, _ = strconv.Unquote(fields[3])
	return e, e.Fault != ""
}
