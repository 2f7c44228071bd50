package preview

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
)

const stdinName = "-"

// IsFile reports whether a command's PATH is a file of Applications, or - for stdin.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return path == stdinName || err == nil && !info.IsDir()
}

// LocateInput is gitrepo.Locate for a folder or a file of Applications. Such a file
// may lie outside the repository, which is then the working directory's.
func LocateInput(path, root string) (gitrepo.Folder, error) {
	if !IsFile(path) {
		return gitrepo.Locate(path, root)
	}
	if root == "" {
		at, err := gitrepo.Locate(filepath.Dir(path), "")
		if _, notGit := os.Lstat(filepath.Join(at.Root, ".git")); err == nil && notGit == nil {
			return at, nil
		}
		return gitrepo.Locate(".", "")
	}
	return gitrepo.Locate(root, root)
}

// Read reads a file that holds at least one Application or ApplicationSet. It also counts the other objects.
func (s *Session) Read(ctx context.Context, path string) (apps []*Application, others int, err error) {
	var data []byte
	if path == stdinName {
		path = "stdin"
		data, err = io.ReadAll(os.Stdin)
	} else {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, 0, err
	}
	answer, err := s.pool.Do(ctx, &Job{Task: Parse, Files: []File{{path, data}}})
	switch {
	case err != nil:
		return nil, 0, fault.At(fault.Position{File: path}, err)
	case answer.Fault != nil:
		return nil, 0, answer.Fault
	case len(answer.Reply.Result.Children) == 0:
		return nil, 0, &fault.Error{At: fault.Position{File: path}, Fault: "this file has no Application or ApplicationSet", Fix: "to render templates, give their folder"}
	}
	return answer.Reply.Result.Children, answer.Reply.Result.Count, nil
}
