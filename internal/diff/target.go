package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
)

// openTarget returns the repository and the target's path in it. The working
// tree need not have the target: the change may delete it.
func openTarget(ctx context.Context, root, target string) (repo *gitrepo.Repo, name string, err error) {
	dir, err := filepath.Abs(cmp.Or(target, root))
	if err != nil {
		return nil, "", err
	}
	rest := ""
	for info, err := os.Stat(dir); err != nil || !info.IsDir(); info, err = os.Stat(dir) {
		dir, rest = filepath.Dir(dir), filepath.Join(filepath.Base(dir), rest)
	}
	if dir, err = gitrepo.RealPath(dir); err != nil {
		return nil, "", err
	}
	if repo, err = gitrepo.Open(ctx, cmp.Or(root, dir)); err != nil {
		return nil, "", fmt.Errorf("%w\n  fix: run diff in a git checkout, with git on PATH", err)
	}
	if repo.Sparse(ctx) {
		return nil, "", errors.New("this is a sparse checkout, whose missing files would show as deleted\n  fix: run git sparse-checkout disable")
	}
	if target == "" {
		return repo, ".", nil
	}
	name, err = filepath.Rel(repo.Root, filepath.Join(dir, rest))
	if err != nil || !filepath.IsLocal(name) {
		return nil, "", fmt.Errorf("%s is not in the repository %s", target, repo.Root)
	}
	return repo, filepath.ToSlash(name), nil
}

func (t *tree) stat(name string) os.FileInfo {
	info, _ := t.Files().Stat(name)
	return info
}

// useFolder makes the target the one root of each side that has it, unless the
// change only deletes the Applications there.
func (r *run) useFolder(ctx context.Context) error {
	target, name, head, base := r.Target, r.name, r.head, r.base
	if !r.FolderOnly && (target == "" || !head.HasRecipe(name) && !base.HasRecipe(name)) && len(r.walk(ctx, base, base.roots)) > 0 {
		return nil
	}
	switch info := cmp.Or(head.stat(name), base.stat(name)); {
	case target == "" && r.FolderOnly:
		return errors.New("--env, --parameter, --engine, --namespace and --app-name are for one Application's folder\n  fix: name the folder, as in diff --base " + r.Base + " .")
	case target == "":
		return errors.New("the repository has no Application or ApplicationSet\n  fix: name one Application's folder, as in diff --base " + r.Base + " ., or list roots in " + repoconfig.Name)
	case info == nil:
		return fmt.Errorf("%s is in neither the working tree nor %s\n  fix: correct the path", target, r.Base)
	case !info.IsDir() && r.FolderOnly:
		return fmt.Errorf("%s is a file, and --env, --parameter, --engine, --namespace and --app-name are for a folder", target)
	case !info.IsDir():
		return fmt.Errorf("%s holds no Application or ApplicationSet\n  fix: if it is a template, name its folder", target)
	}
	req, err := r.StandIn(gitrepo.Folder{Root: head.Dir(), Dir: name})
	if err != nil {
		return err
	}
	for _, side := range []*tree{head, base} {
		if side.roots = nil; side.stat(name) != nil {
			side.roots = []*preview.Application{preview.Folder(name, req)}
		}
	}
	return nil
}
