package fetch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// checkOutSubmodules fills the submodules of parent's checkout recursively, as
// Argo CD does. Each needs a grant of its own, which `git submodule` would not check.
func (s *Session) checkOutSubmodules(ctx context.Context, parent *remote, parentURL string) error {
	if !exists(filepath.Join(parent.dir, ".gitmodules")) {
		return nil
	}
	configListing, configErr := parent.git(ctx, "config", "--null", "--list", "--blob", "HEAD:.gitmodules")
	treeListing, treeErr := parent.git(ctx, "ls-tree", "-r", "-z", "HEAD")
	if err := errors.Join(configErr, treeErr); err != nil {
		return err
	}
	config, sectionByPath := map[string]string{}, map[string]string{}
	for entry := range strings.SplitSeq(configListing, "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		config[key] = value
		if section, ok := strings.CutSuffix(key, ".path"); ok {
			sectionByPath[value] = section
		}
	}
	for entry := range strings.SplitSeq(treeListing, "\x00") {
		gitlink, isSubmodule := strings.CutPrefix(entry, "160000 commit ")
		commit, path, _ := strings.Cut(gitlink, "\t")
		section, isDeclared := sectionByPath[path]
		if !isSubmodule || !isDeclared || config[section+".update"] == "none" {
			continue
		}
		if err := s.checkOutSubmodule(ctx, resolveSubmoduleURL(parentURL, config[section+".url"]), commit, parent.dir, path); err != nil {
			return fmt.Errorf("submodule %s: %w", path, err)
		}
	}
	return nil
}

func (s *Session) checkOutSubmodule(ctx context.Context, repoURL, commit, parentDir, path string) error {
	// On a case-insensitive file system, a symlink in the same commit can shadow path.
	dir := parentDir
	for name := range strings.SplitSeq(path, "/") {
		dir = filepath.Join(dir, name)
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
			return &fault.Error{Fault: "its path is not a directory in the checkout", Fix: "rename the file or symlink that has the same path", Kind: fault.ErrRefused}
		}
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return &fault.Error{Fault: "its directory is not empty in the checkout", Fix: "rename the directory that has the same path", Kind: fault.ErrRefused}
	}
	submodule, err := s.openCloneRemote(ctx, repoURL, dir)
	if err != nil {
		return err
	}
	if _, err := submodule.checkOut(ctx, commit, 0); err != nil {
		return cloneError(ctx, submodule.name, err)
	}
	if err := s.checkOutSubmodules(ctx, submodule, repoURL); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(dir, ".git"))
}

// resolveSubmoduleURL resolves a submoduleURL that starts with ./ or ../ against parentURL, as git does.
func resolveSubmoduleURL(parentURL, submoduleURL string) string {
	if !strings.HasPrefix(submoduleURL, "./") && !strings.HasPrefix(submoduleURL, "../") {
		return submoduleURL
	}
	base := strings.TrimRight(parentURL, "/") + "/"
	for {
		segment, rest, _ := strings.Cut(submoduleURL, "/")
		switch segment {
		case ".":
		case "..":
			base = base[:strings.LastIndexAny(strings.TrimSuffix(base, "/"), "/:")+1] // the colon of user@host:path
		default:
			return base + submoduleURL
		}
		submoduleURL = rest
	}
}
