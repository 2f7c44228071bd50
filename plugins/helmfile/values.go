package helmfile

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
	"github.com/argocd-loom/argocd-loom/render"
)

// stateValueFiles returns absolute paths, in rising precedence. All values go
// through files: helmfile's --state-values-set would split them at commas.
func stateValueFiles(step *render.Step, dir string) ([]string, error) {
	var files []string
	for _, name := range step.List(stateValuesFilesSetting) {
		file, err := stateValueFile(step, dir, name)
		if err != nil {
			return nil, fault.At(step.Where(stateValuesFilesSetting), err)
		}
		files = append(files, file)
	}
	values, err := inlineStateValues(step)
	if values == nil || err != nil {
		return files, err
	}
	step.Hide(values)
	file, err := writeStateValues(step, yamlval.Encode(values))
	return append(files, file), err
}

// stateValueFile returns the file's copy in dir, or else a decrypted one.
func stateValueFile(step *render.Step, dir, name string) (string, error) {
	stored, err := step.Sources.ReadFile(name)
	if err != nil {
		return "", err
	}
	plain, err := sops.Of(step.Sources).Open(name, stored)
	if plain == nil {
		return filepath.Join(dir, name), err
	}
	return writeStateValues(step, plain.Text)
}

// writeStateValues gives the file a name that helmfile takes for no template.
func writeStateValues(step *render.Step, data []byte) (string, error) {
	scratch, err := step.Sources.Scratch()
	if err != nil {
		return "", err
	}
	file := filepath.Join(scratch, "state-values.yaml")
	return file, tempdir.WriteFile(file, data, 0o600)
}

func inlineStateValues(step *render.Step) (any, error) {
	values := step.YAML(stateValuesSetting)
	if _, isMap := values.(map[string]any); !isMap && values != nil {
		return nil, &fault.Error{At: step.Where(stateValuesSetting), Fault: "state-values is not a map", Fix: "write `name: value` lines; files go in state-values-files"}
	}
	var err error
	entries := step.Map(stateValuesSetSetting)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if values, err = withValue(values, key, entries[key]); err != nil {
			return nil, fault.At(step.Where(stateValuesSetSetting), err)
		}
	}
	for _, value := range step.Values() {
		// As in the helm step, other parameters and env are variables.
		if !value.InValues {
			continue
		}
		if values, err = withValue(values, value.Name, value.Text); err != nil {
			return nil, fault.At(value.At, err)
		}
	}
	return values, nil
}

// withValue lays one value over values, at a dotted path.
func withValue(values any, key, text string) (any, error) {
	names := strings.Split(key, ".")
	if strings.ContainsAny(key, `[\`) || slices.Contains(names, "") {
		return nil, &fault.Error{Fault: key + " is not a path of plain names", Fix: "write it like image.tag; lists and names with dots go in state-values"}
	}
	value := typed(text)
	for _, name := range slices.Backward(names) {
		value = map[string]any{name: value}
	}
	return yamlval.Merge(values, value), nil
}

// typed follows helmfile's --state-values-set, for which 1.10 and 007 are text.
func typed(text string) any {
	switch strings.ToLower(text) {
	case "true":
		return true
	case "false":
		return false
	case "null":
		return nil
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && (text == "0" || text[0] != '0') {
		return number
	}
	return text
}

// claimValues claims the values that helmfile could read from its environment, and returns their names.
func claimValues(step *render.Step, files *gathered) (names []string) {
	_, hasHooks := files.findKey("hooks")
	runsPrograms := hasHooks || slices.ContainsFunc(files.documents, func(d *document) bool { return d.calls("exec ", "envExec") })
	for _, value := range step.Values() {
		if runsPrograms || value.InValues || strings.HasPrefix(value.Name, "HELMFILE_") || files.mentions(value.Name) {
			names = append(names, value.Name)
		}
	}
	step.Claim(names...)
	// Claim unset names too, so that a misspelt env name does not leave one at its default.
	envCall := regexp.MustCompile(`\b(?:env|requiredEnv) +"(?:ARGOCD_ENV_)?(\w+)"`)
	for _, d := range files.documents {
		for _, match := range envCall.FindAllStringSubmatch(d.text, -1) {
			step.Claim(match[1])
		}
	}
	return names
}

func verdictOn(claimed []string) explain.Judge {
	return func(key []string) explain.Verdict {
		if !slices.Contains(claimed, key[0]) {
			return explain.Verdict{Text: "not used: no helmfile or value file names it"}
		}
		return explain.Verdict{Level: explain.Unknown, Text: "may be used: helmfile gets it, and does not tell what it reads"}
	}
}
