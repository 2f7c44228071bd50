package helmfile

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

const (
	// exitNoRelease is helmfile's exit code when it has nothing to work on.
	exitNoRelease = 3
	// longestWhole is a little less than the end of stderr that Sources keeps.
	longestWhole = 4000
)

func (p *program) explain(exit *render.ExitError, selectors []string) error {
	at := fault.Position{File: p.files.entry}
	if exit.Code == exitNoRelease {
		environment := cmp.Or(p.step.Text(environmentSetting), p.env["HELMFILE_ENVIRONMENT"], "default")
		if len(selectors) == 0 {
			return &fault.Error{At: at, Fault: "there is no release in the environment " + environment, Fix: "set environment to one that the helmfile defines"}
		}
		return &fault.Error{At: cmp.Or(p.step.Where(selectorsSetting), at),
			Fault: fmt.Sprintf("no release matches %s in the environment %s", strings.Join(selectors, " or "), environment),
			Fix:   "correct the selector or the environment"}
	}
	if err := p.files.checkInside(); err != nil && strings.Contains(exit.Stderr, "../") {
		return err
	}
	p.hideValues()
	problem := fmt.Sprintf("helmfile failed with exit code %d", exit.Code)
	// Helmfile lists Helm's arguments, one to a line.
	if release := regexp.MustCompile(`\n +1: template .*\n +2: (\S+) `).FindStringSubmatch(exit.Stderr); release != nil {
		problem += " at the release " + release[1]
	}
	stderr := exit.Stderr
	if len(stderr) > longestWhole {
		_, stderr, _ = strings.Cut(stderr, "\n") // the first line may be cut inside a value
	}
	cause, fix := shorten(p.files.copy.Relative(stderr)), "correct what it reports"
	if regexp.MustCompile(`does not exist|not found|no such file|no matches for path`).MatchString(cause) {
		fix += "; if the repository has the file, list it in include"
	}
	return &fault.Error{At: at, Fault: strings.TrimSuffix(problem+":\n"+cause, ":\n"), Fix: fix}
}

// hideValues marks what the value files hold, since a chart can print any of it.
func (p *program) hideValues() {
	for _, d := range p.files.documents {
		// As in the helm step, a chart's defaults are no secret.
		isDefaults := path.Base(d.name) == "values.yaml" && p.files.isChart(d.dir) && !slices.Contains(p.files.homes, d.dir)
		if isDefaults || d.isChartOrKustomization() {
			continue
		}
		parsed, _ := yamlval.Decode(d.text, p.step.Sources.Limits()) // a template need not be YAML
		for _, document := range parsed {
			if d.isState() {
				hideInlineValues(p.step, document.Value)
			} else if yamlval.IsData(document.Value) {
				p.step.Hide(document.Value)
			}
		}
	}
}

func hideInlineValues(step *render.Step, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			hideInlineValues(step, item)
		}
	case map[string]any:
		for _, entry := range yamlval.Get[[]any](value, "values") {
			if _, isFile := entry.(string); !isFile {
				step.Hide(entry)
			}
		}
		step.Hide(value["value"]) // of an entry of set
		step.Hide(value["password"])
		for _, field := range value {
			hideInlineValues(step, field)
		}
	}
}

// shorten keeps the cause. It drops Helm's command line and its repeated
// output, quoted source and notes.
func shorten(stderr string) string {
	stderr, _, _ = strings.Cut(stderr, "\nCOMBINED OUTPUT:")
	if before, after, ok := strings.Cut(stderr, "\nPATH:"); ok {
		_, after, _ = strings.Cut(after, "\nSTDERR:")
		stderr = before + after
	} else if _, after, ok := strings.Cut(stderr, "\nSTDERR:"); ok {
		stderr = after
	}
	for _, noise := range []string{`\s*COMMAND:\n.*\s*OUTPUT:`, `/\S*/chartify\d+/`, `: map\[.*`, "(!!\\w+) `[^`]*`"} {
		stderr = regexp.MustCompile(noise).ReplaceAllString(stderr, "$1")
	}
	isDropped := regexp.MustCompile(`^(>?\s*\d+( \||:)( |$)|\^$|skipping missing |Use --debug )`)
	var kept []string
	for line := range strings.Lines(stderr) {
		if line = strings.TrimSpace(line); line != "" && !isDropped.MatchString(line) {
			kept = append(kept, "    "+line)
		}
	}
	return strings.Join(kept, "\n")
}
