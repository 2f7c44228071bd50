package diff

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
)

// configs holds .argocd-loom.yaml as each part of a diff takes it. A pull
// request's author is not trusted, so whatever can hide a change comes from the base.
type configs struct {
	// base and head give each side its roots, its clusters and its release.
	base, head *repoconfig.File
	// trusted gives aliases, plugins, skip, ignore and silence.
	trusted *repoconfig.File
	// isCallers says that the caller chose the file, so that no change can alter it.
	isCallers bool
	warnings  []string
}

func (r *Request) readConfigs(ctx context.Context, repo *gitrepo.Repo, commit string, isIgnored bool) (configs, error) {
	head, err := repoconfig.Load(r.ConfigFile, repo.Root)
	if err != nil || r.ConfigFile != "" || isIgnored {
		return configs{base: head, head: head, trusted: head, isCallers: true}, err
	}
	data, err := repo.ReadFile(ctx, commit, repoconfig.Name, repoconfig.MaxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return configs{}, err
	}
	lack := "the base has no " + repoconfig.Name
	if err == nil {
		base, err := repoconfig.Parse(repoconfig.Name, data)
		if err == nil {
			if head.IsAbsent() {
				head = base
			}
			return configs{base: base, head: head, trusted: base}, nil
		}
		lack = "the base's " + repoconfig.Name + " is invalid"
	}
	trusted := *head
	trusted.Skip, trusted.Ignore, trusted.Silence = nil, nil, nil
	c := configs{base: head, head: head, trusted: &trusted}
	if !head.IsAbsent() {
		c.warnings = []string{lack + ", so the working tree's serves both sides, without its skip and ignore"}
		if head.Silence != nil {
			c.warnings[0] += ", and silences nothing"
		}
	}
	return c, nil
}

func (c configs) hasInstances() bool { return len(c.base.Instances)+len(c.head.Instances) > 0 }

// addTo adds the file's skip, ignore and silence to the flags'.
func (c configs) addTo(options *Options) error {
	if err := options.Selection.AddSkip(c.trusted); err != nil {
		return err
	}
	for _, text := range c.trusted.Ignore {
		rule, err := ParseRule(text.Value)
		if err != nil {
			return fault.At(text.At, fmt.Errorf("ignore: %w", err))
		}
		options.Ignore = append(options.Ignore, rule)
	}
	if options.Check == nil {
		return nil
	}
	return options.Check.AddSilences(c.trusted)
}

// checkUnmatched fails for a root of the head that names nothing on either side.
func checkUnmatched(ctx context.Context, unmatched []repoconfig.Root, base *tree, scope preview.Scope) error {
	if len(unmatched) == 0 {
		return nil
	}
	inBase, err := base.Roots(ctx, scope)
	for _, root := range unmatched {
		if err != nil || slices.ContainsFunc(inBase.Unmatched, func(other repoconfig.Root) bool { return reflect.DeepEqual(other, root) }) {
			return preview.UnmatchedError(root)
		}
	}
	return nil
}

// compareUnderBaseRoots adds to a report what the head changes if Argo CD keeps the
// base's roots. To point a root at a frozen copy then hides nothing.
func (r *run) compareUnderBaseRoots(ctx context.Context, report *Report, scope preview.Scope) error {
	// What the head has dropped may be gone from its files too, such as a list of API versions.
	found, _ := r.head.Roots(ctx, scope)
	roots, places := found.Applications, preview.PlacesOf(found.Applications)
	for _, root := range r.base.roots {
		if !places[root.Place()] {
			roots = append(roots, root)
		}
	}
	// Under the names that the report has for them.
	baseRoots, roots := alignInstances(r.base.roots, r.head.roots), alignInstances(roots, r.head.roots)
	scope.IsPast = true
	other, err := r.compare(ctx, baseRoots, roots, len(scope.Config.Instances) == 0, scope)
	if err != nil {
		return err
	}
	if report.Check != nil {
		report.Check.Merge(other.Check)
	}
	reported := map[string]*Application{}
	for _, app := range report.Applications {
		reported[app.key()] = app
	}
	for _, app := range other.Applications {
		first := reported[app.key()]
		switch {
		case app.broken() && (app.Parent == "" || first != nil): // a root that has moved, or a failure that is told
		case first != nil && (first.Status == Removed || reflect.DeepEqual(first.Objects, app.Objects)):
		default:
			app.Warnings = append(app.Warnings, "this is under the base's "+repoconfig.Name+", whose roots Argo CD may still have")
			report.add(app)
			if first == nil {
				report.Summary.Applications.Unchanged = max(report.Summary.Applications.Unchanged-1, 0)
			}
		}
	}
	slices.SortStableFunc(report.Applications, byPlace)
	return nil
}

func (a *Application) key() string {
	return strings.Join([]string{a.Instance, a.Cluster, a.Kind, a.Namespace, a.Name}, "\x00")
}
