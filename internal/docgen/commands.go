package docgen

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// CommandsPage is docs/reference/commands.md.
func CommandsPage(root *cobra.Command) []byte {
	page := newPage("Commands and flags", "`argocd-loom COMMAND --help` prints the same. See also the [exit codes](exit-codes.md).")
	writeTableHead(page, "Command", "What it does")
	for _, cmd := range commandsUnder(root) {
		writeRow(page, fmt.Sprintf("[`%s`](#%s)", nameOf(cmd), strings.ReplaceAll(nameOf(cmd), " ", "-")), cell(cmd.Short))
	}
	for _, cmd := range commandsUnder(root) {
		description, _ := splitHelp(cmd)
		fmt.Fprintf(page, "\n## %s\n\n```text\n%s\n```\n", nameOf(cmd), cmd.UseLine())
		for paragraph := range strings.SplitSeq(cmp.Or(description, cmd.Short+"."), "\n\n") {
			if strings.Contains("\n"+paragraph, "\n  ") { // laid out by hand
				fmt.Fprintf(page, "\n```text\n%s\n```\n", paragraph)
			} else {
				fmt.Fprintf(page, "\n%s\n", cell(paragraph))
			}
		}
		if cmd.HasExample() {
			fmt.Fprintf(page, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
		}
		if cmd.HasAvailableFlags() {
			writeFlags(page, cmd.Flags())
		}
	}
	return page.Bytes()
}

func writeFlags(page *bytes.Buffer, flags *pflag.FlagSet) {
	writeTableHead(page, "Flag", "Meaning")
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		argument, usage := pflag.UnquoteUsage(flag)
		name := code("--" + flag.Name + " " + argument)
		if flag.Value.Type() == "bool" {
			name = code("--" + flag.Name)
		}
		if flag.Shorthand != "" {
			name += ", " + code("-"+flag.Shorthand)
		}
		if !slices.Contains([]string{"", "false", "[]", "0"}, flag.DefValue) {
			usage += " (default: " + code(flag.DefValue) + ")"
		}
		writeRow(page, name, cell(usage))
	})
}

// ExitCodesPage is docs/reference/exit-codes.md.
func ExitCodesPage(root *cobra.Command) []byte {
	page := newPage("Exit codes", "These hold for every command that has no section below.")
	for _, cmd := range append([]*cobra.Command{root}, commandsUnder(root)...) {
		_, codes := splitHelp(cmd)
		if codes == "" {
			continue
		}
		if cmd != root {
			fmt.Fprintf(page, "\n## %s\n", nameOf(cmd))
		}
		writeTableHead(page, "Code", "Meaning")
		for _, entry := range exitCode.FindAllStringSubmatch(codes, -1) {
			writeRow(page, entry[1], cell(strings.Join(strings.Fields(entry[2]), " ")))
		}
	}
	return page.Bytes()
}

var (
	exitCodesHeading = regexp.MustCompile(`\n\nExit codes.*:\n`)
	exitCode         = regexp.MustCompile(`(?m)^  (\d+)  (.+(?:\n   .+)*)`)
)

// splitHelp parts a command's long help from the list of exit codes that may end it.
func splitHelp(cmd *cobra.Command) (description, codes string) {
	parts := append(exitCodesHeading.Split(cmd.Long, 2), "")
	return parts[0], parts[1]
}

// commandsUnder leaves out hidden commands, and those that only hold others.
func commandsUnder(parent *cobra.Command) (commands []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.HasSubCommands() {
			commands = append(commands, commandsUnder(cmd)...)
		} else if cmd.IsAvailableCommand() {
			commands = append(commands, cmd)
		}
	}
	return commands
}

func nameOf(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
}
