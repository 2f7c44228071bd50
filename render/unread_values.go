package render

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

const (
	settingPrefix    = "LOOM_"
	ignoreUnknownFix = "remove it, or set LOOM_IGNORE_UNKNOWN_VALUES=true"
)

// Claim says that a template declares these names, whether or not they have
// a value. A nested key is written a__b or a.b. A value that no step claims is
// an error. One from env, which Applications carry for other reasons too, is an
// error only if it is a key under a claimed name, or a typo of an unset one.
func (s *Step) Claim(names ...string) {
	for _, name := range names {
		s.run.claimed[name] = true
	}
}

// ClaimAll is for an engine whose templates take any value without declaring
// it. Names in env are still checked against those passed to [Step.Claim].
func (s *Step) ClaimAll() { s.run.config.claimedAll = true }

// RejectUnlessClaimed fails the render with err if no step claims the value
// name, even if it came from env. ignore-unknown-values suppresses the error.
func (s *Step) RejectUnlessClaimed(name string, err error) {
	if s.run.rejections[name] == nil {
		s.run.rejections[name] = err
	}
}

// IgnoresUnknownValues reports whether the author allowed undeclared values.
func (s *Step) IgnoresUnknownValues() bool { return s.run.ignoresUnknownValues() }

func (r *run) ignoresUnknownValues() bool { return r.config.text(ignoreUnknownSetting) == "true" }

// noteLookup claims a name that a step asked for explicitly.
func (r *run) noteLookup(name string) { r.claimed[name], r.lookedUp[name] = true, true }

// checkClaimed refuses a value that no step claimed.
func (r *run) checkClaimed() error {
	if r.ignoresUnknownValues() {
		return nil
	}
	for _, value := range r.values {
		if r.claimed[value.Name] {
			continue
		}
		if err := r.rejections[value.Name]; err != nil {
			return At(value.At, err)
		}
		if value.Origin == FromEnv || r.config.claimedAll {
			continue
		}
		fix := ignoreUnknownFix
		if nearest, edits := fault.Nearest(value.Name, sortedKeys(r.claimed)); nearest != "" && edits <= max(1, len(value.Name)/3) {
			fix = "did you mean " + nearest + "? If not, " + fix
		} else if how := r.howToPass(value); how != "" {
			fix = how // ignoring the value would deploy without it
		}
		return newUnreadError(value, fix)
	}
	if value, intended := r.findMisspelledEnv(); intended != "" {
		return newUnreadError(value, "did you mean "+intended+"? If not, "+ignoreUnknownFix)
	}
	for _, value := range r.listUnreadEnv() {
		if err := r.checkNestedKey(value); err != nil {
			return err
		}
	}
	return r.checkValueSettings()
}

// checkValueSettings refuses values in env or parameters for an engine that no
// step runs. A named plugin or a loom.yaml may hold settings for several engines.
func (r *run) checkValueSettings() error {
	for _, engine := range r.renderer.Engines {
		info := engine.Info()
		for _, setting := range info.ValueSettings {
			if given, isSet := r.config.settings[optionOf(info.Name, setting).Parameter]; isSet && !given.inConfig && r.stepOf(info.Name) < 0 {
				return &Error{At: given.at, Fault: fmt.Sprintf("this gives values to the engine %s, but the render runs only %s", info.Name, strings.Join(enginesOf(r.config.plan), ", ")),
					Fix: "add a " + info.Name + " step to a loom.yaml; if the values are not needed, " + ignoreUnknownFix}
			}
		}
	}
	return nil
}

func newUnreadError(value Value, fix string) error {
	return &Error{At: value.At, Fault: "nothing declares or uses the value " + value.Name, Fix: fix}
}

func (r *run) listUnreadEnv() []Value {
	return slices.DeleteFunc(slices.Clone(r.config.fromEnv), func(value Value) bool { return r.claimed[value.Name] })
}

// checkNestedKey refuses an unclaimed a.b or a__b if a is claimed.
func (r *run) checkNestedKey(value Value) error {
	for end := 1; end < len(value.Name); end++ {
		parent, rest := value.Name[:end], value.Name[end:]
		if (rest[0] == '.' || strings.HasPrefix(rest, "__")) && (r.claimed[parent] || r.claimed[strings.ToLower(parent)]) {
			return &Error{At: value.At, Fault: fmt.Sprintf("%s addresses a key under the value %s, but no step reads that key", value.Name, parent),
				Fix: "correct the key, or give all of " + parent + " as one value; if it is unrelated, " + ignoreUnknownFix}
		}
	}
	return nil
}

// findMisspelledEnv returns an unread env value and the claimed, unset name of
// which it is a typo. That name is empty if there is no such value.
func (r *run) findMisspelledEnv() (value Value, intended string) {
	unread := r.listUnreadEnv()
	if len(unread) == 0 {
		return Value{}, ""
	}
	isSet := map[string]bool{}
	for name, given := range r.byName {
		if r.claimed[name] || given.Origin != FromEnv {
			addKeyPaths(isSet, fault.ParseSpelling(name).Key, given.Data)
		}
	}
	var names []string
	var spellings []fault.Spelling
	for _, name := range sortedKeys(r.claimed) {
		_, isVariable := r.allVariables()[name]
		if spelling := fault.ParseSpelling(name); !isVariable && !isSet[spelling.Key] {
			names, spellings = append(names, name), append(spellings, spelling)
		}
	}
	for _, value := range unread {
		if index := slices.IndexFunc(spellings, parseEnvSpelling(value.Name).IsTypoOf); index >= 0 {
			return value, names[index]
		}
	}
	return Value{}, ""
}

