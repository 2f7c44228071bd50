// Package setup drafts a first .argocd-loom.yaml from what a repository holds.
package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
)

// Draft is what a search found, and what it could not tell.
type Draft struct {
	instances    []instance
	applications int
	doubts       []doubt
}

// ErrExists says that the repository has its file already.
var ErrExists = &fault.Error{At: fault.Position{File: repoconfig.Name}, Fault: "this file exists, and is left as it is",
	Fix: "edit it, or move it away to start anew"}

// Find drafts the file for one side. Skip names the files and folders to leave out.
func Find(ctx context.Context, side *preview.Side, skip func(name string) bool) (*Draft, error) {
	candidates, err := side.Roots(ctx, preview.Scope{Config: &repoconfig.File{}, Path: ".", Skip: skip})
	if err != nil {
		return nil, err
	}
	results := side.Walk(ctx, candidates.Applications, preview.Walk{Recursive: true,
		Render: func(ctx context.Context, app *preview.Application) *preview.Result {
			result := side.Outline(ctx, app, false)
			if result.Partial && (result.MayBeParent || result.IsAssumed) {
				return side.Complete(ctx, result)
			}
			return result
		}})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if len(results) == 0 {
		return nil, &fault.Error{Fault: "the repository has no Application or ApplicationSet, so there is nothing to write",
			Fix: "if they are kept elsewhere, write " + repoconfig.Name + " yourself, with a root such as `folders: apps/*`"}
	}
	// Leave out a root that fails, since it would fail every command that reads the file.
	usable := slices.DeleteFunc(slices.Clone(results), func(r *preview.Result) bool {
		return r.Failure != "" && (r.Application.IsGuess() || r.Application.Fault != "")
	})
	draft := &Draft{instances: instancesOf(usable, candidates.Applications), applications: len(usable)}
	draft.doubts = doubtsOf(side, results, draft.instances)
	return draft, nil
}

// Write creates the file in a folder. It replaces nothing, and follows no symlink.
func (d *Draft) Write(dir string) error {
	var text bytes.Buffer
	text.WriteString("# What argocd-loom cannot learn from the other files. docs/reference/configuration.md in argocd-loom has every key.\n")
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(struct {
		Version   int
		Instances []instance `yaml:",omitempty"`
	}{1, d.instances})
	if err != nil {
		return err
	}
	text.WriteString("\n")
	for line := range strings.Lines(d.Doubts()) {
		text.WriteString("# " + line)
	}
	file, err := os.OpenFile(filepath.Join(dir, repoconfig.Name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) //nolint:gosec // it is meant for git
	if errors.Is(err, fs.ErrExist) {
		return ErrExists
	} else if err != nil {
		return err
	}
	_, err = file.Write(text.Bytes())
	return errors.Join(err, file.Close())
}

// Summary says in one line what the file holds.
func (d *Draft) Summary() string {
	roots := 0
	for _, instance := range d.instances {
		roots += len(instance.Roots)
	}
	return fmt.Sprintf("Wrote %s. Instances: %d, roots: %d, Applications: %d.", repoconfig.Name, len(d.instances), roots, d.applications)
}
