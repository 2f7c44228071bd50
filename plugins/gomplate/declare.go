package gomplate

import (
	"maps"
	"path"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// declareDatasources lets the operator's win, as -d wins over gomplate's file.
func (s *session) declareDatasources() error {
	s.data = &datasources{session: s, declared: map[string]*datasource{}, cache: map[readKey]*content{}}
	for _, name := range s.step.Sources.Datasources() {
		s.data.declared[name] = &datasource{operators: name}
	}
	fromSetting := map[string]location{}
	for alias, target := range s.step.Map(datasourcesSetting) {
		fromSetting[alias] = location{URL: target}
	}
	for i, group := range []map[string]location{fromSetting, s.config.Context, s.config.Datasources} {
		for _, alias := range slices.Sorted(maps.Keys(group)) {
			if err := s.data.declare(alias, group[alias]); err != nil && i == 0 {
				return fault.At(s.step.Where(datasourcesSetting), err)
			} else if err != nil {
				return fault.At(fault.Position{File: s.config.path}, err)
			}
		}
	}
	return nil
}

// nestedTemplate is the text of one of the config's templates.
type nestedTemplate struct{ name, text string }

func (s *session) readNested(templates nestedTemplates) error {
	for _, alias := range slices.Sorted(maps.Keys(templates)) {
		source, err := newDatasource(templates[alias])
		if err == nil {
			err = s.readNestedSource(alias, source)
		}
		if err != nil {
			return fault.At(fault.Position{File: s.config.path}, err)
		}
	}
	return nil
}

func (s *session) readNestedSource(alias string, source *datasource) error {
	subpaths := []string{""}
	if file, isFile := source.file(); isFile {
		if info, err := s.step.Sources.Stat(file); err == nil && info.IsDir() {
			entries, err := s.step.Sources.ReadDir(file)
			if err != nil {
				return err
			}
			subpaths = nil
			for _, entry := range entries {
				if !entry.IsDir {
					subpaths = append(subpaths, entry.Name)
				}
			}
		}
	}
	for _, subpath := range subpaths {
		read, err := s.data.read(source, subpath)
		if err != nil {
			return err
		}
		if read.plain != nil {
			return &fault.Error{At: fault.Position{File: read.name}, Fault: "this nested template is encrypted, and decrypted text is never run",
				Fix: "move the secret values to an encrypted datasource", Kind: fault.ErrRefused}
		}
		name := alias
		if subpath != "" {
			name = path.Join(alias, subpath)
		}
		s.nestedFiles[name] = read.name
		s.nested = append(s.nested, nestedTemplate{name, yamlval.Text(read.body)})
	}
	return nil
}
