package confined

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

// rendering is a worker's state during one job with an App.
type rendering struct {
	*handler
	job    *preview.Job
	reply  *preview.Reply
	result *preview.Result
	// hasStandIn says that another plugin would render a source.
	hasStandIn bool
}

func (r *rendering) do(ctx context.Context) (err error) {
	switch app := r.job.App; {
	case app.Kind == preview.KindSet:
		err = r.set()
	case app.Request != nil:
		err = r.folder(ctx)
	case r.job.Task == preview.Render:
		err = r.application(ctx)
	default:
		err = r.survey(ctx)
	}
	// The prefix is not redacted, so it may be told only if the message has it too.
	if missing, ok := errors.AsType[*policy.MissingURL](err); ok && strings.Contains(err.Error(), missing.Prefix) {
		r.result.MissingGrant = missing.Prefix
	}
	return err
}

// tree returns where a location's files are.
func (r *rendering) tree(at preview.Location) (preview.Tree, error) {
	i := slices.IndexFunc(r.job.Trees, func(t preview.Tree) bool { return t.Location == at })
	if i < 0 {
		r.reply.Needs = &at
		return preview.Tree{}, errors.New("the repository is not looked up yet")
	}
	found := r.job.Trees[i]
	if found.Fault != nil {
		r.result.MissingGrant = found.MissingGrant
		return found, found.Fault
	}
	return found, nil
}

// note records what was read from a tree, whether or not the render succeeded.
func note(s *preview.SourceResult, read *sandbox.Tree) {
	s.Inputs, s.Climbed = append(s.Inputs, read.Inputs()...), append(s.Climbed, read.Climbed()...)
}

func (r *rendering) folder(ctx context.Context) error {
	app, dir := r.job.App, r.job.Trees[0].Dir
	r.result.Sources = []preview.SourceResult{{Type: "Plugin", Local: true, Tree: dir}}
	sources, err := r.host.Open(dir, app.Sources[0].Path, app.Request)
	if err != nil {
		r.result.Sources[0].Inputs = []sandbox.Input{{Path: app.Sources[0].Path, Missing: true}}
		return err
	}
	defer sources.Close()
	defer note(&r.result.Sources[0], sources.Tree)
	req, warnings, err := argocd.OverrideRequest(app.Request, sources, r.host.Policy.Plugins)
	if err != nil {
		return err
	}
	r.result.Warnings = warnings
	ctx, keepExplanation := r.explaining(ctx)
	defer keepExplanation()
	rendered, err := r.plugin(ctx, req, sources, true)
	if err != nil {
		return err
	}
	return r.finish(rendered.Objects, rendered.YAML)
}

// explaining traces one source. Call keep afterwards, whether or not it rendered.
func (r *rendering) explaining(ctx context.Context) (_ context.Context, keep func()) {
	ctx, trace := explain.Start(ctx, explain.Options{Explain: r.config.Explain})
	return ctx, func() { r.result.Explanation = append(r.result.Explanation, trace.TakeLines()...) }
}

func (r *rendering) plugin(ctx context.Context, req *render.Request, sources *sandbox.Sources, isLocal bool) (*render.Result, error) {
	rendered, err := r.renderer.Render(ctx, req, sources)
	if err := r.noteEncrypted(sources, err); err != nil {
		return nil, err
	}
	r.place(rendered.Objects, sources.Tree, isLocal)
	r.recordRandomness(sources)
	r.result.Warnings = append(r.result.Warnings, rendered.Warnings...)
	r.result.SkippedFilters = append(r.result.SkippedFilters, sources.SkippedFilters()...)
	for name, value := range rendered.Generated {
		if r.result.Generated == nil {
			r.result.Generated = map[string]string{}
		}
		// Two sources may generate values of one name. Both must be masked.
		for r.result.Generated[name] != "" && r.result.Generated[name] != value {
			name += "'"
		}
		r.result.Generated[name] = value
	}
	if project := argocd.Project(req); len(rendered.Generated) > 0 && r.host.ThrowAwayKey == nil && r.host.Project != "" && r.host.Project != project {
		r.result.Warnings = append(r.result.Warnings, fmt.Sprintf("its generated values are not Argo CD's, since its project is %q and --project names another", project))
	}
	return rendered, nil
}

func (r *rendering) recordRandomness(sources *sandbox.Sources) {
	r.result.RandomFields = append(r.result.RandomFields, sources.Random().ListRandomFields()...)
	r.result.RanProgram = r.result.RanProgram || sources.RanProgram()
}

// finish fills the result. Encoded is the objects as YAML, or nil.
func (r *rendering) finish(objects []render.Object, encoded []byte) error {
	app := r.job.App
	namespace := app.Destination.Namespace
	if app.Kind == preview.KindSet {
		namespace = app.Namespace
	}
	kept := r.withoutRepeats(objects, namespace)
	if encoded == nil || len(kept) < len(objects) {
		encoded = render.Encode(kept)
	}
	if limits := r.host.Limits(); int64(len(encoded)) > limits.Output {
		return limits.OutputError()
	}
	r.result.YAML, r.result.Count, r.result.Children = encoded, len(kept), applicationsAmong(kept, namespace)
	if r.config.Inventory {
		r.result.Inventory = r.inventory(kept)
	}
	if r.config.NoYAML {
		r.result.YAML = nil
	}
	return nil
}

// withoutRepeats keeps the last of the objects that share an identity, as Argo CD does.
func (r *rendering) withoutRepeats(objects []render.Object, namespace string) []render.Object {
	type objectID struct{ group, kind, namespace, name string }
	seen := make(map[objectID]bool, len(objects))
	kept := make([]render.Object, 0, len(objects))
	for _, object := range slices.Backward(objects) {
		version := object.APIVersion()
		id := objectID{version[:strings.IndexByte(version, '/')+1], object.Kind(), cmp.Or(object.Namespace(), namespace), object.Name()}
		if seen[id] && id.name != "" {
			r.result.Warnings = append(r.result.Warnings, fmt.Sprintf("%s %s appears again; Argo CD keeps the last", id.kind, id.name))
			continue
		}
		seen[id], kept = true, append(kept, object)
	}
	slices.Reverse(kept)
	return kept
}
