package docgen

import (
	"bytes"
	"fmt"
	"strings"
)

// generated starts each page that this package writes.
const generated = "<!-- Generated from the code. To update it: UPDATE=1 go test ./cmd/argocd-loom -run Reference -->"

func newPage(title, introduction string) *bytes.Buffer {
	return bytes.NewBufferString(fmt.Sprintf("%s\n\n# %s\n\n%s\n", generated, title, strings.TrimSpace(introduction)))
}

func writeTableHead(page *bytes.Buffer, columns ...string) {
	page.WriteString("\n")
	writeRow(page, columns...)
	page.WriteString(strings.Repeat("|---", len(columns)) + "|\n")
}

func writeRow(page *bytes.Buffer, cells ...string) {
	fmt.Fprintf(page, "| %s |\n", strings.Join(cells, " | "))
}

// cell escapes plain text, so that Markdown shows it as it is.
func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "$", `\$`, "_]", `\_]`).Replace(text)
}

func code(text string) string { return "`" + strings.ReplaceAll(text, "|", `\|`) + "`" }
