package helm

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/render"
)

// listValueFiles returns the files of a setting. As in Argo CD's valueFiles, a
// glob stands for its matches, less those that the setting also names.
func listValueFiles(step *render.Step, setting render.Setting) ([]sops.Reference, error) {
	var entries, files []sops.Reference
	isListed := map[string]bool{}
	for _, written := range step.List(setting) {
		entry, err := sops.ParseReference(written)
		if err != nil {
			return nil, err
		}
		entry.Optional = entry.Optional || setting.Name == optionalValuesSetting.Name
		entries, isListed[path.Clean(entry.Name)] = append(entries, entry), true
	}
	for _, entry := range entries {
		if !isGlob(step, entry.Name) {
			files = append(files, entry)
			continue
		}
		matches, err := argocd.Glob(step.Sources.ReadDir, entry.Name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		matches = slices.DeleteFunc(matches, func(name string) bool {
			info, err := step.Sources.Stat(name)
			return err == nil && info.IsDir()
		})
		if len(matches) == 0 && !entry.Optional {
			return nil, &fault.Error{Fault: "no file matches the glob " + entry.Name, Fix: "correct it, or list it in optional-values", Kind: fs.ErrNotExist}
		} else if len(matches) == 0 {
			step.Skip(step.Redact(entry.Name), "it is optional, and no file matches it")
		}
		for _, match := range matches {
			if !isListed[match] {
				entry.Name, isListed[match] = match, true
				files = append(files, entry)
			}
		}
	}
	return files, nil
}

// isGlob is false for a URL, and for a file whose own name has a metacharacter.
func isGlob(step *render.Step, name string) bool {
	if strings.Contains(name, "://") || !strings.ContainsAny(name, "*?[{") {
		return false
	}
	_, err := step.Sources.Stat(name)
	return errors.Is(err, fs.ErrNotExist)
}
