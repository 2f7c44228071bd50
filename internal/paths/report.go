package paths

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Report is the advice for many Applications.
type Report struct {
	Version      int      `json:"version"`
	Applications []Advice `json:"applications"`
	// NotRendered lists the Applications and ApplicationSets that could not be checked.
	NotRendered []NotRendered `json:"notRendered,omitempty"`
}

// NotRendered is an Application or ApplicationSet whose inputs are unknown.
type NotRendered struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
	// Unsupported says that only Argo CD can render it, or that it needs a grant.
	Unsupported bool `json:"unsupported"`
}

// WriteJSON writes the whole report.
func (r Report) WriteJSON(to io.Writer) error {
	encoder := json.NewEncoder(to)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// WriteTable writes a line for each Application.
func (r Report) WriteTable(to io.Writer) error {
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "APPLICATION\tFILES SENT\tANNOTATION")
	for _, advice := range r.Applications {
		fmt.Fprintf(table, "%s\t%s\t%s\n", fault.PrintableLine(advice.Name), advice.share(), cmp.Or(fault.PrintableLine(advice.Annotation), "-"))
	}
	return table.Flush()
}

func (a Advice) share() string {
	var sent, all int
	for _, share := range a.Sent {
		sent, all = sent+share.Files, all+share.Repository.Files
	}
	if all == 0 {
		return "-"
	}
	return fmt.Sprintf("%d of %d (%.3g%%)", sent, all, 100*float64(sent)/float64(all))
}

// Faults returns a message for each slip, and for each Application whose annotation misses something else.
func (r Report) Faults() []string {
	faults := r.slips()
	for _, advice := range r.Applications {
		var lines []string
		for _, name := range advice.stillMissed {
			lines = append(lines, "Argo CD would miss a change to "+fault.PrintableLine(name))
		}
		if len(advice.stillMissed) == 0 { // which would be the cause of these too
			for _, folder := range advice.stillUnsent {
				lines = append(lines, "the sidecar needs all of "+fault.PrintableLine(folder)+", for a path with .. or a symlink")
			}
		}
		if len(lines) > 0 {
			faults = append(faults, fmt.Sprintf("Application %s (%s): its annotation is incomplete\n  %s\n  fix: %s: %q",
				fault.PrintableLine(advice.Name), fault.PrintableLine(advice.File), strings.Join(lines, "\n  "), argocd.GeneratePathsAnnotation, advice.Annotation))
		}
	}
	return faults
}

// slips has one line for a slip that an ApplicationSet gives to all its Applications.
func (r Report) slips() (lines []string) {
	type place struct{ owner, cause string }
	seen := map[place]bool{}
	for _, advice := range r.Applications {
		owner, whose := "Application "+advice.Name, "its annotation"
		if advice.set != nil {
			owner, whose = "ApplicationSet "+advice.set.Name, "the annotation of "+advice.Name
		}
		owner += " (" + advice.File + ")"
		for _, s := range advice.slips {
			if !seen[place{owner, s.cause}] {
				lines = append(lines, fault.PrintableLine(fmt.Sprintf("%s: %q in %s %s; write %q", owner, s.written, whose, s.cause, s.meant)))
			}
		}
		for _, s := range advice.slips {
			seen[place{owner, s.cause}] = true
		}
	}
	return lines
}
