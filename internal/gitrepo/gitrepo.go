// Package gitrepo reads a local repository by running git. It changes neither
// the checkout nor the index.
package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Repo is a work tree.
type Repo struct {
	// Root is absolute and free of symlinks.
	Root string

	readRemotes sync.Once
	remotes     []string
}

// Open returns the work tree that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	top, err := (&Repo{Root: dir}).line(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	root, err := filepath.EvalSymlinks(top)
	if err != nil {
		return nil, err
	}
	return &Repo{Root: root}, nil
}

// Remotes returns the remotes' names, with origin first.
func (r *Repo) Remotes(ctx context.Context) []string {
	r.readRemotes.Do(func() {
		out, _ := r.line(ctx, "remote")
		r.remotes = strings.Fields(out)
		if i := slices.Index(r.remotes, "origin"); i > 0 {
			r.remotes[0], r.remotes[i] = r.remotes[i], r.remotes[0]
		}
	})
	return r.remotes
}

// URLs returns the remotes' URLs, both as they are written and as insteadOf
// rewrites them. They may hold credentials: do not print them.
func (r *Repo) URLs(ctx context.Context) []string {
	var urls []string
	// git config fails when nothing matches.
	entries, _ := r.list(ctx, "config", "-z", "--get-regexp", `^remote\..*\.(push)?url$`)
	for _, entry := range entries {
		_, url, _ := strings.Cut(entry, "\n")
		urls = append(urls, url)
	}
	for _, remote := range r.Remotes(ctx) {
		if url, err := r.line(ctx, "remote", "get-url", "--", remote); err == nil {
			urls = append(urls, url)
		}
	}
	slices.Sort(urls)
	return slices.Compact(urls)
}

// CurrentBranch is empty if HEAD is detached.
func (r *Repo) CurrentBranch(ctx context.Context) string {
	ref, _ := r.line(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/")
}

// DefaultBranch returns the branch that a remote's HEAD names. A CI checkout
// often lacks that ref, so it falls back on main or master, if one exists.
func (r *Repo) DefaultBranch(ctx context.Context) string {
	places := []string{"refs/heads/"}
	for _, remote := range r.Remotes(ctx) {
		place := "refs/remotes/" + remote + "/"
		if ref, err := r.line(ctx, "symbolic-ref", "--quiet", place+"HEAD"); err == nil {
			return strings.TrimPrefix(ref, place)
		}
		places = append(places, place)
	}
	for _, name := range []string{"main", "master"} {
		for _, place := range places {
			if _, err := r.Resolve(ctx, place+name); err == nil {
				return name
			}
		}
	}
	return ""
}

// Branch returns the branch that ref names, without a remote: "main" for
// "origin/main". It is empty for a tag, a commit or an unknown ref.
func (r *Repo) Branch(ctx context.Context, ref string) string {
	full, err := r.revParse(ctx, ref, "--symbolic-full-name")
	if err != nil {
		return ""
	}
	if name, ok := strings.CutPrefix(full, "refs/heads/"); ok {
		return name
	}
	for _, remote := range r.Remotes(ctx) {
		if name, ok := strings.CutPrefix(full, "refs/remotes/"+remote+"/"); ok {
			return name
		}
	}
	return ""
}

// Tags returns the names of all tags.
func (r *Repo) Tags(ctx context.Context) []string {
	out, _ := r.line(ctx, "for-each-ref", "--format=%(refname:strip=2)", "refs/tags")
	return strings.Fields(out)
}

// ErrUnknownRef is wrapped by the error for a ref that names no commit here.
var ErrUnknownRef = errors.New("no such branch, tag or commit")

// Resolve returns the commit that ref names. Any text is safe as ref.
func (r *Repo) Resolve(ctx context.Context, ref string) (string, error) {
	object := ref
	// A suffix would become part of a ref such as ":/text".
	if ref == "" || strings.Contains(ref, ":") {
		var err error
		if object, err = r.revParse(ctx, ref); err != nil {
			return "", err
		}
	}
	commit, err := r.revParse(ctx, object+"^{commit}")
	if errors.Is(err, ErrUnknownRef) {
		err = fmt.Errorf("%w: %q", ErrUnknownRef, ref)
	}
	return commit, err
}

// MergeBase returns the newest commit that two commits share. It is empty if
// they share none, as in a shallow clone.
func (r *Repo) MergeBase(ctx context.Context, a, b string) string {
	commit, _ := r.line(ctx, "merge-base", "--", a, b)
	return commit
}

func (r *Repo) revParse(ctx context.Context, ref string, options ...string) (string, error) {
	unknown := fmt.Errorf("%w: %q", ErrUnknownRef, ref)
	if ref == "" || ref[0] == '-' || ref[0] == '^' || strings.Contains(ref, "\x00") {
		return "", unknown
	}
	out, err := r.line(ctx, slices.Concat([]string{"rev-parse", "--verify", "--quiet"}, options, []string{ref})...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", unknown
	}
	return out, err
}

func (r *Repo) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, invocation{}, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// list is for a command that ends each entry with a NUL.
func (r *Repo) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.run(ctx, invocation{}, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}

// repositoryVariables are set inside a git hook, and would win over the folder.
var repositoryVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}

// invocation holds the optional inputs of a git command.
type invocation struct {
	env   []string
	stdin io.Reader
}

func (r *Repo) run(ctx context.Context, call invocation, args ...string) (string, error) {
	// No hook runs, and a scratch index leaves no shared part in .git.
	quiet := []string{"--no-optional-locks", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=", "-c", "core.splitIndex=false"}
	cmd := exec.CommandContext(ctx, "git", append(quiet, args...)...)
	cmd.Dir, cmd.Stdin = r.Root, call.stdin
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(repositoryVariables, name)
	}), call.env...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], cmp.Or(strings.TrimSpace(stderr.String()), "failed"), err)
	}
	return string(out), nil
}
