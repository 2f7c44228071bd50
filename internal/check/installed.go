package check

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

// Installed holds the CRDs and the settings that clusters have besides what Applications deploy.
type Installed struct {
	// named are from the files that the user named. The zero place stands for all clusters.
	named map[place][]*wire.Object
	// found are from the files beside the roots, by instance. "" stands for all.
	found map[string][]*wire.Object
}

// ReadInstalled reads the files that the options and the scope's configuration name, and those beside
// the roots. It also reads what is left of the files of a former configuration, which may be nil.
func ReadInstalled(ctx context.Context, side *preview.Side, scope preview.Scope, former *repoconfig.File, options Options) (*Installed, error) {
	in := &Installed{named: map[place][]*wire.Object{}, found: map[string][]*wire.Object{}}
	r := &reader{side: side, known: map[string][]*wire.Object{}}
	for _, name := range options.CRDs {
		objects, err := r.readPath(ctx, name)
		if err == nil && objects == nil {
			err = fmt.Errorf("%s holds no CustomResourceDefinition and no AppProject\n  fix: %s", name, crdsFix)
		}
		if err != nil && !scope.IsPast {
			return nil, fmt.Errorf("--crds: %w", err)
		}
		in.named[place{}] = append(in.named[place{}], objects...)
	}
	if err := in.addConfigured(ctx, r, scope.Config); err != nil && !scope.IsPast {
		return nil, err
	}
	if former != nil && former != scope.Config {
		_ = in.addConfigured(ctx, r, former) // the change may have deleted its files
	}
	files, err := side.BesideRoots(scope, wire.Project.Kind, "argocd-cm", argocd.SecretTypeLabel)
	for instance := range files {
		for _, file := range files[instance] {
			in.addFound(ctx, side, instance, file)
		}
	}
	return in, err
}

// addFound passes over a template, and over a file that is no YAML.
func (in *Installed) addFound(ctx context.Context, side *preview.Side, instance string, file preview.File) {
	if !strings.Contains(yamlval.Text(file.Data), "#@") {
		objects, _ := side.Describe(ctx, file)
		in.found[instance] = append(in.found[instance], slices.DeleteFunc(objects, isNoPlainSetting)...)
	}
}

const crdsFix = "correct the path, or save the output of kubectl get crds -o yaml there"

func isNoPlainSetting(object *wire.Object) bool {
	text := string(object.JSON)
	return !object.IsSetting || object.GroupKind() == wire.Project && (strings.Contains(text, "{{") || strings.Contains(text, "${"))
}

// addConfigured goes on after a failure, and returns the first.
func (in *Installed) addConfigured(ctx context.Context, r *reader, file *repoconfig.File) (first error) {
	add := func(at place, patterns []repoconfig.Text) {
		for _, pattern := range patterns {
			objects, err := r.read(ctx, r.side.Dir(), pattern.Value)
			if err == nil && objects == nil {
				err = &fault.Error{Fault: "no file that matches " + pattern.Value + " holds a CustomResourceDefinition or an AppProject", Fix: crdsFix}
			}
			in.named[at], first = append(in.named[at], objects...), cmp.Or(first, fault.At(pattern.At, err))
		}
	}
	add(place{}, file.CRDs)
	for _, instance := range file.Instances {
		for _, c := range instance.Clusters {
			at := place{instance.Name, c.Name}
			if strings.TrimRight(c.Address(), "/") == argocd.LocalServer {
				at.cluster = argocd.LocalCluster
			}
			add(at, c.CRDs)
		}
	}
	return first
}

// reader parses each file once, however many clusters name it.
type reader struct {
	side  *preview.Side
	known map[string][]*wire.Object
}

// readPath takes a path in the repository from the side's own files.
func (r *reader) readPath(ctx context.Context, name string) ([]*wire.Object, error) {
	dir, below := filepath.Dir(name), filepath.Base(name)
	if inside, _ := filepath.Rel(r.side.Config().Root, name); filepath.IsLocal(inside) {
		dir, below = r.side.Dir(), filepath.ToSlash(inside)
	}
	return r.read(ctx, dir, strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(below))
}

func (r *reader) read(ctx context.Context, dir, pattern string) (all []*wire.Object, err error) {
	files, err := r.side.Manifests(dir, pattern)
	for _, file := range files {
		key := filepath.Join(dir, file.Name)
		objects, isKnown := r.known[key]
		if !isKnown {
			var broken error
			objects, broken = r.side.Describe(ctx, file)
			objects = slices.DeleteFunc(objects, func(object *wire.Object) bool { return object.Defines == nil && !object.IsSetting })
			r.known[key], err = objects, cmp.Or(err, broken)
		}
		all = append(all, objects...)
	}
	return all, err
}

// Differs reports whether the two may give other findings for the same Applications.
// What the results read is left out, since its changes are theirs.
func (in *Installed) Differs(other *Installed, results ...[]*preview.Result) bool {
	isSame := func(a, b []*wire.Object) bool {
		return slices.EqualFunc(a, b, func(a, b *wire.Object) bool { return a.Digest == b.Digest })
	}
	all := slices.Concat(results...)
	return !maps.EqualFunc(in.named, other.named, isSame) || !maps.EqualFunc(in.appliedByHand(all), other.appliedByHand(all), isSame)
}

// appliedByHand drops the found objects that are only an Application's raw material.
func (in *Installed) appliedByHand(results []*preview.Result) map[string][]*wire.Object {
	isRead := map[string]bool{}
	for _, result := range results {
		for input := range result.LocalInputs() {
			isRead[input.Path] = isRead[input.Path] || input.Use == sandbox.Content
		}
	}
	kept := map[string][]*wire.Object{}
	for instance, objects := range in.found {
		for _, object := range objects {
			if !isRead[object.At.File] {
				kept[instance] = append(kept[instance], object)
			}
		}
	}
	return kept
}

// addInstalled gives the clusters their CRDs and settings. A rendered project replaces its namesakes.
func (f *fleet) addInstalled() {
	byHand := f.Installed.appliedByHand(f.Results)
	for at, c := range f.clusters {
		objects := slices.Concat(f.Installed.named[place{}], f.Installed.named[at])
		if at.cluster == argocd.LocalCluster {
			objects = slices.Concat(objects, byHand[""], byHand[at.instance])
		}
		rendered, seen := map[string]bool{}, map[[sha256.Size]byte]bool{}
		for _, setting := range c.settings {
			rendered[setting.Kind+"/"+setting.Name] = true
		}
		for _, object := range objects {
			if c.define(object, nil); object.IsSetting && !rendered[object.Kind+"/"+object.Name] && !seen[object.Digest] {
				c.settings, seen[object.Digest] = append(c.settings, setting{object, object.Namespace}), true
			}
		}
	}
}
