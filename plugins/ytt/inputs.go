package ytt

import (
	"bytes"
	"path"
	"runtime"
	"slices"
	"sort"
	"strings"

	"carvel.dev/ytt/pkg/filepos"
	"carvel.dev/ytt/pkg/files"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// priorFile holds the objects of earlier steps, under the name that `ytt -f -` gives them.
const priorFile = "stdin.yml"

// input is a file as ytt sees it. Templates are read at once; other files only
// if data.read asks.
type input struct {
	render.File
	step   *render.Step
	file   *files.File
	text   string
	isText bool
	// isCleaned is set if text is a file's, less its byte-order mark, CRs and %YAML line.
	isCleaned bool
	wasRead   bool
	// isExcluded marks a file that only data.read may use.
	isExcluded bool
	// hasPlaceholders marks encrypted data values that were opened without a key.
	hasPlaceholders bool
}

func (in *input) Description() string           { return "file '" + in.Name + "'" }
func (in *input) RelativePath() (string, error) { return in.Within, nil }

func (in *input) Bytes() ([]byte, error) {
	in.wasRead = true
	if in.isText && (!in.isCleaned || !calledByDataRead()) {
		return []byte(in.text), nil
	}
	data, err := in.step.Sources.ReadFile(in.Name)
	if err != nil {
		return nil, err
	}
	return sops.Of(in.step.Sources).Bytes(in.Name, data)
}

// calledByDataRead tells data, which keeps its bytes, from a template, which
// is cleaned. ytt asks for both through one method, and its data module cannot
// be replaced.
func calledByDataRead() bool {
	var callers [6]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasSuffix(frame.Function, "workspace.DataLoader.FileData") {
			return true
		}
	}
	return false
}

// checkExpansion stands in for the limits that ytt's parser lacks.
func (in *input) checkExpansion() error {
	limits := in.step.Sources.Limits()
	mayHaveAliases := strings.Contains(in.text, "*") && strings.Contains(in.text, "&")
	if !mayHaveAliases && !mayNestPast(in.text, limits.Depth) {
		return nil
	}
	return fault.At(fault.Position{File: in.Name}, yamlval.CheckExpansion(in.text, limits))
}

// mayNestPast spares usual files a second parse. What slips by is refused when
// the output is converted.
func mayNestPast(text string, depth int) bool {
	open := 0
	for row := range strings.Lines(text) {
		indent := len(row) - len(strings.TrimLeft(row, " -?"))
		open += strings.Count(row, "{") + strings.Count(row, "[")
		if indent+open > depth/2 {
			return true
		}
		open = max(0, open-strings.Count(row, "}")-strings.Count(row, "]"))
	}
	return false
}

func (s *session) add(in *input) {
	in.file = files.MustNewFileFromSource(in) // fails only if RelativePath does
	s.inputs = append(s.inputs, in)
	s.byWithin[in.Within] = append(s.byWithin[in.Within], in)
}

// addPrior passes earlier objects as plain YAML, so that a #@ in them stays text.
func (s *session) addPrior(prior []render.Object) {
	if len(prior) == 0 {
		return
	}
	var stream []byte
	line := 1
	for _, object := range prior {
		s.priorLines, s.priorPlaces = append(s.priorLines, line), append(s.priorPlaces, object.At)
		start := len(stream)
		stream = yamlval.Append(append(stream, "---\n"...), object.Data)
		line += bytes.Count(stream[start:], []byte("\n"))
	}
	in := &input{File: render.File{Within: priorFile}, text: string(stream), isText: true}
	s.add(in)
	in.file.MarkTemplate(false)
	in.file.MarkForOutput(true)
}

func (s *session) addFiles() error {
	selected, err := s.step.Files(render.Selection{Everything: true})
	if err != nil {
		return err
	}
	for _, file := range sortLikeYtt(selected) {
		in := &input{File: file, step: s.step}
		s.add(in)
		if file.Named && render.IsManifestName(file.Name) {
			in.file.MarkType(files.TypeYAML)
		}
		if in.file.Type() == files.TypeUnknown {
			continue
		}
		stored, err := s.step.Sources.ReadFile(file.Name)
		if err != nil {
			return err
		}
		if sops.Of(s.step.Sources).Opens(file.Name, stored) {
			if err := s.addEncrypted(in, stored); err != nil {
				return err
			}
			continue
		}
		in.text, in.isText, in.isCleaned = yamlval.Text(stored), true, true
		if in.file.Type() != files.TypeYAML {
			continue
		}
		if err := in.checkExpansion(); err != nil {
			return err
		}
		in.text = withoutDirective(in.text)
		if !inPrivateLibrary(in) && in.file.IsTemplate() && isData(in.text) {
			s.step.Skip(file.Name, "it has no apiVersion, kind or metadata")
			in.file.MarkTemplate(false)
			in.file.MarkForOutput(false)
		}
	}
	s.addExcludedDataFiles()
	return nil
}

