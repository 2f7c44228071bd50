package confined

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/argocd/builtin"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

// openSource is one of an Application's sources, with its repository found.
type openSource struct {
	preview.Source
	spec   map[string]any
	tree   preview.Tree
	root   *sandbox.Tree
	result *preview.SourceResult
}

func (s *openSource) isRemoteChart() bool { return argocd.IsRemoteChart(s.RepoURL, s.Chart) }

// isRemote reports whether the source's templates are not here.
func (s *openSource) isRemote() bool { return s.isRemoteChart() || s.tree.IsAbsent }

func (s *openSource) onlyLends(manifest map[string]any) bool {
	return s.Path == "" && s.Chart == "" && len(yamlval.Get[[]any](manifest, "spec", "sources")) > 0
}

// sourcesOf returns the Application's sources, which are not open yet.
func (r *rendering) sourcesOf(manifest map[string]any) ([]*openSource, error) {
	app, specs := r.job.App, sourcesOf(manifest)
	if app.Name == "" {
		return nil, &fault.Error{Fault: "it has no name", Fix: "set metadata.name to some text"}
	}
	if len(specs) == 0 {
		return nil, &fault.Error{Fault: "it has no source", Fix: "add spec.source or spec.sources, or check their indentation"}
	}
	r.result.Sources = make([]preview.SourceResult, len(specs))
	sources := make([]*openSource, len(specs))
	for i, spec := range specs {
		sources[i] = &openSource{Source: app.Sources[i], spec: spec, result: &r.result.Sources[i]}
		r.result.Warnings = append(r.result.Warnings, builtin.FieldWarnings(spec, app.Setting.Release)...)
	}
	return sources, nil
}

func (r *rendering) application(ctx context.Context) error {
	manifest := r.job.App.Definition()
	sources, err := r.sourcesOf(manifest)
	if err != nil {
		return err
	}
	within := func(i int, err error) error {
		if len(sources) > 1 {
			return fmt.Errorf("spec.sources[%d]: %w", i, err)
		}
		return err
	}
	refs := map[string]render.Files{}
	for i, source := range sources {
		if err := r.open(source); err != nil {
			return within(i, err)
		}
		defer source.root.Close()
		defer note(source.result, source.root)
		if err := source.lend(refs); err != nil {
			return within(i, err)
		}
	}

	var objects []render.Object
	var encoded []byte
	for i, source := range sources {
		if source.onlyLends(manifest) {
			continue
		}
		rendered, err := r.source(ctx, source, r.request(manifest, source), refs)
		if err != nil {
			return within(i, err)
		}
		objects, encoded = append(objects, rendered.Objects...), append(encoded, rendered.YAML...)
	}
	return r.finish(objects, encoded)
}

func (r *rendering) open(s *openSource) (err error) {
	for _, key := range []string{"repoURL", "targetRevision", "path", "chart", "ref", "tagPrefix"} {
		if _, isText := s.spec[key].(string); !isText && s.spec[key] != nil {
			return &fault.Error{Fault: key + " is not a string", Fix: "quote it"}
		}
	}
	s.tree = preview.Tree{Dir: r.config.Empty, Commit: s.TargetRevision}
	if !s.isRemoteChart() {
		if s.tree, err = r.tree(s.Location(r.job.App.Setting.Release)); err != nil {
			return err
		}
		s.result.Local, s.result.Tree = s.tree.Local, s.tree.Dir
	}
	s.root, err = r.host.OpenTree(s.tree.Dir, ".")
	return err
}

// lend offers the source's files to the others, if it has a ref.
func (s *openSource) lend(refs map[string]render.Files) error {
	switch name := "$" + s.Ref; {
	case s.Ref == "":
	case s.Chart != "":
		return &fault.Error{Fault: "a source with a chart cannot have a ref", Fix: "take the value files from a git source"}
	case refs[name] != nil:
		return &fault.Error{Fault: "two sources have the ref " + s.Ref, Fix: "rename one"}
	default:
		refs[name] = s.root
	}
	return nil
}

// request holds Argo CD's variables for a source.
func (r *rendering) request(manifest map[string]any, s *openSource) *render.Request {
	app, config, commit := r.job.App, r.config, s.tree.Commit
	name := cmp.Or(yamlval.Get[string](manifest, "metadata", "name"), app.Name)
	if own := cmp.Or(config.Namespace, app.Setting.Namespace); own != "" && app.Namespace != "" && app.Namespace != own {
		name = app.Namespace + "_" + name
	}
	return &render.Request{Build: map[string]string{
		"ARGOCD_APP_NAME":                   name,
		"ARGOCD_APP_NAMESPACE":              app.Destination.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           cmp.Or(yamlval.Get[string](manifest, "spec", "project"), "default"),
		"ARGOCD_APP_REVISION":               commit,
		"ARGOCD_APP_REVISION_SHORT":         commit[:min(len(commit), 7)],
		"ARGOCD_APP_REVISION_SHORT_8":       commit[:min(len(commit), 8)],
		"ARGOCD_APP_SOURCE_REPO_URL":        s.RepoURL,
		"ARGOCD_APP_SOURCE_PATH":            s.Path,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision,
		"KUBE_VERSION":                      cmp.Or(config.KubeVersion, app.Setting.KubeVersion),
		"KUBE_API_VERSIONS":                 cmp.Or(strings.Join(config.APIVersions, ","), app.Setting.APIVersions),
	}}
}
