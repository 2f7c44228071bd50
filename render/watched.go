package render

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/sops"
)

// watchedSources notes the files that were read, for --explain, and explains
// a path that was written for one of Argo CD's ref sources.
type watchedSources struct {
	sparingSources
	run *run
}

func (s watchedSources) ReadFile(name string) ([]byte, error) {
	data, err := s.sparingSources.ReadFile(name)
	if err == nil && s.run.usage != nil {
		s.run.usage.files[path.Clean(name)] = true
	}
	return data, s.run.explainRef(name, err)
}

func (s watchedSources) Stat(name string) (fs.FileInfo, error) {
	info, err := s.sparingSources.Stat(name)
	return info, s.run.explainRef(name, err)
}

// explainRef rewords the error for $values/x.yaml in a setting. In plugin.env,
// Argo CD has made /x.yaml of that. The result is never [fs.ErrNotExist], so
// that an optional file is not skipped for this reason.
func (r *run) explainRef(name string, err error) error {
	const (
		noRefs = "Argo CD does not send ref sources to a plugin"
		fix    = "write a path from the Application's folder, such as ../../envs/prod.yaml; copy a file of another repository here, " +
			"or give a chart its URL, which the operator must grant"
	)
	if err == nil {
		return nil
	}
	first, _, isPath := strings.Cut(name, "/")
	isRef := isPath && len(first) > 1 && first[0] == '$' && errors.Is(err, fs.ErrNotExist)
	isAbsolute := isPath && first == "" && errors.Is(err, ErrRefused)
	if !isRef && !isAbsolute {
		return err
	}
	at, isWritten := r.settingThatNames(first + "/")
	switch {
	case isWritten && isRef:
		return &Error{Fault: name + " is in the ref source " + first + ", but " + noRefs, Fix: fix}
	case isWritten && strings.HasPrefix(at.File, "env "):
		return &Error{Fault: name + " is outside the repository. If it was $values" + name + ": " + noRefs + ", and drops $values from env",
			Fix: fix, Kind: ErrRefused}
	}
	return err
}

// settingThatNames finds a setting with a path that starts with prefix.
func (r *run) settingThatNames(prefix string) (Position, bool) {
	all := []map[string]given{r.config.settings}
	for _, step := range r.config.steps {
		all = append(all, step.settings)
	}
	for _, settings := range all {
		for _, name := range sortedKeys(settings) {
			value := settings[name]
			written := slices.Concat([]string{value.text}, value.list, slices.Collect(maps.Values(value.entries)))
			if slices.ContainsFunc(written, func(text string) bool {
				file, _ := sops.ParseReference(text) // an invalid one is reported where it is read
				return strings.HasPrefix(file.Name, prefix)
			}) {
				return value.at, true
			}
		}
	}
	return Position{}, false
}
