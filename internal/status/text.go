package status

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// Summary is the Application's state in one line.
func (a Application) Summary() string {
	reason, _, _ := strings.Cut(a.Reason, "\n")
	return withoutControls(strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", a.id(), a.State, reason), ": "))
}

// Text describes the Application for a person. Of the objects that are not
// workloads, it lists those that need a look.
func (a Application) Text() string {
	var text strings.Builder
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&text, "  %-11s%s\n", name+":", strings.ReplaceAll(value, "\n", "\n             "))
		}
	}
	fmt.Fprintf(&text, "%s: %s\n", a.id(), a.State)
	field("Parent", a.Parent)
	field("Project", a.Project)
	field("Sync", a.Sync)
	field("Health", a.Health)
	field("Revision", strings.Join(a.Revisions, ", "))
	if h := a.Hydration; h != nil {
		about := strings.TrimSuffix(h.Phase+", "+shorten(h.DryRevision), ", ")
		field("Hydration", strings.TrimSuffix(about+": "+h.Message, ": "))
	}
	if op := a.Operation; op != nil {
		when := cmp.Or(op.FinishedAt, op.StartedAt).UTC().Format(time.RFC3339)
		field("Last sync", strings.TrimSuffix(fmt.Sprintf("%s, %s, %s: %s", op.Phase, shorten(op.Revisions...), when, op.Message), ": "))
	}
	for _, condition := range a.Conditions {
		field("Condition", condition.Type+"\n"+condition.Message)
	}

	var rows []string
	for _, workload := range a.Workloads {
		rows = append(rows, workload.row(workload.Images))
	}
	for _, resource := range a.Resources {
		if resource.Sync == "OutOfSync" || resource.Health != "" && resource.Health != "Healthy" {
			rows = append(rows, resource.row(nil))
		}
	}
	if len(rows) > 0 {
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		fmt.Fprintf(table, "\n  KIND\tNAMESPACE\tNAME\tSYNC\tHEALTH\tIMAGES\tMESSAGE\n%s", strings.Join(rows, ""))
		_ = table.Flush() // a strings.Builder takes everything
	}
	return withoutControls(text.String())
}

func (r Resource) row(images []string) string {
	cells := []string{r.Kind, r.Namespace, r.Name, r.Sync, r.Health, strings.Join(images, ","), r.Message}
	for i, cell := range cells {
		cells[i] = cmp.Or(strings.Join(strings.Fields(cell), " "), "-")
	}
	return "  " + strings.Join(cells, "\t") + "\n"
}

// withoutControls keeps a repository's text from steering the terminal. It
// drops what errors escape, since Argo CD's messages often hold stray CRs.
func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
