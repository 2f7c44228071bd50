package render

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// usage is what a traced render records besides its lines. Its methods do nothing on nil.
type usage struct {
	trace *explain.Trace
	// step is the current one, as in "step 2 (helm)".
	step string
	// sections is how many the trace had shown when the step began.
	sections int
	// variables holds the first step that looked up each.
	variables map[string]string
	// files holds those that were read, or named as skipped.
	files map[string]bool
}

func (r *run) startTrace(trace *explain.Trace) {
	if trace == nil {
		return
	}
	r.usage = &usage{trace: trace, step: "a setting", variables: map[string]string{}, files: map[string]bool{}}
	merged := map[string]any{}
	for name, value := range r.byName {
		merged[name] = value.Data
	}
	trace.ShowValues("the Application's values", string(yamlval.Encode(merged)))
}

func (u *usage) forgetFiles() {
	if u != nil {
		clear(u.files)
	}
}

func (u *usage) startStep(title string) {
	if u != nil {
		u.step, u.sections = title, len(u.trace.Shown())
	}
}

func (u *usage) endStep(succeeded bool) {
	switch {
	case u == nil, slices.ContainsFunc(u.trace.Shown()[u.sections:], func(s explain.Section) bool { return s.IsText }):
	case succeeded:
		u.trace.ShowText(u.step+" has no such text: it works on parsed objects", "")
	default:
		u.trace.ShowText(u.step+" gave no text before it failed", "")
	}
}

func (u *usage) noteVariable(name string) {
	if u != nil && u.variables[name] == "" {
		u.variables[name] = u.step
	}
}

// explain adds a line, after those that the engine has noted.
func (r *run) explain(format string, args ...any) {
	r.takeNotes()
	r.result.Explanation = append(r.result.Explanation, fmt.Sprintf(format, args...))
}

func (r *run) takeNotes() {
	if r.usage != nil {
		r.result.Explanation = append(r.result.Explanation, r.usage.trace.TakeLines()...)
	}
}

// finishExplanation adds what is known only at the end, and gives the trace all the lines.
func (r *run) finishExplanation(succeeded bool) {
	if r.usage == nil || !r.usage.trace.WantsLines() {
		var lines []string
		for _, name := range sortedKeys(r.byName) {
			lines = append(lines, fmt.Sprintf("value %s: from %s", name, r.byName[name].At))
		}
		r.result.Explanation = slices.Insert(r.result.Explanation, r.valuesLine, lines...)
		return
	}
	r.takeNotes()
	if succeeded {
		maps.Copy(r.usage.files, r.usage.trace.Skipped())
		r.explainUnread(".", r.foldersWithFiles())
	}
	r.result.Explanation = slices.Insert(r.result.Explanation, r.valuesLine, r.explainValues(succeeded)...)
	var decrypted fault.Redactor
	decrypted.Hide(r.sources.opener.Secrets())
	for name := range r.usage.files {
		decrypted.Spare(name)
	}
	for i, line := range r.result.Explanation {
		r.result.Explanation[i] = decrypted.Text(r.redactURLs(line))
		r.usage.trace.Note("%s", r.result.Explanation[i])
	}
}

// redactURLs leaves the rest of a line alone, since a value such as "image"
// would hide the key of that name.
func (r *run) redactURLs(line string) string {
	words := strings.Split(line, " ")
	for i, word := range words {
		if strings.Contains(word, "://") {
			words[i] = r.redactor.Text(word)
		}
	}
	return strings.Join(words, " ")
}

func (r *run) foldersWithFiles() map[string]bool {
	folders := map[string]bool{}
	for name := range r.usage.files {
		for dir := path.Dir(strings.TrimSuffix(name, "/")); dir != "." && !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	return folders
}

// explainUnread names what no engine read or spoke of, such as a file that a
// kustomization does not list.
func (r *run) explainUnread(dir string, foldersWithFiles map[string]bool) {
	entries, _ := r.sources.ReadDir(dir) // the render did not need it, so neither does its explanation
	for _, entry := range entries {
		name := path.Join(dir, entry.Name)
		if entry.IsDir && foldersWithFiles[name] {
			r.explainUnread(name, foldersWithFiles)
			continue
		}
		if entry.IsDir {
			name += "/"
		}
		isSetting := name == configFile || strings.HasPrefix(name, ".argocd-source") || slices.Contains(r.paramFiles, name)
		if !isSetting && !r.usage.files[name] {
			r.explain("skipped %s: no step read it", name)
		}
	}
}
