package preview

import (
	"context"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/filetree"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// Find returns what may be a root at or below name, a slash-separated path from
// the root: the Applications and ApplicationSets in YAML and JSON files, in path
// order, and then the kustomizations and charts that make some. A missing name has
// none. It passes over templates and patches. A broken file that seems to hold an
// Application becomes one with a Fault, which fails to render. Skip, if not nil,
// names files and folders to leave out.
func (s *Side) Find(ctx context.Context, name string, skip func(name string) bool) ([]*Application, error) {
	all := &listing{files: s.files, skip: skip, seen: map[string]bool{}}
	if err := all.add(path.Clean(name)); err != nil {
		return nil, err
	}
	found, err := s.searchAll(ctx, all.manifests)
	if err != nil {
		return nil, err
	}
	guesses, err := s.topKustomizations(ctx, all.kustomizations, found)
	for _, chart := range all.charts {
		guesses = append(guesses, s.chartGuesses(chart, found.values)...)
	}
	return append(found.apps, guesses...), err
}

// listing holds the paths that a search looks at. None passes through a symlink.
type listing struct {
	files filetree.FS
	skip  func(name string) bool
	seen  map[string]bool

	manifests, kustomizations, charts []string
}

func (l *listing) has(dir, name string) bool {
	_, err := l.files.Reader.Lstat(path.Join(dir, name))
	return err == nil
}

// target returns where a path leads, or "" if that is nowhere in the repository.
func (l *listing) target(name string) string {
	resolved, err := l.files.Resolve(name)
	if err != nil || slices.Contains(strings.Split(resolved, "/"), ".git") {
		return ""
	}
	return resolved
}

func (l *listing) add(given string) error {
	start := l.target(given)
	if start == "" {
		return nil
	}
	return fs.WalkDir(l.files, start, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		skipped := l.seen[name] || name != start && l.skip != nil && l.skip(name)
		switch {
		case entry.IsDir():
			isChartTemplates := entry.Name() == "templates" && l.has(path.Dir(name), "Chart.yaml")
			if skipped || isChartTemplates || entry.Name() == ".git" || entry.Name() == "node_modules" {
				return fs.SkipDir
			}
		case skipped:
		case entry.Type()&fs.ModeSymlink != 0:
			return l.add(name)
		case !entry.Type().IsRegular():
		case slices.Contains(kustomizationNames, entry.Name()):
			l.kustomizations = append(l.kustomizations, name)
		case entry.Name() == "Chart.yaml":
			if above := path.Dir(path.Dir(name)); path.Base(above) != "charts" || !l.has(path.Dir(above), "Chart.yaml") {
				l.charts = append(l.charts, path.Dir(name))
			}
		case render.IsManifestName(name) || name == start && render.IsManifestName(given):
			l.manifests = append(l.manifests, name)
		default:
			return nil // a symlink may still give it a manifest's name
		}
		l.seen[name] = true
		return nil
	})
}

// findings are the Applications in some files.
type findings struct {
	apps []*Application
	// files hold those, or parts of Applications that patches may complete.
	files []string
	// values may be those of a remote chart that makes Applications of this repository.
	values []string
}

func (f *findings) add(more findings) {
	f.apps, f.files, f.values = append(f.apps, more.apps...), append(f.files, more.files...), append(f.values, more.values...)
}

// searchAll returns the findings of the named files, in their order.
func (s *Side) searchAll(ctx context.Context, names []string) (all findings, err error) {
	const filesPerJob = 64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.session.config.Workers + 1)
	pending := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.session.findings.has(s.locate(name)) })
	for batch := range slices.Chunk(pending, filesPerJob) {
		group.Go(func() error { return s.search(ctx, batch) })
	}
	if err := group.Wait(); err != nil {
		return all, err
	}
	for _, name := range names {
		all.add(s.session.findings.get(s.locate(name)))
	}
	for _, app := range all.apps {
		all.files = append(all.files, app.At.File)
	}
	return all, nil
}

// readSmall returns nothing for a file that no render could read either.
func (s *Side) readSmall(name string) ([]byte, error) {
	if info, err := s.files.Stat(name); err == nil && info.Size() > int64(s.session.config.Options.Policy.Limits.Input) {
		return nil, nil
	}
	return s.files.ReadFile(name)
}

// search stores the findings of each named file in s.session.findings.
func (s *Side) search(ctx context.Context, names []string) error {
	work, byFile := &Job{Task: Search}, map[string]*findings{}
	for _, name := range names {
		data, err := s.readSmall(name)
		if err != nil {
			return err
		}
		text, found := yamlval.Text(data), &findings{}
		byFile[name] = found
		switch mayHoldApplication := strings.Contains(text, Group) && strings.Contains(text, KindApplication); {
		case mayHoldApplication && HoldsApplication(text):
			found.files = []string{name}
			work.Files = append(work.Files, File{name, data})
			continue
		case mayHoldApplication:
			work.Files = append(work.Files, File{name, data})
		}
		if s.givesOwnRepoURL(text) {
			found.values = []string{name}
		}
	}
	reply, err := &Reply{}, error(nil)
	if len(work.Files) > 0 {
		reply, err = s.session.do(ctx, work)
	}
	switch {
	case err == nil:
		for _, app := range reply.Result.Children {
			byFile[app.At.File].apps = append(byFile[app.At.File].apps, app)
		}
	case ctx.Err() != nil:
		return err
	case len(names) == 1:
		byFile[names[0]] = &findings{apps: []*Application{BrokenFile(names[0], err)}}
	default:
		// One of the files ended the worker. It must not hide the others.
		for _, name := range names {
			if err := s.search(ctx, []string{name}); err != nil {
				return err
			}
		}
		return nil
	}
	for name, found := range byFile {
		s.session.findings.set(s.locate(name), *found)
	}
	return nil
}

var applicationKind = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(kind|\s*"kind"): *["']?Application(Set)?["']?,?\s*(#.*)?$`)
})

// HoldsApplication reports whether a text, which need not be YAML, has the lines that start one.
func HoldsApplication(text string) bool {
	return strings.Contains(text, Group) && applicationKind().MatchString(text)
}

// BrokenFile stands in for the Applications of a file that cannot be read.
func BrokenFile(name string, err error) *Application {
	return &Application{Kind: KindApplication, Name: name, At: fault.Position{File: name}, Found: true, Fault: err.Error()}
}