// parseEnvSpelling ignores a prefix that Argo CD adds itself.
func parseEnvSpelling(name string) fault.Spelling {
	return fault.ParseSpelling(strings.TrimPrefix(name, envPrefix))
}

// addKeyPaths adds the spelling key of a value, and those of all keys under it.
func addKeyPaths(paths map[string]bool, prefix string, data any) {
	const maxPathLength = 256 // keeps memory linear in the size of data
	if len(prefix) > maxPathLength {
		return
	}
	paths[prefix] = true
	entries, _ := data.(map[string]any)
	for key, entry := range entries {
		addKeyPaths(paths, prefix+fault.ParseSpelling(key).Key, entry)
	}
}

// misspelledSetting is a value whose name resembles that of a setting.
type misspelledSetting struct {
	Value
	intended string
	// isReserved says that the name has a form that only settings have.
	isReserved bool
}

func (r *run) listMisspelledSettings() (found []misspelledSetting) {
	parameters := sortedKeys(r.config.options)
	var variables []string
	for _, parameter := range parameters {
		if variable := r.config.options[parameter].Variable; variable != "" {
			variables = append(variables, variable)
		}
	}
	variableSpellings := sync.OnceValue(func() (spellings []fault.Spelling) {
		for _, variable := range variables {
			spellings = append(spellings, fault.ParseSpelling(variable))
		}
		return spellings
	})
	for _, value := range r.config.fromEnv {
		option, isParameterName := r.config.options[value.Name]
		if strings.HasPrefix(value.Name, settingPrefix) {
			nearest, _ := fault.Nearest(value.Name, variables)
			found = append(found, misspelledSetting{value, nearest, true})
		} else if value.Text == "" {
			continue // ApplicationSets leave unused entries empty
		} else if isParameterName && strings.Contains(value.Name, "-") {
			found = append(found, misspelledSetting{Value: value, intended: option.Variable})
		} else if index := slices.IndexFunc(variableSpellings(), parseEnvSpelling(value.Name).IsTypoOf); index >= 0 {
			found = append(found, misspelledSetting{Value: value, intended: variables[index]})
		}
	}
	for _, value := range r.config.fromParameters {
		// Hyphens are usual in settings and not in the names of values.
		nearest, edits := fault.Nearest(value.Name, parameters)
		if !value.InValues && edits <= 2 && strings.Contains(nearest, "-") && !r.renderer.isForeign(value.Name) {
			isReserved := strings.Contains(value.Name, "-") || fault.ParseSpelling(value.Name).Key == fault.ParseSpelling(nearest).Key
			found = append(found, misspelledSetting{value, nearest, isReserved})
		}
	}
	return found
}

// checkSettingNames refuses a name that resembles a setting's, unless a
// template declares it. After a failure, the steps may not have claimed their
// names yet, so only a reserved name that no file mentions is refused.
func (r *run) checkSettingNames(suspects []misspelledSetting, read Folder, hasFailed bool) error {
	for _, suspect := range suspects {
		isClaimed := r.claimed[suspect.Name] || r.config.claimedAll && suspect.Origin != FromEnv
		switch {
		case r.lookedUp[suspect.Name]:
		case !suspect.isReserved && (hasFailed || r.ignoresUnknownValues()):
		case !suspect.isReserved && suspect.Origin == FromParameter && isClaimed:
		case (isClaimed || hasFailed) && mentionsName(read, suspect.Name):
			// Some engines claim every name, so a claim alone is no declaration.
		default:
			problem := &Error{At: suspect.At, Fault: "there is no such setting", Fix: "did you mean " + suspect.intended + "?"}
			if !suspect.isReserved {
				problem.Fault += ", and nothing declares or uses the value " + suspect.Name
				problem.Fix += " If not, " + ignoreUnknownFix
			} else if suspect.Origin == FromEnv {
				problem.Fault = "names that start with " + settingPrefix + " are reserved for settings, and " + problem.Fault
			}
			r.failedStep = ""
			return problem
		}
	}
	return nil
}

// mentionsName reports whether a file holds each key of a name such as db__host, in any letter case.
func mentionsName(read Folder, name string) bool {
	keys := strings.Split(strings.ReplaceAll(strings.ToLower(name), "__", "."), ".")
	for file, text := range read.Texts() {
		text = strings.ToLower(text)
		if !strings.HasPrefix(file, ".argocd-source") && !slices.ContainsFunc(keys, func(key string) bool { return !containsWord(text, key) }) {
			return true
		}
	}
	return false
}

// containsWord reports whether lower-case text holds word with no letter or digit on either side.
func containsWord(text, word string) bool {
	isAlphanumeric := func(index int) bool {
		return index >= 0 && index < len(text) && ('a' <= text[index] && text[index] <= 'z' || '0' <= text[index] && text[index] <= '9')
	}
	for start := 0; start < len(text); start++ {
		offset := strings.Index(text[start:], word)
		if offset < 0 {
			break
		}
		if start += offset; !isAlphanumeric(start-1) && !isAlphanumeric(start+len(word)) {
			return true
		}
	}
	return false
}

// addTypoHint names an unread env entry that may be the cause of a step's failure.
func (r *run) addTypoHint(failure error, suspects []misspelledSetting) error {
	value, intended := r.findMisspelledEnv()
	for _, suspect := range suspects {
		if intended == "" && suspect.Origin == FromEnv && !r.claimed[suspect.Name] {
			value, intended = suspect.Value, suspect.intended
		}
	}
	problem := fault.From(failure)
	if intended == "" || problem.Fix == "" || r.ignoresUnknownValues() {
		return failure
	}
	problem.Fix += fmt.Sprintf("\n    nothing has read env %s; did you mean %s?", value.Name, intended)
	return problem
}
