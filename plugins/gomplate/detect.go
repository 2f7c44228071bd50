package gomplate

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// Signs implements render.Detector.
func (engine) Signs() render.Signs {
	return render.Signs{Rank: 120, Find: find, Claim: claim, Missed: missed}
}

func find(folder render.Folder) string {
	for name, text := range folder.Texts() {
		if strings.Contains(text, "{{") {
			return name + " holds {{"
		}
	}
	// Other delimiters leave no {{ to find.
	_, hasDelimiters := folder.Given("gomplate-left-delim")
	_, namesConfig := folder.Given("gomplate-config")
	if _, err := folder.Stat(configFile); err == nil || hasDelimiters || namesConfig {
		return "gomplate is configured"
	}
	return ""
}

func claim(folder render.Folder, _ string) string {
	if _, err := folder.Stat(configFile); err == nil {
		return "found " + configFile
	}
	for name, text := range folder.Texts() {
		if isOnlyTemplate(text) {
			return name + " is a template, not YAML"
		}
		for _, action := range findActions(text) {
			if reason := explainClaim(action, folder.Request); reason != "" {
				return name + " " + reason
			}
		}
	}
	return ""
}

// explainClaim says why action, in a valid manifest, is meant for this engine, or
// returns "". Dex and Helm read .Env and .Values in the strings of plain
// manifests too, so a name counts only if Argo CD or the Application sets it.
func explainClaim(action string, request *render.Request) string {
	if callsSecret(action) {
		return "calls loom.Secret"
	}
	for _, name := range findNames(action, ".Values.", `.Values "`, ".Env.", `.Env "`, `etenv "`) {
		_, isSet := request.Env[name]
		if isSet || slices.ContainsFunc(request.Parameters, func(parameter render.Parameter) bool { return parameter.Name == name }) {
			return "reads the value " + name
		}
	}
	if len(findNames(action, ".Env.ARGOCD_", `.Env "ARGOCD_`, `etenv "ARGOCD_`)) > 0 {
		return "reads a variable of Argo CD"
	}
	return ""
}

func callsSecret(action string) bool { return len(findNames(action, "loom.Secret")) > 0 }

// findActions yields the line number and the text of each {{ … }} in text.
func findActions(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		line := 1
		for {
			before, rest, isOpened := strings.Cut(text, "{{")
			action, after, isClosed := strings.Cut(rest, "}}")
			if line += strings.Count(before, "\n"); !isOpened || !isClosed || !yield(line, action) {
				return
			}
			line, text = line+strings.Count(action, "\n"), after
		}
	}
}

// findNames returns the name after each of prefixes in action, without envPrefix.
func findNames(action string, prefixes ...string) (names []string) {
	action = strings.ReplaceAll(action, `\"`, `"`) // inside a double-quoted YAML string
	for _, prefix := range prefixes {
		for _, rest := range strings.Split(action, prefix)[1:] {
			if end := strings.IndexAny(rest, "\". |)\n"); end >= 0 {
				rest = rest[:end]
			}
			names = append(names, strings.TrimPrefix(rest, envPrefix))
		}
	}
	return names
}

// isOnlyTemplate is true of a file that would fail a directory app. Alert rules
// hold {{ in valid YAML, and Argo CD skips bad YAML that is unlike an object.
func isOnlyTemplate(text string) bool {
	for _, part := range []string{"{{", "apiVersion:", "kind:", "metadata:"} {
		if !strings.Contains(text, part) {
			return false
		}
	}
	_, err := yamlval.Decode(text, yamlval.DefaultLimits)
	return err != nil
}

// missed finds templates among the files that another engine read.
func missed(folder render.Folder) error {
	// With a template setting, the author has said which files are templates.
	if _, isTemplated := folder.Given(folder.Engine + "-template"); isTemplated || folder.Engine == "gomplate" {
		return nil
	}
	if err := missedDelimiters(folder); err != nil {
		return err
	}
	return checkMissedActions(folder)
}

