package preview

import (
	"crypto/sha256"
	"fmt"
	"iter"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/random"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

// Result is the outcome of rendering one Application.
type Result struct {
	Application *Application

	// Failure says why there are no objects. It is empty after a success.
	Failure string
	// Kind is the kind of Failure. fault.Unsupported may be no fault: another
	// plugin, a generator that needs a live service, a repository that is not granted.
	Kind fault.Kind
	// MissingGrant is the URL prefix whose grant would get past Failure, if there is one.
	MissingGrant string

	// YAML is the objects of all sources. A caller may set it to nil to save memory.
	YAML []byte
	// Digest covers YAML and Encrypted. Count is the number of objects.
	Digest [sha256.Size]byte `json:"-"`
	Count  int
	// Inventory describes the objects, if Config.Inventory is set.
	Inventory []*wire.Object `json:",omitempty"`
	// Children are the Applications and ApplicationSets among the objects.
	Children []*Application

	// Generated holds the generated secret values, or their digests, by name.
	Generated      map[string]string
	SkippedFilters []string
	Warnings       []string
	// RandomFields hold placeholders here, and differ on each of Argo CD's renders.
	RandomFields []random.Field `json:",omitempty"`
	// RanProgram says that an external program, whose random functions have no placeholders, took part.
	RanProgram bool `json:",omitempty"`
	// Encrypted holds the SOPS files that were opened, by their paths from the root.
	// After a survey or a failure, it holds all that may have been.
	Encrypted map[string]sops.Digests `json:",omitempty"`
	// Explanation is filled if Config.Explain is set.
	Explanation []string

	// Sources has an entry for each of the Application's sources. An
	// ApplicationSet has one, for all that its generators read.
	Sources []SourceResult
	// Aborted says that the worker died, so that the inputs are unknown.
	Aborted bool

	// Partial marks a survey, which has the inputs but neither objects nor a failure.
	Partial bool
	// IsAssumed says that some inputs are only assumed; see SourceResult.Assumed.
	IsAssumed bool
	Signs     Signs
	// MayBeParent says that a survey found signs of children.
	MayBeParent bool
}

// SourceResult tells what a render read through one source.
type SourceResult struct {
	// Type is Plugin, Directory, Helm or Kustomize. It is empty for a source
	// that only lends files, or that failed before its type was known.
	Type string
	// Local says that the source reads the side's own tree.
	Local bool
	// Tree is the folder that holds the source's repository while the session
	// lasts. It is empty for a chart from a registry.
	Tree string
	// Inputs are paths in Tree. Value files that another source takes through
	// $ref are here, and not with that source.
	Inputs []sandbox.Input
	// Climbed holds the folders that a .. led to.
	Climbed []string
	// Assumed holds the folders, files and globs that a source we cannot run is
	// taken to read. Each starts with a slash, at the root of Tree.
	Assumed []string
}

func (r *Result) digest() [sha256.Size]byte {
	hash := sha256.New()
	hash.Write(r.YAML)
	fmt.Fprintf(hash, "%q", r.Encrypted) // in the order of the keys
	return [sha256.Size]byte(hash.Sum(nil))
}

// LocalInputs yields what was read of the side's own tree.
func (r *Result) LocalInputs() iter.Seq[sandbox.Input] {
	return func(yield func(sandbox.Input) bool) {
		for _, source := range r.Sources {
			for _, input := range source.Inputs {
				if source.Local && !yield(input) {
					return
				}
			}
		}
	}
}

func (r *Result) reads(file string) bool {
	for input := range r.LocalInputs() {
		if input.Path == file && input.Use == sandbox.Content {
			return true
		}
	}
	return false
}

// IsPlugin reports whether Argo CD sends the source to a sidecar.
func (s SourceResult) IsPlugin() bool { return s.Type == "Plugin" }

// Failed returns the result of an Application that err kept from rendering.
func Failed(app *Application, err error) *Result {
	return &Result{Application: app, Failure: err.Error(), Kind: fault.KindOf(err)}
}

// Unsupported reports whether Argo CD may well render what failed here.
func (r *Result) Unsupported() bool { return r.Kind == fault.Unsupported }

// Objects decodes YAML.
func (r *Result) Objects() ([]map[string]any, error) { return new(ObjectDecoder).Decode(r) }

// ObjectDecoder decodes results that share objects, such as the two sides of an
// Application. Modify no object until the last call.
type ObjectDecoder struct{ previous []yamlval.Document }

// Decode is [Result.Objects]. It clones those that the previous result had too.
func (d *ObjectDecoder) Decode(r *Result) ([]map[string]any, error) {
	documents, err := yamlval.DecodeSimilar(string(r.YAML), d.previous, trustedYAML)
	d.previous = documents
	objects := make([]map[string]any, len(documents))
	for i, document := range documents {
		objects[i] = yamlval.Get[map[string]any](document.Value)
	}
	return objects, err
}

// Problem returns Failure behind the Application's name and place.
func (r *Result) Problem() string {
	app := r.Application
	switch {
	case app.Fault != "" || app.Request != nil:
		return r.Failure
	case app.Parent != nil:
		return fmt.Sprintf("%s (from %s) is not rendered: %s", app, app.Parent, r.Failure)
	}
	return fmt.Sprintf("%s (%s) is not rendered: %s", app, app.At, r.Failure)
}
