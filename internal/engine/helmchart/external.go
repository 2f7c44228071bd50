package helmchart

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
	"github.com/argocd-loom/argocd-loom/render"
)

const stagedChart = "chart.tgz"

// renderExternal runs `helm template` with the binary at helmPath.
func (r release) renderExternal(ctx context.Context, helmPath string) ([]byte, error) {
	args, inputs, err := r.buildCommandLine()
	if err != nil {
		return nil, err
	}
	if inputs[stagedChart], err = r.root.pack(); err != nil {
		return nil, err
	}
	dir, err := r.sources.Scratch()
	if err != nil {
		return nil, err
	}
	for name, data := range inputs {
		if err := tempdir.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return nil, err
		}
	}
	output, err := r.sources.Run(ctx, render.Command{Program: helmPath, Args: args, Dir: dir})
	exit, hasExited := errors.AsType[*render.ExitError](err)
	if !hasExited {
		return output, err
	}
	// Warnings come first, and quote whole tables of values.
	_, message, found := strings.Cut("\n"+exit.Stderr, "\nError: ")
	if !found {
		_, message, _ = strings.Cut(exit.Stderr, "\n") // the first line may be cut inside a value
		message = cmp.Or(message, exit.Error())
	}
	message, _, _ = strings.Cut(message, "\nUse --debug flag")
	return nil, r.describeFailure(strings.NewReplacer(filepath.Join(dir, stagedChart), r.root.origin, filepath.Dir(dir), "").Replace(message))
}

// buildCommandLine returns Helm's arguments, and the files that they name. An
// author's text is always joined to its flag or placed after --, and every
// file name is ours, so nothing an author writes is an option, a path or a URL.
func (r release) buildCommandLine() (args []string, inputs map[string][]byte, err error) {
	opts := r.opts
	args, inputs = []string{"template"}, map[string][]byte{}
	flag := func(name string, values ...string) { args = append(args, Flags(name, values...)...) }
	flag("namespace", opts.Namespace)
	flag("api-versions", opts.APIVersions...)
	flag("show-only", opts.ShowOnly...)
	kubeVersion, err := PlainKubeVersion(opts.KubeVersion)
	if err != nil {
		return nil, nil, err
	}
	flag("kube-version", kubeVersion)
	for i, file := range opts.Values {
		name := fmt.Sprintf("loom-values-%d.yaml", i)
		inputs[name] = file.Data
		flag("values", name)
	}
	flag("set", formatAssignments(opts.Set)...)
	flag("set-string", formatAssignments(opts.SetString)...)
	for i, key := range sortedKeys(opts.SetFile) { // mergeValues has refused a key with =
		name := fmt.Sprintf("loom-file-%d", i)
		inputs[name] = opts.SetFile[key].Data
		flag("set-file", key+"="+name)
	}
	switches := map[string]bool{"include-crds": !opts.SkipCRDs, "no-hooks": opts.SkipHooks, "skip-tests": opts.SkipTests, "is-upgrade": opts.IsUpgrade}
	args = append(args, Switches(switches)...)
	return append(args, "--", r.name(), "./"+stagedChart), inputs, nil
}

// pack returns the chart as one archive with no schemas and no nested
// archives, so that Helm loads no file or URL that Sources has not read.
func (c *chart) pack() ([]byte, error) {
	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression) // only an invalid level fails
	writer := tar.NewWriter(zipper)
	if err := cmp.Or(c.write(writer, "chart/"), writer.Close(), zipper.Close()); err != nil {
		return nil, &fault.Error{Fault: fmt.Sprintf("%s cannot be packed: %v", c.origin, err), Fix: "rename the file, or list it in .helmignore", Kind: fault.ErrRefused}
	}
	return packed.Bytes(), nil
}

func (c *chart) write(writer *tar.Writer, prefix string) error {
	for _, name := range sortedKeys(c.files) {
		if name == schemaFile {
			continue
		}
		if strings.Contains(name, `\`) {
			// In an archive, Helm would take it for a separator and see another file.
			return errors.New(c.place(name) + " has a backslash in its name")
		}
		if err := writer.WriteHeader(&tar.Header{Name: prefix + name, Size: int64(len(c.files[name])), Mode: 0o600}); err != nil {
			return err
		}
		if _, err := writer.Write(c.files[name]); err != nil {
			return err
		}
	}
	// Helm knows a subchart by the name in its Chart.yaml, not by its directory.
	for i, subchart := range c.subcharts {
		if err := subchart.write(writer, fmt.Sprintf("%scharts/loom-subchart-%04d/", prefix, i)); err != nil {
			return err
		}
	}
	return nil
}
