package render

import (
	"path"
	"slices"
	"strings"
)

// expandValuePath returns the value files that one PARAM_FILE entry names. For
// a directory these are its YAML files at every depth, sorted by path, as with
// `ytt --data-values-file DIRECTORY`.
func (r *run) expandValuePath(entry string) ([]string, error) {
	if info, err := r.sources.Stat(entry); err != nil || !info.IsDir() {
		return []string{entry}, nil // reading the file reports the error
	}
	all, err := listFilesRecursively(r.sources, entry)
	if err != nil {
		return nil, err
	}
	slices.Sort(all)
	var valueFiles []string
	ignored := ""
	for _, name := range all {
		switch base := path.Base(name); {
		case base == ".sops.yaml": // configures the sops command
		case slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name))):
			valueFiles = append(valueFiles, name)
		case ignored == "" && base[0] != '.' && !isDoc(base):
			ignored = name
		}
	}
	if len(valueFiles) == 0 && ignored != "" {
		return nil, &Error{Fault: "the directory " + entry + " has no .yaml or .yml file, and other files such as " + ignored + " are not read from a directory",
			Fix: "list each of those files in PARAM_FILE"}
	}
	return valueFiles, nil
}

func listFilesRecursively(files Files, directory string) (names []string, err error) {
	entries, err := files.ReadDir(directory)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		found := []string{path.Join(directory, entry.Name)}
		if entry.IsDir {
			if found, err = listFilesRecursively(files, found[0]); err != nil {
				return nil, err
			}
		}
		names = append(names, found...)
	}
	return names, nil
}
