package helmchart

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/dryrun"
)

// readInputs reads every local file that Template might. It goes on after a
// mistake, which a real render will report.
func (l *loader) readInputs(run *dryrun.Run, opts Options) {
	run.LeftOut = true
	if opts.Repo != "" || strings.Contains(opts.Chart, "://") {
		run.Unseen = true
		return
	}
	root, err := l.loadLocal(cmp.Or(opts.Chart, "."))
	if err != nil {
		run.Err = err
		return
	}
	for _, file := range slices.Concat(opts.Values, slices.Collect(maps.Values(opts.SetFile))) {
		_, _ = l.readChartFile(root, file)
	}
	isPacked := func(subchart *chart) bool { return path.Ext(subchart.entry) == ".tgz" }
	if !root.isFolder || slices.ContainsFunc(root.subcharts, isPacked) {
		run.Unseen = true
	}
	for _, declared := range root.Dependencies {
		if folder, isLocal := strings.CutPrefix(declared.Repository, "file://"); isLocal {
			_, _ = l.loadLocal(root.place(folder))
		} else if declared.Repository != "" {
			run.Unseen = true
		}
	}
}
