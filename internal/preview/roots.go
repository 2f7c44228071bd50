package preview

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
)

// Scope says which roots a command is about.
type Scope struct {
	Config *repoconfig.File
	// Path is a file or a folder, slash-separated and from the root. Unless it is
	// ".", what is found there takes the place of the configured roots.
	Path string
	// Instances, if set, names the configured instances to take.
	Instances []string
	// Skip, if set, names files and folders to leave out.
	Skip func(name string) bool
	// IsPast says that the side may be older than Config, and lack the files that it names.
	IsPast bool
}

// Roots are where a walk starts.
type Roots struct {
	Applications []*Application
	// Unmatched are the configured roots that name nothing on this side.
	Unmatched []repoconfig.Root
}

// Roots returns the configured roots, or else those that [Side.Find] finds.
func (s *Side) Roots(ctx context.Context, scope Scope) (roots Roots, err error) {
	if scope.Path != "." || !scope.Config.HasRoots() {
		found, err := s.Find(ctx, scope.Path, scope.Skip)
		if err != nil {
			return roots, err
		}
		roots.Applications, err = s.Adopt(ctx, scope, found)
		return roots, err
	}
	for _, configured := range scope.instances() {
		home, err := s.instance(ctx, scope, configured)
		if err != nil {
			return roots, err
		}
		for _, root := range configured.Roots {
			apps, err := s.resolve(ctx, root, home, scope.Skip)
			if err != nil {
				return roots, fault.At(root.At, err)
			}
			if len(apps) == 0 {
				roots.Unmatched = append(roots.Unmatched, root)
			}
			roots.Applications = append(roots.Applications, home.adopt(apps)...)
		}
	}
	return roots, nil
}

// Adopt gives Applications that the user named to the instance that must be meant:
// the only one in scope, or the only one with scope.Path among its files.
func (s *Side) Adopt(ctx context.Context, scope Scope, apps []*Application) ([]*Application, error) {
	candidates := scope.instances()
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(instance repoconfig.Instance) bool {
			return !slices.ContainsFunc(instance.Roots, func(root repoconfig.Root) bool {
				return root.File != "" && doublestar.MatchUnvalidated(path.Clean(root.File), scope.Path)
			})
		})
	}
	var configured repoconfig.Instance
	if len(candidates) == 1 {
		configured = candidates[0]
	}
	home, err := s.instance(ctx, scope, configured)
	if err != nil {
		return nil, err
	}
	return home.adopt(apps), nil
}

func (s Scope) instances() []repoconfig.Instance {
	return slices.DeleteFunc(slices.Clone(s.Config.Instances), func(instance repoconfig.Instance) bool {
		return s.Instances != nil && !slices.Contains(s.Instances, instance.Name)
	})
}

// UnmatchedError is the fault of a configured root that names nothing.
func UnmatchedError(root repoconfig.Root) error {
	const fix = "correct the path, which starts at the repository's root, or remove the root"
	switch {
	case root.File != "":
		return &fault.Error{At: root.At, Fault: "no file that matches " + root.File + " holds an Application or an ApplicationSet", Fix: fix}
	case root.Folders != "":
		return &fault.Error{At: root.At, Fault: "no folder matches " + root.Folders, Fix: fix}
	}
	return &fault.Error{At: root.At, Fault: fmt.Sprintf("the path %v does not exist", root.Source["path"]), Fix: fix}
}

func (s *Side) resolve(ctx context.Context, root repoconfig.Root, home *instance, skip func(string) bool) ([]*Application, error) {
	switch {
	case root.File != "":
		files, err := glob(s.files, root.File, false, skip)
		if err != nil {
			return nil, err
		}
		found, err := s.searchAll(ctx, files)
		return found.apps, err
	case root.Folders != "":
		folders, err := glob(s.files, root.Folders, true, skip)
		return s.folderRoots(root, home, folders), err
	}
	dir := yamlval.Get[string](map[string]any(root.Source), "path")
	if s.typeOf(path.Join(".", dir)) == fs.ModeIrregular && root.Source["repoURL"] == nil {
		return nil, nil // the caller reports it as unmatched
	}
	name := cmp.Or(root.Name, dir, yamlval.Get[string](map[string]any(root.Source), "chart"))
	namespace := cmp.Or(root.Namespace, home.setting.Namespace, argocd.DefaultNamespace)
	return []*Application{s.session.standIn(name, root.At, root.Source, Destination{Server: argocd.LocalServer, Namespace: namespace})}, nil
}

func (s *Side) folderRoots(root repoconfig.Root, home *instance, folders []string) (apps []*Application) {
	destination := Destination{Server: argocd.LocalServer, Namespace: root.Namespace}
	if len(home.clusters) == 1 {
		destination.Server = home.clusters[0].Server
	}
	for _, folder := range folders {
		source := map[string]any{"path": folder}
		maps.Copy(source, root.Source)
		apps = append(apps, s.session.standIn(folder, fault.Position{File: folder}, source, destination))
	}
	return apps
}

// glob returns the files, or else the folders, that match a pattern.
func glob(files fs.FS, pattern string, folders bool, skip func(string) bool) ([]string, error) {
	names, err := doublestar.Glob(files, path.Clean(pattern), doublestar.WithNoFollow())
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		info, err := fs.Stat(files, name)
		return err != nil || info.IsDir() != folders || slices.Contains(strings.Split(name, "/"), ".git") || skip != nil && skip(name)
	}), err
}

// standIn returns what renders a source that was applied by hand, and so has no Application.
func (s *Session) standIn(name string, at fault.Position, source map[string]any, destination Destination) *Application {
	whole := map[string]any{"repoURL": s.repos.ownURL}
	maps.Copy(whole, source)
	release := path.Base(name)
	if release == "." {
		release = "root"
	}
	manifest := map[string]any{
		"metadata": map[string]any{"name": release},
		"spec":     map[string]any{"source": whole},
	}
	return &Application{Kind: KindFolder, Name: name, At: at, Destination: destination,
		Sources: []Source{SourceOf(whole)}, Manifest: yamlval.Encode(manifest)}
}
