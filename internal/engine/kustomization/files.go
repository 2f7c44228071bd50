package kustomization

import (
	"context"
	"net/url"
	"path"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
)

// file is the content of a path or URL.
type file struct {
	name  string // safe to print
	data  []byte
	plain *sops.Plain // nil unless it was encrypted
}

func isURL(reference string) bool {
	lower := strings.ToLower(reference)
	return strings.HasPrefix(lower, "https:") || strings.HasPrefix(lower, "http:")
}

func (f *folder) read(ctx context.Context, reference string) (file, error) {
	if isURL(reference) {
		if skipsRemote(ctx) {
			return file{}, errRemote
		}
		response, err := f.sources.Fetch(ctx, reference, nil)
		if err != nil {
			return file{}, err
		}
		return f.opened(response.URL, response.Body)
	}
	name := f.locate(reference)
	data, err := f.sources.ReadFile(name)
	if err != nil {
		return file{name: f.display(name)}, err
	}
	return f.opened(f.display(name), data)
}

func (b *build) hideLiteral(_ context.Context, _ *folder, literal string) (string, error) {
	b.hidePairs(literal)
	if strings.Index(literal, "=") < 1 {
		return "", &fault.Error{Fault: "a literal is not KEY=VALUE", Fix: "give it a key"}
	}
	return literal, nil
}

// files stages a generator's KEY=PATH byte for byte. The key defaults to the file's name.
func (b *build) files(isSecret bool) stager {
	return func(ctx context.Context, f *folder, reference string) (string, error) {
		key, name, hasKey := strings.Cut(reference, "=")
		if u, err := url.Parse(reference); err == nil && isURL(reference) {
			key, name = path.Base(u.Path), reference
		} else if !hasKey {
			key, name = path.Base(reference), reference
		}
		found, err := f.read(ctx, name)
		if isSecret {
			b.hidePairs(string(found.data))
		}
		return key + "=" + b.stage.add(entry{name: found.name, data: found.data}), err
	}
}

func (b *build) stageYAML(ctx context.Context, f *folder, reference string) (string, error) {
	found, err := f.read(ctx, reference)
	if err != nil {
		return "", err
	}
	text, _, err := b.decode(found)
	return b.stage.add(entry{name: found.name, data: []byte(text)}), err
}

// isInline tells YAML from a path, in the fields that take either.
func isInline(reference string) bool {
	return strings.Contains(reference, "\n") || strings.HasPrefix(reference, "{")
}

func (b *build) checkInline(_ context.Context, _ *folder, patch string) (string, error) {
	_, _, err := b.decode(file{data: []byte(patch)}) // with no name, a fault is placed at the field
	return patch, err
}

// stageMergePatch stages inline text too, since Kustomize would try it as a URL if it were no patch.
func (b *build) stageMergePatch(ctx context.Context, f *folder, reference string) (string, error) {
	if !isInline(reference) {
		return b.stageYAML(ctx, f, reference)
	}
	_, err := b.checkInline(ctx, f, reference)
	return b.stage.add(entry{name: "an inline patch", data: []byte(reference)}), err
}
