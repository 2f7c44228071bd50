// Package kustomization builds a kustomization with embedded Kustomize.
//
// Left alone, Kustomize fetches URLs and runs git and helm, whatever file
// system it is given. So it never sees a name that an author wrote. A build
// first follows every reference through render.Sources and stages what it
// finds in memory under a name of its own; Kustomize then builds from those.
package kustomization

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// Options say what to build. The zero value builds the Application's folder.
type Options struct {
	// Path is the kustomization's folder, from the Application's.
	Path string
	// Request gives charts their default namespace and the cluster's APIs, and
	// Edits their variables. It may be nil.
	Request *render.Request
	Edits   Edits
	// ArgoCD, if set, is the release whose own Kustomize source this previews.
	ArgoCD *argocd.Release
	// Checkout, if set, returns the files of a remote base's repository at a
	// ref if they are at hand, and else nil.
	Checkout func(repository *url.URL, ref string) render.Files

	// Inline, if not nil, is a YAML value to use in place of the folder's
	// kustomization file. It was written at InlineAt.
	Inline   any
	InlineAt fault.Position
	// Template, if not nil, rewrites the text of the folder's kustomization file.
	Template func(file, text string) (string, error)

	// Objects come before the kustomization's resources or, if Input is set,
	// in place of the resource of that name.
	Objects []render.Object
	Input   string

	// Hide, if set, is told of the data of Secrets and the values of charts, which an error may quote.
	Hide func(value any)
	// Warn, if set, is told of the charts' warnings.
	Warn func(message string)
}

// Kustomize keeps one OpenAPI schema for the whole process.
var schemaInUse sync.Mutex

// Objects returns what `kustomize build --enable-helm` would print. The caller
// must redact its errors; see [Options.Hide].
func Objects(ctx context.Context, sources render.Sources, opts Options) ([]render.Object, error) {
	schemaInUse.Lock()
	defer schemaInUse.Unlock()

	opts.Request = cmp.Or(opts.Request, &render.Request{})
	if opts.Hide == nil {
		opts.Hide = func(any) {}
	}
	if opts.Warn == nil {
		opts.Warn = func(string) {}
	}
	b := &build{opts: opts, limits: sources.Limits(), stage: newStage(), origins: origins{}}

	top := &folder{sources: sources, name: path.Clean(opts.Path)}
	if run := dryrun.From(ctx); run != nil {
		run.LeftOut, b.onlyReads = true, true
		_, err := b.stageFolder(ctx, top)
		return opts.Objects, err
	}
	staged, err := b.stageFolder(ctx, top)
	if err != nil {
		return nil, err
	}
	built, err := b.run(top, staged, krusty.ReorderOptionUnspecified)
	if err != nil {
		return nil, err
	}
	objects, err := b.convertResources(built.Resources(), top.file)
	if err != nil || len(b.metadata) == 0 {
		return objects, err
	}
	for _, object := range objects {
		if err := b.restoreBuildMetadata(object); err != nil {
			return nil, fault.At(object.At, err)
		}
	}
	return objects, nil
}

// build is the state of one call.
type build struct {
	opts    Options
	limits  yamlval.Limits
	stage   *stage
	origins origins
	// ownSchema is set once a kustomization has an openapi field.
	ownSchema bool
	// metadata is the top kustomization's buildMetadata, which holds for all.
	metadata []string
	// onlyReads says that no build will need the resources.
	onlyReads bool
}

// run has Kustomize build a staged folder.
func (b *build) run(f *folder, staged string, order krusty.ReorderOption) (built resmap.ResMap, err error) {
	// Parsing the built-in schema is slow, so it is kept unless a build changes it.
	if b.ownSchema {
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
	}
	defer func() {
		// Kustomize panics on some input, such as a broken schema.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			built, err = nil, b.explain(f, err)
		}
	}()
	return krusty.MakeKustomizer(&krusty.Options{
		Reorder:          order,
		LoadRestrictions: types.LoadRestrictionsNone, // Sources has confined each read
		PluginConfig:     types.DisabledPluginConfig(),
	}).Run(b.stage, path.Join("/", staged))
}
