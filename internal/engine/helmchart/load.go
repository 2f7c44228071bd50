package helmchart

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// loader gathers one chart.
type loader struct {
	sources render.Sources
	// budget is how much larger the unpacked chart may grow. Sources counts a
	// file once, however many symlinks reach it, and an archive only as packed.
	budget int64
}

func (l *loader) spend(byteCount int64, what string) error {
	if l.budget -= byteCount; l.budget < 0 {
		return &fault.Error{
			Fault: fmt.Sprintf("with %s, the unpacked chart passes the input limit of %d bytes", what, l.sources.Limits().Input),
			Fix:   "leave files out with .helmignore, or ask the operator to raise limits.input in the policy",
			Kind:  fault.Limit,
		}
	}
	return nil
}

func (l *loader) load(ctx context.Context, opts Options) (*chart, error) {
	if opts.Repo != "" || strings.Contains(opts.Chart, "://") {
		if opts.Fetch == nil {
			opts.Fetch = l.sources.Chart
		}
		return l.loadRemote(ctx, opts.Fetch, render.ChartRef{Repo: opts.Repo, Chart: opts.Chart, Version: opts.Version, SHA256: opts.SHA256})
	}
	if opts.Version != "" || opts.SHA256 != "" {
		return nil, &fault.Error{Fault: "a chart in the repository takes no version and no sha256", Fix: "remove them, or set repo"}
	}
	return l.loadLocal(cmp.Or(opts.Chart, "."))
}

func (l *loader) loadRemote(ctx context.Context, fetch func(context.Context, render.ChartRef) (*render.Response, error), ref render.ChartRef) (*chart, error) {
	if ref.Repo != "" && !strings.Contains(ref.Repo, "://") {
		ref.Repo = "oci://" + ref.Repo
	}
	response, err := fetch(ctx, ref)
	if err != nil {
		return nil, err
	}
	return l.loadArchive(response.URL, response.Body)
}

func (l *loader) loadArchive(origin string, archive []byte) (*chart, error) {
	files, err := l.unpack(origin, archive)
	if err != nil {
		return nil, err
	}
	return l.assemble(origin, files, 0)
}

func (l *loader) loadLocal(name string) (*chart, error) {
	name = path.Clean(name)
	info, err := l.sources.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		archive, err := l.sources.ReadFile(name)
		if err != nil {
			return nil, err
		}
		return l.loadArchive(name, archive)
	}
	// Before the walk, which could be of a whole repository.
	if _, err := l.sources.Stat(path.Join(name, "Chart.yaml")); err != nil {
		return nil, err
	}
	ignoreFile := path.Join(name, ".helmignore")
	data, err := l.sources.ReadFile(ignoreFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := parseIgnore(ignoreFile, data)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	if err := l.walk(name, "", rules, files); err != nil {
		return nil, err
	}
	c, err := l.assemble(name, files, 0)
	if err != nil {
		return nil, err
	}
	c.isFolder, c.ignored = true, rules
	return c, nil
}

func (l *loader) walk(root, within string, rules ignoreRules, files map[string][]byte) error {
	entries, err := l.sources.ReadDir(path.Join(root, within))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(within, entry.Name)
		if rules.ignores(name, entry.IsDir) {
			continue
		}
		place := path.Join(root, name)
		if entry.IsDir {
			err = l.walk(root, name, rules, files)
		} else {
			files[name], err = l.sources.ReadFile(place)
			files[name] = bytes.TrimPrefix(files[name], []byte("\uFEFF")) // as Helm does
		}
		if err != nil {
			return err
		}
		if err := l.spend(fileOverheadBytes+int64(len(files[name])), place); err != nil {
			return err
		}
	}
	return nil
}
