package confined

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/argocd/builtin"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

// openFolder is a source at its path, under that folder's overrides.
type openFolder struct {
	*openSource
	req     *render.Request
	sources *sandbox.Sources
	// overridden is the source as it renders, and overrides names the files that made it so.
	overridden map[string]any
	overrides  []string
	kind       builtin.Type
}

// enter may return a folder beside an error. The caller must leave it.
func (r *rendering) enter(s *openSource, req *render.Request) (*openFolder, error) {
	dir, err := s.folder()
	if err != nil {
		return nil, err
	}
	f := &openFolder{openSource: s, req: req}
	if f.sources, err = r.host.Open(s.tree.Dir, dir, req); err != nil {
		return nil, err
	}
	if f.overridden, f.overrides, err = argocd.Override(builtin.Normalize(s.spec), f.sources, req.AppName()); err != nil {
		return f, err
	}
	f.kind, err = r.typeOf(f)
	s.result.Type = string(f.kind)
	return f, err
}

func (f *openFolder) leave() {
	note(f.result, f.sources.Tree)
	_ = f.sources.Close()
}

func (r *rendering) builtIn(f *openFolder, refs map[string]render.Files) *builtin.Source {
	return &builtin.Source{Spec: f.overridden, Request: f.req, Sources: f.sources, Root: f.root, Revisions: f.tree.Revisions, Refs: refs, Release: r.job.App.Setting.Release}
}

func (r *rendering) source(ctx context.Context, s *openSource, req *render.Request, refs map[string]render.Files) (*render.Result, error) {
	f, err := r.enter(s, req)
	if f != nil {
		defer f.leave()
	}
	if err != nil {
		return nil, err
	}
	if r.config.Explain {
		r.result.Explanation = append(r.result.Explanation, s.describe(f.overrides))
	}
	ctx, keepExplanation := r.explaining(ctx)
	defer keepExplanation()
	if f.kind == builtin.Plugin {
		if req, err = r.pluginRequest(f); err != nil {
			return nil, err
		}
		return r.plugin(ctx, req, f.sources, s.tree.Local)
	}
	objects, err := r.builtIn(f, refs).Render(ctx, f.kind)
	r.place(objects, f.sources.Tree, s.tree.Local)
	r.recordRandomness(f.sources)
	r.result.Warnings = append(r.result.Warnings, f.sources.Warnings()...)
	// Argo CD needs no grant for its own types of source.
	if errors.Is(err, fault.NotGranted) {
		refusal := fault.From(err)
		refusal.Kind, err = errors.Join(fault.Unsupported, refusal.Kind), refusal
	}
	return &render.Result{Objects: objects, YAML: render.Encode(objects)}, r.noteEncrypted(f.sources, err)
}

// folder checks the source's path through its root, which records a missing one.
func (s *openSource) folder() (string, error) {
	switch {
	case s.isRemote():
		return ".", nil
	case s.Path == "":
		return "", &fault.Error{Fault: "the source has neither a path nor a chart", Fix: "add one; the repository's root is `path: .`"}
	}
	_, err := s.root.Stat(s.Path)
	if errors.Is(err, fs.ErrNotExist) {
		err = &fault.Error{Fault: fmt.Sprintf("the path %s does not exist in %s", s.Path, s.origin()), Fix: "correct the source's path, which starts at the repository's root"}
	}
	return s.Path, err
}

func (s *openSource) origin() string {
	if s.tree.Local {
		return "the local files"
	}
	return s.PrintableURL() + " at " + cmp.Or(s.tree.Commit, "its newest version")
}

func (s *openSource) describe(overrides []string) string {
	text := fmt.Sprintf("source %s: %s, from %s", cmp.Or(s.Chart, path.Clean(s.Path)), s.result.Type, s.origin())
	if len(overrides) > 0 {
		text += ", under " + strings.Join(overrides, " and ")
	}
	return text
}

func (r *rendering) typeOf(f *openFolder) (builtin.Type, error) {
	declared, err := builtin.DeclaredType(f.overridden)
	switch {
	case err != nil:
		return "", err
	case f.isRemoteChart() && declared != "" && declared != builtin.Helm:
		return "", &fault.Error{Fault: fmt.Sprintf("a source from a registry can be rendered here only with Helm, and this one's type is %s", declared), Kind: fault.Unsupported}
	case f.isRemoteChart():
		return builtin.Helm, nil
	case declared != "":
		return declared, nil
	case r.config.Discover && r.renderer.Claims(f.req, f.sources) != "":
		return builtin.Plugin, nil
	}
	return builtin.Detect(f.sources)
}

// pluginRequest fails for a source that some other sidecar would get.
func (r *rendering) pluginRequest(f *openFolder) (*render.Request, error) {
	plugin, err := argocd.PluginOf(f.overridden)
	if err != nil {
		return nil, err
	}
	req := plugin.Request(f.req.Build, r.host.Policy.Plugins)
	_, shipped := argocd.PluginEngines[plugin.Name]
	engine, added := r.config.Plugins[plugin.Name]
	switch {
	case req.Plugin != nil: // the policy is the sidecar's own word
	case added:
		req.Engine = engine
	case r.config.StandIns[plugin.Name] != nil:
		req.Plugin, r.hasStandIn = r.config.StandIns[plugin.Name], true
	case plugin.Name == "" && r.renderer.Claims(req, f.sources) == "":
		return nil, &fault.Error{Fault: "its plugin has no name, and argocd-loom would not claim the folder", Fix: "if it is meant for argocd-loom, set plugin.name to loom", Kind: fault.Unsupported}
	case plugin.Name != "" && !shipped:
		return nil, &fault.Error{Fault: fmt.Sprintf("it needs the plugin %q", plugin.Name), Fix: "give it a stand-in under `plugins` in .argocd-loom.yaml; if argocd-loom serves that name, pass it with --plugin NAME[=ENGINE], or pass the --policy that has it", Kind: fault.Unsupported}
	}
	return req, nil
}
