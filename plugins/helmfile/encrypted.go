package helmfile

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
)

// Only helmfile knows which value files a render uses, and the others must need
// no key and stay off the disk. So each encrypted one starts with an alias that has
// no anchor. Whoever parses it fails with that name; the file is then decrypted,
// and helmfile runs again.

// secretsPlugin answers helmfile's `helm secrets decrypt FILE` with the file as it
// is. grep takes "decrypt" for a second pattern, where cat would take it for a file.
const secretsPlugin = `name: secrets
version: 4.0.0
platformCommand:
  - command: grep
    args: [-a, -e, ^, -e]
`

// closedFile is an encrypted file that helmfile has not asked for.
type closedFile struct {
	name, alias string
	data        []byte
}

// closeEncrypted leaves the files to the operator's own Helm plugins, if there are any.
func (p *program) closeEncrypted() error {
	if p.env["HELM_PLUGINS"] != "" {
		return nil
	}
	for i, d := range p.files.documents {
		// A template or a helmfile would be evaluated, which decrypted text never is.
		isValues := slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(d.name))) && !d.isState()
		if !isValues {
			continue
		}
		data, err := p.step.Sources.ReadFile(d.name)
		if err != nil {
			return err
		}
		if !sops.Of(p.step.Sources).Opens(d.name, data) {
			continue
		}
		file := closedFile{d.name, fmt.Sprintf("loom-%d-is-encrypted", i), data}
		// helmfile may quote the file after its error, and only the end of stderr is kept.
		if err := p.replace(d.name, []byte("encrypted: *"+file.alias+"\n"+d.text+"\n# "+file.alias+"\n")); err != nil {
			return err
		}
		p.closed = append(p.closed, file)
	}
	if _, hasSecrets := p.files.findKey("secrets"); !hasSecrets {
		return nil
	}
	plugins, err := p.step.Sources.Scratch()
	if err != nil {
		return err
	}
	p.env["HELM_PLUGINS"] = plugins
	return tempdir.WriteFile(filepath.Join(plugins, "secrets", "plugin.yaml"), []byte(secretsPlugin), 0o600)
}

// openReleaseFiles decrypts in one go the files that the releases list. Without
// it, helmfile would run once more for each release.
func (p *program) openReleaseFiles(ctx context.Context, selectors []string) error {
	if len(p.closed) == 0 {
		return nil
	}
	output, err := p.run(ctx, selectors, "build")
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	for _, part := range strings.Split(string(output), "\n#  Source: ")[1:] {
		source, text, _ := strings.Cut(part, "\n")
		states, _ := yamlval.Decode(text, p.step.Sources.Limits()) // what is missed here costs only a run
		for _, state := range states {
			for _, name := range filesOfReleases(state.Value) {
				listed[filepath.Join(filepath.Dir(source), name)] = true
			}
		}
	}
	_, err = p.open(func(file closedFile) bool { return listed[filepath.Join(p.dir, file.name)] })
	return err
}

// filesOfReleases skips the releases that are turned off.
func filesOfReleases(state any) (names []string) {
	for _, item := range yamlval.Get[[]any](state, "releases") {
		release := yamlval.Get[map[string]any](item)
		condition := yamlval.Get[string](release, "condition")
		if release["installed"] == false || condition != "" && !yamlval.Get[bool](state, strings.Split("renderedvalues."+condition, ".")...) {
			continue
		}
		for _, entry := range slices.Concat(yamlval.Get[[]any](release, "values"), yamlval.Get[[]any](release, "secrets")) {
			names = append(names, yamlval.Get[string](entry))
		}
	}
	return names
}

// open decrypts some of the closed files, and reports whether there were any.
func (p *program) open(isWanted func(closedFile) bool) (bool, error) {
	before := len(p.closed)
	for _, file := range p.closed {
		if !isWanted(file) {
			continue
		}
		plain, err := sops.Of(p.step.Sources).Bytes(file.name, file.data)
		if err == nil {
			err = p.replace(file.name, plain)
		}
		if err != nil {
			return false, err
		}
	}
	p.closed = slices.DeleteFunc(p.closed, isWanted)
	return len(p.closed) < before, nil
}

func (p *program) replace(name string, data []byte) error {
	return tempdir.WriteFile(filepath.Join(p.dir, name), data, 0o600)
}
