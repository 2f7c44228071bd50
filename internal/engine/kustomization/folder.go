package kustomization

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// folder is one visit to a kustomization.
type folder struct {
	sources render.Sources // for a remote base, with that repository's files
	repo    *remoteBase    // nil in the Application's own repository
	name    string         // for sources
	parent  *folder
	// reference is its name in parent, as written.
	reference string

	info          fs.FileInfo
	file          fault.Position // of its kustomization
	text          string         // of that file, before any template engine; empty if inline
	kustomization *types.Kustomization
	// namespace is its own, or else the nearest above. Charts default to it.
	namespace string
	// internalComponentCount is the number of components that stageInternalComponent has added.
	internalComponentCount int
}

// deepestBase ends a chain of remote bases that never repeats itself.
const deepestBase = 64

// stageFolder stages a kustomization and all that it refers to.
func (b *build) stageFolder(ctx context.Context, f *folder) (staged string, err error) {
	if err := f.enter(); err != nil {
		return "", err
	}
	k, err := b.readKustomization(f)
	if err != nil {
		return "", err
	}
	if f.parent == nil {
		if err := b.opts.Edits.apply(k, b.opts.Request); err != nil {
			return "", fault.At(f.file, err)
		}
		if err := b.addComponents(k, f); err != nil {
			return "", fault.At(f.file, err)
		}
		b.metadata = k.BuildMetadata
	}
	if k.CheckEmpty() != nil && (f.parent != nil || len(b.opts.Objects) == 0) {
		return "", &fault.Error{At: f.file, Fault: "the kustomization is empty", Fix: "list its resources"}
	}
	f.kustomization, f.namespace = k, cmp.Or(k.Namespace, f.namespace)
	if err := b.stageReferences(ctx, f, k); err != nil {
		return "", fault.At(f.file, err)
	}
	// The same labels, without Kustomize's warning on stderr, which names no file.
	// They would count as one more transformation, though.
	if len(k.CommonLabels) > 0 && !slices.Contains(b.metadata, types.TransformerAnnotations) {
		k.Labels = append(k.Labels, types.Label{Pairs: k.CommonLabels, IncludeSelectors: true})
		k.CommonLabels = nil
	}
	return b.stageKustomization(f, k)
}

func (b *build) stageKustomization(f *folder, k *types.Kustomization) (string, error) {
	k.MetaData = &types.ObjectMeta{} // or Kustomize takes `resources: []` for an empty file
	data, err := json.Marshal(k)
	return b.stage.add(entry{name: f.display(f.name), data: data, folder: f}), err
}

// enter checks that the folder is one, and is not being visited already.
func (f *folder) enter() (err error) {
	if f.info, err = f.sources.Stat(f.name); err != nil {
		return err
	}
	if !f.info.IsDir() {
		return &fault.Error{Fault: f.display(f.name) + " is not a folder", Fix: "name the folder that holds the kustomization"}
	}
	depth := 0
	for above := f.parent; above != nil; above = above.parent {
		if os.SameFile(above.info, f.info) {
			return &fault.Error{Fault: f.display(f.name) + " includes itself", Fix: "remove the cycle"}
		}
		if depth++; depth > deepestBase {
			return &fault.Error{Fault: fmt.Sprintf("bases nest past the limit of %d levels", deepestBase), Fix: "flatten them", Kind: fault.Limit}
		}
	}
	return nil
}

func (b *build) readKustomization(f *folder) (*types.Kustomization, error) {
	top := f.parent == nil
	var text string
	if top && b.opts.Inline != nil {
		f.file, text = b.opts.InlineAt, string(yamlval.Encode(b.opts.Inline))
	} else {
		if err := f.readFile(); err != nil {
			return nil, err
		}
		text = f.text
		if top && b.opts.Template != nil {
			var err error
			if text, err = b.opts.Template(f.file.File, f.text); err != nil {
				return nil, err
			}
		}
	}
	_, docs, err := b.decode(file{data: []byte(text)})
	if err != nil {
		return nil, fault.At(f.file, err)
	}
	if len(docs) != 1 {
		return nil, &fault.Error{At: f.file, Fault: fmt.Sprintf("the kustomization has %d documents", len(docs)), Fix: "write exactly one"}
	}
	// As Kustomization.Unmarshal does, without parsing the YAML again.
	encoded, _ := json.Marshal(docs[0].Value) // YAML values always encode
	decoder, k := json.NewDecoder(bytes.NewReader(encoded)), &types.Kustomization{}
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(k); err != nil {
		return nil, f.invalid(err)
	}
	k.FixKustomization()
	if faults := k.EnforceFields(); len(faults) > 0 {
		return nil, &fault.Error{At: f.file, Fault: strings.Join(faults, "; "), Fix: "correct or remove apiVersion and kind"}
	}
	return k, nil
}

func (f *folder) readFile() error {
	for _, base := range konfig.RecognizedKustomizationFileNames() {
		name := f.locate(base)
		data, err := f.sources.ReadFile(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return err
		case f.file.File != "":
			return &fault.Error{At: f.file, Fault: "the folder has a second kustomization, " + base, Fix: "remove one"}
		}
		f.file, f.text = fault.Position{File: f.display(name)}, yamlval.Text(data)
	}
	if f.file.File == "" {
		return &fault.Error{Fault: f.display(f.locate("kustomization.yaml")) + " does not exist", Kind: fs.ErrNotExist,
			Fix: "commit it, or name another folder; a step can also give its kustomization as `inline`"}
	}
	return nil
}

// stagedFile keeps the file's own name, which buildMetadata prints.
func (f *folder) stagedFile() string {
	if base := path.Base(f.file.File); slices.Contains(konfig.RecognizedKustomizationFileNames(), base) {
		return base
	}
	return konfig.DefaultKustomizationFileName()
}

// locate returns the name for sources of a path in the kustomization. After a
// symlink to a folder, .. leads to the target's parent, so it may have to stay.
func (f *folder) locate(reference string) string {
	reference = path.Clean(reference)
	if path.IsAbs(reference) {
		return reference // which sources refuse
	}
	short, long := path.Join(f.name, reference), f.name+"/"+reference
	if !strings.HasPrefix(reference, "..") && f.name == path.Clean(f.name) {
		return short
	}
	shortInfo, shortErr := f.sources.Stat(short)
	longInfo, longErr := f.sources.Stat(long)
	if shortErr != nil && longErr != nil || shortErr == nil && longErr == nil && os.SameFile(shortInfo, longInfo) {
		return short
	}
	return long
}

// display returns a name for sources as the author would look for it.
func (f *folder) display(name string) string {
	if f.repo == nil {
		return name
	}
	return f.repo.String() + "//" + name
}

// where returns the place in the kustomization of a key or value.
func (f *folder) where(scalar string) fault.Position {
	roots, _ := yamlval.Parse(f.text) // a template may be no YAML, and then has no lines to give
	for len(roots) > 0 {
		node := roots[0]
		if node.Kind == yaml.ScalarNode && (node.Value == scalar || strings.HasSuffix(node.Value, "="+scalar)) {
			return fault.Position{File: f.file.File, Line: node.Line}
		}
		roots = slices.Concat(node.Content, roots[1:])
	}
	return f.file
}
