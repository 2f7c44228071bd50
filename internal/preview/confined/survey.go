package confined

import (
	"context"
	"errors"
	"maps"
	"path"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/argocd/builtin"
	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/render"
)

// survey finds what an Application reads. No fault ends it, since later sources
// have inputs too; a render will report the fault. If nothing had to be left
// out, its result is that of a render.
type survey struct {
	*rendering
	manifest map[string]any
	refs     map[string]render.Files
	// texts are the files that were read, and the sources' own values.
	texts [][]byte
	// encrypted holds the SOPS files among those.
	encrypted map[string]sops.Digests
	// unseen says that some templates are remote.
	unseen bool
}

func (r *rendering) survey(ctx context.Context) error {
	s := &survey{rendering: r, manifest: r.job.App.Definition(), refs: map[string]render.Files{}, encrypted: map[string]sops.Digests{}}
	sources, err := r.sourcesOf(s.manifest)
	if err != nil {
		return err
	}
	for _, source := range sources {
		if r.open(source) != nil {
			source.tree, r.result.Partial = preview.Tree{Dir: r.config.Empty, IsAbsent: true}, true
			if source.root, err = r.host.OpenTree(r.config.Empty, "."); err != nil {
				return err
			}
		}
		defer source.root.Close()
		defer note(source.result, source.root)
		if source.lend(s.refs) != nil || source.tree.IsAbsent {
			r.result.Partial = true
		}
	}
	var made render.Result
	for _, source := range sources {
		if !source.onlyLends(s.manifest) {
			s.source(ctx, source, &made)
		}
	}
	if !r.result.Partial {
		return r.finish(made.Objects, made.YAML)
	}
	for _, source := range sources {
		s.texts = append(s.texts, source.root.Contents()...)
		maps.Copy(s.encrypted, source.root.Encrypted())
	}
	r.result.Encrypted = s.encrypted
	r.result.Signs = signsIn(s.texts, s.unseen, r.config.RepoNames)
	if len(applicationsAmong(made.Objects, "")) > 0 {
		r.result.Signs.Applications, r.result.Signs.NamesRepository = true, true
	}
	return nil
}

// source adds to made the objects that it had to make.
func (s *survey) source(ctx context.Context, source *openSource, made *render.Result) {
	values := maps.Clone(source.spec)
	maps.DeleteFunc(values, func(key string, _ any) bool { return key == "repoURL" || key == "path" })
	s.texts = append(s.texts, yamlval.Encode(values))

	dry, run := dryrun.Start(ctx)
	folder, err := s.enter(source, s.request(s.manifest, source))
	if folder != nil {
		defer folder.leave()
	}
	switch {
	case folder != nil && source.isRemote():
		run.LeftOut, run.Unseen = true, true
		s.builtIn(folder, s.refs).ReadValueFiles(dry)
	case err != nil:
		run.LeftOut = true
	case folder.kind != builtin.Plugin:
		made.Objects = append(made.Objects, s.builtIn(folder, s.refs).ReadInputs(dry, folder.kind)...)
		// Argo CD has no such limits and refusals, so it may read on where we stopped.
		if folder.sources.PassedLimit() || errors.Is(run.Err, fault.ErrRefused) {
			s.result.IsAssumed = true
			s.assumeInputs(folder)
		}
	default:
		rendered := s.pluginSource(ctx, dry, folder)
		made.Objects, made.YAML = append(made.Objects, rendered.Objects...), append(made.YAML, rendered.YAML...)
	}
	if folder != nil {
		s.texts = append(s.texts, folder.sources.Contents()...)
		maps.Copy(s.encrypted, folder.sources.Encrypted())
	}
	s.result.Partial, s.unseen = s.result.Partial || run.LeftOut, s.unseen || run.Unseen
}

// pluginSource runs our own templates, since only that tells what they read.
func (s *survey) pluginSource(ctx, dry context.Context, folder *openFolder) *render.Result {
	run := dryrun.From(dry)
	req, err := s.pluginRequest(folder)
	if err == nil && s.job.Task == preview.Survey {
		var rendered *render.Result
		if rendered, err = s.plugin(dry, req, folder.sources, folder.tree.Local); err != nil && run.LeftOut {
			run.LeftOut = false // the step may only have lacked the objects before it
			rendered, err = s.plugin(ctx, req, folder.sources, folder.tree.Local)
		}
		if err == nil {
			return rendered
		}
	}
	// After a mistake in the files Argo CD reads no further either, so nothing is in doubt.
	// But it gets past one that a placeholder caused.
	isMistake := err != nil && fault.KindOf(err) == fault.BadInput && !folder.sources.Opener().HasPlaceholders()
	s.result.IsAssumed = s.result.IsAssumed || !isMistake
	s.assumeInputs(folder)
	// Most plugins wrap Helm or Kustomize, which may read beyond the folder.
	kind, _ := builtin.Detect(folder.sources)
	return &render.Result{Objects: s.builtIn(folder, s.refs).ReadInputs(dry, kind)}
}

// assumeInputs takes a source to read its folder and its manifest-generate-paths.
func (s *survey) assumeInputs(folder *openFolder) {
	dir := path.Join("/", folder.Path)
	annotation := yamlval.Get[string](s.manifest, "metadata", "annotations", argocd.GeneratePathsAnnotation)
	folder.result.Assumed = append(argocd.WatchedPaths(annotation, dir), dir)
}
