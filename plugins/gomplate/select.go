package gomplate

import (
	"path"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// input is a file of the step.
type input struct {
	render.File
	text        string
	untemplated bool
	isEncrypted bool
	// isPassedThrough is true if a setting or the config says not to template the file.
	isPassedThrough bool
}

func (s *session) readInputs() ([]input, error) {
	step := s.step
	if step.Bool(templateObjects) && !step.IsSet(render.FilesSetting()) {
		return nil, nil
	}
	files, err := s.selectFiles()
	if err != nil {
		return nil, err
	}
	rules, err := newExclusions(step, s.config)
	if err != nil {
		return nil, err
	}
	var inputs []input
	for _, file := range files {
		why, untemplated, err := rules.apply(file)
		if err != nil {
			return nil, err
		} else if why != "" {
			step.Skip(file.Name, why)
			continue
		}
		text, isEncrypted, err := sops.ReadManifest(step.Sources, file.Name)
		if err != nil {
			return nil, err
		}
		isPassedThrough := untemplated || render.Matches(step.List(passthrough), file.Name)
		in := input{file, text, isPassedThrough || isEncrypted, isEncrypted, isPassedThrough}
		if skip, err := s.isSideFile(in); err != nil {
			return nil, err
		} else if !skip {
			inputs = append(inputs, in)
		}
	}
	return inputs, nil
}

// selectFiles lets the files setting win over inputDir, as a flag wins over gomplate's file.
func (s *session) selectFiles() ([]render.File, error) {
	selection := render.Selection{AnyExtension: true}
	for _, location := range s.step.Map(datasourcesSetting) {
		location, _, _ = strings.Cut(location, "?")
		selection.Omit = append(selection.Omit, path.Clean(location))
	}
	if s.config.InputDir != "" && !s.step.IsSet(render.FilesSetting()) {
		selection.At = s.config.at("inputDir")
		folder, err := s.inputFolder()
		if err != nil {
			return nil, fault.At(selection.At, err)
		}
		literal := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
		selection.Inputs = []string{literal.Replace(folder) + "/**"}
	}
	return s.step.Files(selection)
}

// inputFolder returns the Application's share of inputDir. A config above it
// may serve many Applications, and none must deploy another's files.
func (s *session) inputFolder() (string, error) {
	folder := path.Clean(s.config.workDir.resolve(s.config.InputDir))
	if _, err := s.step.Sources.ReadDir(folder); err != nil {
		return "", err
	}
	if isInside := !strings.HasPrefix(folder+"/", "../"); !isInside && s.config.workDir.up != "" {
		if path.Base(folder) == ".." {
			return ".", nil
		}
		return "", &fault.Error{Fault: "inputDir neither holds the Application's folder nor lies in it",
			Fix: "choose the files with LOOM_FILES, such as LOOM_FILES=" + folder + "/**"}
	}
	if folder == "." || path.Base(folder) == ".." {
		return folder, nil
	}
	entries, err := s.step.Sources.ReadDir(".")
	for _, entry := range entries {
		if !entry.IsDir && entry.Name[0] != '.' {
			s.step.Skip(entry.Name, "it is outside inputDir")
		}
	}
	return folder, err
}

// isSideFile reports whether a file serves as a datasource or nested template
// instead of being deployed. `cat ./*` did deploy such a file if it held an
// object, so then the author must choose.
func (s *session) isSideFile(in input) (bool, error) {
	if in.Named || !s.sideFiles[in.Name] {
		return false, nil
	}
	if yamlval.HoldsObject(in.text) || strings.Contains("\n"+in.text, "\napiVersion:") {
		return false, &fault.Error{At: fault.Position{File: in.Name}, Fault: "this file is a datasource or nested template, and also holds an object",
			Fix: "name it in LOOM_FILES to deploy it, or in LOOM_EXCLUDE not to"}
	}
	s.step.Skip(in.Name, "it is a datasource or a nested template")
	return true, nil
}
