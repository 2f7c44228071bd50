package ytt

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"carvel.dev/ytt/pkg/files"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// mayReadData reports whether a file could call data.read.
func mayReadData(in *input) bool {
	return in.Name != "" && strings.Contains(in.text, "@ytt:data") && strings.Contains(in.text, ".read")
}

// withholdPossibleData marks each untemplated YAML file without a Kubernetes
// object as --file-mark type=data would, and returns those files. Whether
// data.read uses one is known only after the templates have run.
func (s *session) withholdPossibleData() (withheld []*input) {
	if !slices.ContainsFunc(s.inputs, mayReadData) {
		return nil
	}
	for _, in := range s.inputs {
		if in.file.Type() != files.TypeYAML || !in.file.IsForOutput() || in.Name == "" || inPrivateLibrary(in) || in.file.IsTemplate() && holdsAnnotation(in.Name, in.text) {
			continue
		}
		lines := "\n" + in.text
		if strings.Contains(lines, "\napiVersion:") && strings.Contains(lines, "\nkind:") || yamlval.HoldsObject(in.text) {
			continue
		}
		in.file.MarkTemplate(false) // it has no annotation, so this only hides it from ytt's scans
		in.file.MarkForOutput(false)
		withheld = append(withheld, in)
	}
	return withheld
}

// restoreUnread marks the withheld files that data.read did not use for
// output, and reports whether there were any.
func (s *session) restoreUnread(withheld []*input) (restored bool) {
	for _, in := range withheld {
		if in.wasRead {
			s.step.Skip(in.Name, "a template reads it as data")
			continue
		}
		in.file.MarkForOutput(true)
		restored = true
	}
	return restored
}

// addExcludedDataFiles makes an excluded file readable if a template names it
// in data.read("path"). Other excluded files stay hidden, also from data.list.
func (s *session) addExcludedDataFiles() {
	patterns := s.step.List(render.ExcludeSetting())
	if len(patterns) == 0 {
		return
	}
	call := regexp.MustCompile(`\.read\(\s*["']([^"'\n]+)["']\s*\)`)
	for _, reader := range s.inputs {
		if !mayReadData(reader) {
			continue
		}
		for _, match := range call.FindAllStringSubmatch(reader.text, -1) {
			within, isFromRoot := strings.CutPrefix(match[1], "/")
			if !isFromRoot {
				within = path.Join(path.Dir(reader.Within), within)
			}
			name := path.Join(strings.TrimSuffix(reader.Name, reader.Within), within)
			if len(s.byWithin[within]) > 0 || !render.Matches(patterns, name) {
				continue
			}
			// A missing file is for data.read to report, with the template's line.
			if info, err := s.step.Sources.Stat(name); err == nil && !info.IsDir() {
				in := &input{File: render.File{Name: name, Within: within}, step: s.step, isExcluded: true}
				s.add(in)
				in.close()
			}
		}
	}
}