// checkMissedActions needs no config: a {{ could be an alert's, but not one that
// calls loom.Secret, or asks for the Application's env in a kustomization.
func checkMissedActions(folder render.Folder) error {
	for name, text := range folder.Texts() {
		for line, action := range findActions(text) {
			requested := ""
			if callsSecret(action) {
				requested = "loom.Secret"
			}
			for _, variable := range findNames(action, ".Env.", `etenv "`) { // getenv, or env.Getenv
				if folder.Engine == "kustomize" && folder.Request.Env[variable] != "" {
					requested = "env " + variable
				}
			}
			if requested != "" {
				return &fault.Error{At: fault.Position{File: name, Line: line},
					Fault: "this asks gomplate for " + requested + ", but the folder was detected as " + folder.Engine,
					Fix: "add a loom.yaml: {version: 1, steps: " + formatTemplatingSteps(folder.Engine) + "}" +
						"\n    or, if it is only text, set LOOM_ENGINE=" + folder.Engine}
			}
		}
	}
	return nil
}

// missedDelimiters finds the actions that a .gomplate.yaml describes.
func missedDelimiters(folder render.Folder) error {
	config, left, right, err := configuredDelimiters(folder.Files)
	isAbove := path.Dir(config) != "."
	// A broken file, or one further up that leaves {{ as it is, says nothing about this folder.
	if err != nil || config == "" || isAbove && left == "{{" {
		return nil //nolint:nilerr // see above
	}
	for name, text := range folder.Texts() {
		isCharts := slices.ContainsFunc(strings.Split(name, "/"), func(dir string) bool { return dir == "templates" || dir == "charts" })
		if name == config || left == "{{" && isCharts {
			continue
		}
		line := firstAction(text, left, right)
		if line == 0 {
			continue
		}
		fix := "set LOOM_GOMPLATE_CONFIG=" + config
		if folder.Engine != "yaml" {
			fix = templatingFix(folder.Engine, config)
		}
		return &fault.Error{At: fault.Position{File: name, Line: line},
			Fault: fmt.Sprintf("this has the delimiters of %s, but the folder was detected as %s, which would leave them in", config, folder.Engine),
			Fix:   fix + "\n    or, if they are only text, set LOOM_ENGINE=" + folder.Engine}
	}
	return nil
}

func templatingFix(engine, config string) string {
	return fmt.Sprintf("add a loom.yaml: {version: 1, gomplate-config: %q, steps: %s}", config, formatTemplatingSteps(engine))
}

// formatTemplatingSteps returns the steps that run engine and template its inputs and objects.
func formatTemplatingSteps(engine string) string {
	first := engine + ": {}"
	switch engine {
	case "kustomize":
		first = "kustomize: {template: gomplate}"
	case "helm":
		first = "helm: {template: gomplate, values: [values.yaml]}"
	}
	return "[" + first + ", gomplate: {template-objects: true}]"
}

// firstAction returns the first line on which the delimiters hold something
// that a template could, or 0. A shell's [[ -f x ]] is no such thing.
func firstAction(text, left, right string) (line int) {
	for row := range strings.Lines(text) {
		line++
		for {
			_, rest, opened := strings.Cut(row, left)
			inside, after, closed := strings.Cut(rest, right)
			if !opened || !closed {
				break
			}
			if isAction(inside) {
				return line
			}
			row = after
		}
	}
	return 0
}

func isAction(inside string) bool {
	words := strings.Fields(strings.Trim(inside, "-"))
	// In `cat <<EOF >> file`, EOF is no function.
	if len(words) == 0 || strings.Trim(words[0], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" {
		return false
	}
	// These parse only along with the rest of their template.
	if slices.Contains([]string{"if", "else", "end", "range", "with", "define", "block"}, words[0]) || strings.HasPrefix(words[0], "$") && len(words) == 1 {
		return true
	}
	tree := parse.New("")
	tree.Mode = parse.SkipFuncCheck
	_, err := tree.Parse("{{"+inside+"}}", "", "", map[string]*parse.Tree{})
	if err != nil || len(tree.Root.Nodes) == 0 {
		return false
	}
	// Nested lists in JSON, such as [["a"]] and [[1]], parse too.
	return !strings.ContainsAny(words[0][:1], `"0123456789`) || strings.Contains(inside, "|")
}