// sortLikeYtt orders each input's files by whole path, so that a-b.yml comes before a/b.yml.
func sortLikeYtt(selected []render.File) []render.File {
	base := func(file render.File) string { return strings.TrimSuffix(file.Name, file.Within) }
	for start, end := 0, 1; end <= len(selected); end++ {
		if end == len(selected) || base(selected[end]) != base(selected[start]) || selected[end].Named || selected[start].Named {
			slices.SortFunc(selected[start:end], func(a, b render.File) int { return strings.Compare(a.Within, b.Within) })
			start = end
		}
	}
	return selected
}

// withoutDirective blanks a leading %YAML line, on which ytt panics.
func withoutDirective(text string) string {
	if strings.HasPrefix(text, "%YAML") {
		_, rest, _ := strings.Cut(text, "\n")
		return "\n" + rest
	}
	return text
}

func inPrivateLibrary(in *input) bool { return strings.Contains("/"+in.Within, "/_ytt_lib/") }

// isData reports whether text is untemplated and was never meant as objects.
func isData(text string) bool {
	if strings.Contains(text, "#@") || strings.HasPrefix(text, "kind:") || strings.Contains(text, "\nkind:") {
		return false
	}
	docs, err := yamlval.Decode(text, yamlval.DefaultLimits)
	return err == nil && yamlval.AllData(docs)
}

// hideTemplatesFromScans saves two of the three times that ytt parses each
// template, once to look for a schema and once for values. It does nothing
// if one of those files might load a template.
func (s *session) hideTemplatesFromScans() (restore func()) {
	var hidden []*input
	var loads strings.Builder
	for _, in := range s.inputs {
		if in.file.Type() == files.TypeYAML && in.file.IsTemplate() && !inPrivateLibrary(in) && !strings.Contains(in.text, "data/values") {
			hidden = append(hidden, in)
		} else if in.Name != "" && strings.Contains(in.text, "load") {
			loads.WriteString(in.text)
		}
	}
	for _, in := range hidden {
		if strings.Contains(loads.String(), path.Base(in.Within)+`"`) || strings.Contains(loads.String(), path.Base(in.Within)+`'`) {
			return func() {}
		}
	}
	for _, in := range hidden {
		in.file.MarkTemplate(false)
	}
	return func() {
		for _, in := range hidden {
			in.file.MarkTemplate(true)
		}
	}
}

// checkNothingSkipped refuses a manifest that ytt passed over for its name.
func (s *session) checkNothingSkipped() error {
	for _, in := range s.inputs {
		if in.isText || in.wasRead || in.isExcluded || inPrivateLibrary(in) {
			continue
		}
		if !render.IsManifestName(in.Name) {
			s.step.Skip(in.Name, "it is not a template, and no template read it")
			continue
		}
		stored, err := s.step.Sources.ReadFile(in.Name)
		if err != nil {
			return err
		}
		if text := yamlval.Text(stored); yamlval.HoldsObject(text) || strings.Contains("\n"+text, "\n#@") {
			return &fault.Error{At: fault.Position{File: in.Name, Line: 1}, Fault: "this holds an object or a template, but ytt skips every file that does not end in .yml or .yaml",
				Fix: "rename it or name it in LOOM_FILES to deploy it, or name it in LOOM_EXCLUDE not to"}
		}
		s.step.Skip(in.Name, "it is not a template, and no template read it")
	}
	return nil
}

func (s *session) origin(position *filepos.Position) fault.Position {
	if !position.IsKnown() {
		return s.step.At
	}
	return s.place(position.GetFile(), position.LineNum(), position.GetLine())
}

// place turns one of ytt's paths, which start at each input, into ours. Where
// two inputs share the path, the text of the line tells them apart.
func (s *session) place(within string, line int, quoted string) fault.Position {
	candidates := s.byWithin[within]
	if len(candidates) == 0 {
		return fault.Position{File: within, Line: line}
	}
	in := candidates[0]
	for _, other := range candidates[1:] {
		if rows := strings.SplitN(other.text, "\n", line+1); line > 0 && line <= len(rows) && strings.TrimSpace(rows[line-1]) == strings.TrimSpace(quoted) {
			in = other
		}
	}
	if in.Name == "" {
		return s.priorPlaces[max(0, sort.SearchInts(s.priorLines, line+1)-1)]
	}
	return fault.Position{File: in.Name, Line: line}
}
