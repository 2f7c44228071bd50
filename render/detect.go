package render

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/vars"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// detection is an engine that nobody named, and how it was found.
type detection struct {
	candidate
	why string
	// byContent says that no setting or marker vouches for the folder.
	byContent bool
}

// detect finds the one engine that a folder is meant for. It fails if the
// folder has the marks of several, or of a tool that is no engine.
func (r *run) detect() (detection, error) {
	candidates := r.renderer.candidates()
	if _, chosen := r.config.settings[FilesSetting().Name]; !chosen {
		entries, err := r.sources.ReadDir(".")
		if err != nil {
			return detection{}, err
		}
		switch marks := marksIn(entries, slices.Concat(otherTools(), candidates)); {
		case len(marks) == 0:
		case marks[0].Rank == otherToolRank:
			return detection{}, otherToolError(marks[0])
		case len(marks) > 1:
			return detection{}, rivalMarksError(r.folder(r.sources, nil), marks)
		default:
			return detection{candidate: marks[0].candidate, why: "found " + marks[0].file}, r.checkAlone(marks[0])
		}
	}
	folder, err := r.topLevel(Selection{AnyExtension: true})
	if err != nil {
		return detection{}, err
	}
	return detectByContent(folder, candidates)
}

func detectByContent(folder Folder, candidates []candidate) (detection, error) {
	for _, c := range candidates {
		if c.Find == nil {
			continue
		}
		if why := c.Find(folder); why != "" {
			return detection{candidate: c, why: why, byContent: true}, nil
		}
	}
	return detection{}, &Error{Fault: "no engine recognises this folder", Fix: "name one with LOOM_ENGINE"}
}

// checkAlone refuses manifests beside the marker of an engine that would leave them out.
func (r *run) checkAlone(m mark) error {
	if !m.Alone {
		return nil
	}
	folder, err := r.topLevel(Selection{})
	if err != nil {
		return err
	}
	var manifests []string
	for name, text := range folder.Texts() {
		if name != m.file && mayHoldObject(text) && !isTankaSpec(text) {
			manifests = append(manifests, name)
		}
	}
	if len(manifests) == 0 {
		return nil
	}
	folder.names = manifests
	other, err := detectByContent(folder, r.renderer.candidates())
	if err != nil {
		return err
	}
	step := fmt.Sprintf("%s: {files: [%s]}", other.name, flowList(manifests...))
	return &Error{At: Position{File: m.file}, Fault: fmt.Sprintf("this file is for the engine %s, which would leave out %s", m.name, manifests[0]),
		Fix: chooseFix + loomYAML("both", m.step(), step) + loomYAML("only "+m.file, m.step()) + loomYAML("only the manifests", step)}
}

// mayHoldObject is also true of a template, which need not be valid YAML.
func mayHoldObject(text string) bool {
	if !strings.Contains(text, "apiVersion") {
		return false
	}
	lines := "\n" + text
	return strings.Contains(lines, "\napiVersion:") && strings.Contains(lines, "\nkind:") || yamlval.HoldsObject(text)
}

func rivalMarksError(folder Folder, marks []mark) error {
	var files, steps []string
	alone := ""
	for _, m := range marks {
		step := m.step()
		if m.After != nil {
			step = m.name + ": " + m.After(folder, m.file)
		}
		files, steps = append(files, m.file), append(steps, step)
		alone += loomYAML("only "+m.file, m.step())
	}
	return &Error{At: Position{File: files[0]}, Fault: "this file and " + strings.Join(files[1:], " and ") + " are for different engines",
		Fix: chooseFix + loomYAML("one after the other", steps...) + alone}
}

const chooseFix = "add a loom.yaml that says what to run"

// loomYAML returns a line of a message with a whole loom.yaml on it.
func loomYAML(meaning string, steps ...string) string {
	return fmt.Sprintf("\n    %s: {version: 1, steps: [%s]}", meaning, strings.Join(steps, ", "))
}

// flowList spells file names for a message's YAML.
func flowList(names ...string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%q", vars.Escape(name))
	}
	return strings.Join(quoted, ", ")
}

func (r *run) folder(files Files, names []string) Folder {
	return Folder{Files: files, Request: r.request, names: names, settings: r.config.settings}
}

// topLevel reads the files whose contents can choose an engine.
func (r *run) topLevel(selection Selection) (Folder, error) {
	step, err := r.newStep(plannedStep{engine: detector{}})
	if err != nil {
		return Folder{}, err
	}
	// What detection skips is not yet skipped.
	defer func(explained []string) { r.result.Explanation = explained }(r.result.Explanation)
	files, err := step.Files(selection)
	var names []string
	for _, file := range files {
		mayBeOpaque := !hasTemplateExtension(file.Name)
		if mayBeOpaque && r.isTooLargeToDetect(file.Name) {
			continue
		}
		data, err := r.sources.ReadFile(file.Name)
		if mayBeOpaque && errors.Is(err, fs.ErrNotExist) {
			continue // a symlink without a target, which an engine that reads it reports
		} else if err != nil {
			return Folder{}, err
		}
		// Any archive or image holds {{ by chance.
		if isBinary := mayBeOpaque && slices.Contains(data, 0); !isBinary {
			names = append(names, file.Name)
		}
	}
	return r.folder(r.sources, names), err
}

// hasTemplateExtension reports whether any extension of name is a manifest's or a template's.
func hasTemplateExtension(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(path.Base(name)), ".")[1:], func(extension string) bool {
		return slices.Contains([]string{"yaml", "yml", "json", "tmpl", "tpl", "gotmpl", "template"}, extension)
	})
}

// isTooLargeToDetect keeps a backup or a dump, which only gomplate would read, from using up limits.input.
func (r *run) isTooLargeToDetect(name string) bool {
	const maxSize = 4 << 20
	info, err := r.sources.Stat(name)
	return err == nil && info.Size() > min(maxSize, r.sources.Limits().Input)
}

// detector stands in for the engine while files are selected for detection.
type detector struct{ Engine }

func (detector) Info() Info { return Info{Settings: []Setting{FilesSetting(), ExcludeSetting()}} }
