package kustomization

import (
	"context"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/sops"
)

// Opener passes on what [sops.Of] asks for.
func (r inRepository) Opener() *sops.Opener { return sops.Of(r.Sources) }

// opened returns a file that was read, decrypted if SOPS has encrypted it.
func (f *folder) opened(name string, data []byte) (file, error) {
	plain, err := sops.Of(f.sources).Open(name, data)
	if plain != nil {
		data = plain.Verbatim
	}
	return file{name: name, data: data, plain: plain}, err
}

func (f file) isDotenv() bool { return f.plain != nil && f.plain.Format == sops.Dotenv }

// envs stages a generator's env file. An encrypted one adds each value to
// files instead, since Kustomize has no way to write a line break in one.
func (b *build) envs(isSecret bool, addFile func(source string)) stager {
	return func(ctx context.Context, f *folder, reference string) (string, error) {
		found, err := f.read(ctx, reference)
		if isSecret {
			b.hidePairs(string(found.data))
		}
		if found.isDotenv() {
			found.data = nil
			for _, pair := range found.plain.Pairs {
				addFile(strings.TrimSpace(pair.Name) + "=" + b.stage.add(entry{name: found.name, data: []byte(pair.Value)}))
			}
		}
		return b.stage.add(entry{name: found.name, data: found.data}), err
	}
}

func appendTo(files *[]string) func(string) {
	return func(source string) { *files = append(*files, source) }
}

// appendToFiles is appendTo for the configuration of a builtin generator.
func appendToFiles(config map[string]any) func(string) {
	return func(source string) {
		files, _ := config["files"].([]any)
		config["files"] = append(files, source)
	}
}
