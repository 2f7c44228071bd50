package docgen

import (
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/check"
	"github.com/argocd-loom/argocd-loom/internal/sidecar"
)

// RulesPage is docs/reference/rules.md.
func RulesPage() []byte {
	page := newPage("Rules of check", "Each finding of [`check`](commands.md#check) names one of these rules, and `--silence` takes the same names.")
	writeTableHead(page, "Rule", "What it finds")
	for _, rule := range check.Rules() {
		writeRow(page, code(rule.ID), cell(rule.Description))
	}
	return page.Bytes()
}

// MetricsPage is docs/reference/metrics.md.
func MetricsPage() []byte {
	page := newPage("Metrics", "[`serve`](commands.md#serve) offers these at `/metrics` on its `--listen` address, with Prometheus' usual `go_*` and `process_*`.")
	writeTableHead(page, "Metric", "Type", "Labels", "Meaning")
	for _, metric := range sidecar.Metrics() {
		var labels []string
		for _, label := range metric.Labels {
			labels = append(labels, code(label))
		}
		writeRow(page, code(metric.Name), metric.Type, strings.Join(labels, ", "), cell(metric.Help))
	}
	return page.Bytes()
}
