package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/render"
)

// ParseRepoURL also reads git's short form for ssh, user@host:path. What is no
// URL becomes a bare path.
func ParseRepoURL(text string) *url.URL {
	text = strings.TrimSpace(text)
	if host, rest, ok := strings.Cut(text, ":"); ok && !strings.Contains(host, "/") && !strings.HasPrefix(rest, "//") {
		text = "ssh://" + host + "/" + strings.TrimPrefix(rest, "/")
	}
	u, err := url.Parse(text)
	if err != nil {
		return &url.URL{Path: text[strings.LastIndexByte(text, '@')+1:]}
	}
	return u
}

// Clone returns the directory in cache that holds a granted repository's files and submodules at
// a revision, and fetches them if they are not there yet. A folder appears
// whole or not at all, so readers need no lock. Work is an empty folder on the
// cache's file system, which Clone may move into it.
func (s *Session) Clone(ctx context.Context, repoURL, revision, tagPrefix, cache, work string) (dir, commit string, err error) {
	u := ParseRepoURL(repoURL)
	name := policy.Printable(u)
	if err := s.access.CheckURL(u); err != nil {
		return "", "", err
	}
	folderOf := func(commit string) string {
		// Directories without the format's version lack their submodules.
		return filepath.Join(cache, fmt.Sprintf("v2-%.8x-%s", sha256.Sum256([]byte(name)), commit))
	}
	commit = strings.ToLower(revision)
	pinned := IsCommitID(commit)
	if pinned && exists(folderOf(commit)) {
		return folderOf(commit), commit, nil
	}
	if !pinned && s.access.Policy.RequirePins {
		return "", "", &fault.Error{Fault: name + " has no pin, and the policy sets requirePins",
			Fix: "give a full commit ID as its revision, or pass --repo URL=DIR", Kind: fault.NotGranted}
	}

	limit := s.access.Policy.Limits.Time
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(limit), &fault.Error{Fault: fmt.Sprintf("it passed the time limit of %s", limit),
		Fix: "pass --repo URL=DIR with a checkout of it, or raise limits.time in the policy", Kind: fault.Limit})
	defer cancel()
	remote, err := s.openCloneRemote(ctx, repoURL, work)
	ref := commit
	if err == nil && !pinned {
		ref, commit, err = remote.resolve(ctx, revision, tagPrefix)
	}
	if err == nil && !exists(folderOf(commit)) {
		// The commit is newer than the listed one if the ref has just moved.
		if commit, err = remote.checkOut(ctx, ref, 0); err == nil {
			err = s.checkOutSubmodules(ctx, remote, strings.TrimSpace(repoURL))
		}
		if err == nil {
			err = publish(work, folderOf(commit))
		}
	}
	if err != nil {
		return "", "", cloneError(ctx, name, err)
	}
	return folderOf(commit), commit, nil
}

// openCloneRemote requires a grant by name: a clone can supply value files, so publicHosts opens none.
func (s *Session) openCloneRemote(ctx context.Context, repoURL, dir string) (*remote, error) {
	u := ParseRepoURL(repoURL)
	if err := s.access.CheckURL(u); err != nil {
		return nil, err
	}
	return s.openRemote(ctx, u, strings.TrimSpace(repoURL), dir, func(next *url.URL, _ bool) (policy.Route, error) {
		return policy.ByName, s.access.CheckURL(next)
	})
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func (r *remote) resolve(ctx context.Context, revision, tagPrefix string) (ref, commit string, err error) {
	listing, err := r.transfer(ctx, "ls-remote", "origin")
	if err != nil {
		return "", "", err
	}
	commits := map[string]string{}
	var tags []string
	for line := range strings.Lines(listing) {
		// An annotated tag is listed again after itself, with ^{} and its commit.
		id, name, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(line), "^{}"), "\t")
		commits[name] = id
		if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
			tags = append(tags, tag)
		}
	}
	revision = NewestTag(cmp.Or(revision, "HEAD"), tagPrefix, tags)
	for _, ref := range []string{revision, "refs/heads/" + revision, "refs/tags/" + revision} {
		if commit := commits[ref]; IsCommitID(commit) {
			return ref, commit, nil
		}
	}
	return "", "", &fault.Error{Fault: fmt.Sprintf("it has no branch or tag %q", revision), Fix: "name one that it has, or a full commit ID"}
}

func publish(work, folder string) error {
	if err := os.RemoveAll(filepath.Join(work, ".git")); err != nil {
		return err
	}
	if err := os.Rename(work, folder); err != nil && !exists(folder) { // or another process was first
		return err
	}
	return nil
}

func cloneError(ctx context.Context, name string, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if exit, ok := errors.AsType[*render.ExitError](err); ok {
		said, _, _ := strings.Cut(exit.Stderr, "\n")
		err = &fault.Error{Fault: said, Fix: "check the URL, the revision and your access, or pass --repo URL=DIR with a checkout of it"}
	}
	return fmt.Errorf("%s cannot be cloned: %w", name, err)
}
