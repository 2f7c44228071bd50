package helmchart

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/render"
)

// Template returns what `helm template` prints. Its error is a *fault.Error,
// which the caller must redact; see [Options.Hide].
func Template(ctx context.Context, sources render.Sources, opts Options) ([]byte, error) {
	loader := &loader{sources: sources, budget: sources.Limits().Input}
	if run := dryrun.From(ctx); run != nil {
		loader.readInputs(run, opts)
		return nil, nil
	}
	helm, err := sources.Helm(ctx)
	if err != nil {
		return nil, err
	}
	warnOfMajorVersion(helm, opts)
	root, err := loader.load(ctx, opts)
	if err != nil {
		return nil, err
	}
	if opts.OnDefaultValues != nil {
		opts.OnDefaultValues(root.files["values.yaml"])
	}
	if opts, err = loader.readChartFiles(root, opts); err != nil {
		return nil, err
	}
	if err := loader.addDependencies(ctx, root, opts.Building); err != nil {
		return nil, err
	}
	r := release{sources: sources, root: root, opts: opts, helm: helm}
	if _, err := r.openFiles((*chart).isPlainlyUsed); err != nil {
		return nil, err
	}
	for _, c := range root.all() {
		if err := c.removeDuplicateSubcharts(); err != nil {
			return nil, err
		}
		if err := c.pinAmbiguous(); err != nil {
			return nil, err
		}
	}
	if err := root.checkRivals(nil); err != nil {
		return nil, err
	}
	output, err := r.runDecrypted(ctx)
	if trace := explain.From(ctx); trace != nil {
		(&explainer{release: r, trace: trace}).report(ctx, output, err != nil)
	}
	return output, err
}

// warnOfMajorVersion warns if a preview's Helm is not the one that its Argo CD release has.
func warnOfMajorVersion(helm render.Helm, opts Options) {
	if opts.ArgoCD == nil || opts.ArgoCD.HelmMajorVersion() == helm.MajorVersion {
		return
	}
	opts.warn(fmt.Sprintf("Argo CD %s runs Helm %d, but this preview ran Helm %d, whose output can differ; select one with --helm-binary",
		opts.ArgoCD, opts.ArgoCD.HelmMajorVersion(), helm.MajorVersion))
}

// release is a chart that has been gathered, with all that Helm needs to render it.
type release struct {
	sources render.Sources
	root    *chart
	opts    Options
	helm    render.Helm
}

func (r release) runHelm(ctx context.Context) ([]byte, error) {
	prepared, err := r.prepare()
	if err != nil {
		return nil, err
	}
	if err := prepared.validateValues(); err != nil {
		return nil, err
	}
	if r.helm.Path != "" {
		return r.renderExternal(ctx, r.helm.Path)
	}
	return prepared.renderEmbedded(ctx)
}

// readChartFiles gives each file of opts its Data.
func (l *loader) readChartFiles(root *chart, opts Options) (Options, error) {
	given := opts.Values
	opts.Values, opts.SetFile = nil, maps.Clone(opts.SetFile)
	for _, file := range given {
		read, err := l.readChartFile(root, file)
		if isSpared := file.Optional && errors.Is(err, fs.ErrNotExist); err != nil && !isSpared {
			return opts, err
		}
		if root.isFolder && !file.InChart && path.Clean(file.Name) == root.place("values.yaml") {
			root.files["values.yaml"] = file.Data
		}
		if file.Edit != nil {
			read.unedited = new(read.Data)
			if read.Data, err = file.Edit(read.Name, read.Data); err != nil {
				return opts, err
			}
		}
		opts.Values = append(opts.Values, read)
	}
	for _, key := range sortedKeys(opts.SetFile) {
		var err error
		if opts.SetFile[key], err = l.readChartFile(root, opts.SetFile[key]); err != nil {
			return opts, err
		}
	}
	return opts, nil
}

func (l *loader) readChartFile(root *chart, file File) (File, error) {
	read, err := l.readStored(root, file)
	if err == nil {
		read.Data, err = sops.Of(l.sources).Bytes(read.Name, read.Data)
	}
	return read, err
}

func (l *loader) readStored(root *chart, file File) (File, error) {
	if !file.InChart {
		return file, nil
	}
	read := File{Name: root.place(file.Name)}
	var err error
	if root.isFolder {
		read.Data, err = l.sources.ReadFile(read.Name) // .helmignore may hide it
		return read, err
	}
	if !filepath.IsLocal(strings.TrimPrefix(file.Name, "/")) {
		return read, &fault.Error{Fault: file.Name + " is outside the chart", Fix: "give a path from the chart's root", Kind: fault.ErrRefused}
	}
	var found bool
	if read.Data, found = root.lookup(path.Join(".", file.Name)); !found {
		err = &fault.Error{Fault: read.Name + " does not exist", Fix: "give a path from the chart's root", Kind: fs.ErrNotExist}
	}
	return read, err
}

// Flags returns a flag for each value that is not empty. An author's text is
// always joined to its flag, so that it cannot be one.
func Flags(name string, values ...string) (flags []string) {
	for _, value := range values {
		if value != "" {
			flags = append(flags, "--"+name+"="+value)
		}
	}
	return flags
}

// Switches returns a flag for each name that is on, in name order.
func Switches(isOn map[string]bool) (flags []string) {
	for _, name := range sortedKeys(isOn) {
		if isOn[name] {
			flags = append(flags, "--"+name)
		}
	}
	return flags
}

// PlainKubeVersion drops a vendor's suffix, as in 1.30.2-gke.1, which would
// fail most charts' kubeVersion. An empty version stays empty.
func PlainKubeVersion(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	parsed, err := version.ParseGeneric(text)
	if err != nil {
		return "", &fault.Error{Fault: fmt.Sprintf("%q is not a Kubernetes version", text), Fix: "write it like 1.34 or 1.34.2"}
	}
	return parsed.String(), nil
}

func sortedKeys[V any](entries map[string]V) []string { return slices.Sorted(maps.Keys(entries)) }
