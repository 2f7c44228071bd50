package docgen

import (
	_ "embed" // for the page's introduction
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/render"
)

//go:embed settings.md
var introduction string

// SettingsPage is docs/settings.md.
func SettingsPage(renderer *render.Renderer) []byte {
	page := newPage("Settings", introduction)
	options := renderer.Options()
	page.WriteString("\n## For the whole Application\n\n| Parameter | In `env` | Type | Meaning |\n|---|---|---|---|\n")
	for _, option := range options {
		if option.Engines == nil {
			fmt.Fprintln(page, row(option))
		}
	}
	for _, engine := range renderer.Engines {
		info := engine.Info()
		fmt.Fprintf(page, "\n## %s\n\n%s\n\n| In a step | Parameter | In `env` | Type | Meaning |\n|---|---|---|---|---|\n", info.Name, cell(info.Doc))
		for _, setting := range info.Settings {
			option := options[slices.IndexFunc(options, func(o render.Option) bool { return o.Name == setting.Name && slices.Contains(o.Engines, info.Name) })]
			option.Setting = setting // a shared setting may be worded for its engine
			fmt.Fprintf(page, "| `%s` %s\n", setting.Name, row(option))
		}
	}
	return page.Bytes()
}

func row(option render.Option) string {
	variable := "any other name"
	if option.Variable != "" {
		variable = "`" + option.Variable + "`"
	}
	kind := [...]string{render.Text: "string", render.Bool: "boolean", render.List: "list", render.Map: "map", render.YAML: "YAML"}[option.Kind]
	meaning := cell(option.Doc)
	if len(option.Choices) > 0 {
		meaning += " One of `" + strings.Join(option.Choices, "`, `") + "`."
	}
	if option.Default != "" && option.Default != "false" {
		meaning += " Default: `" + option.Default + "`."
	}
	return fmt.Sprintf("| `%s` | %s | %s | %s |", option.Parameter, variable, kind, meaning)
}
