package diff

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/format/layout"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

// warnings tells what a pair's objects do not show.
func (c *comparison) warnings(p pair) []string {
	var warnings []string
	if p.base != nil && p.base.Failure != "" {
		reason, _, _ := strings.Cut(p.base.Failure, "\n")
		warnings = append(warnings, "the base cannot be rendered, so its objects there are unknown: "+reason)
	}
	if p.head == nil {
		if app := p.base.Application; app.Kind == preview.KindApplication && p.base.Count > 0 && !deletesObjects(app) {
			warnings = append(warnings, "it has no resources finalizer, so Argo CD may leave its objects in the cluster")
		}
		return warnings
	}
	if p.base != nil {
		if former := p.base.Application; former.Name != p.head.Application.Name && deletesObjects(former) {
			warnings = append(warnings, "Argo CD sees a deletion and a new Application, and the resources finalizer of "+former.Name+" deletes its objects")
		}
		warnings = append(warnings, rotations(p.base, p.head)...)
	}
	if name := c.untrackedInput(p.head); name != "" {
		warnings = append(warnings, "it reads "+name+", which git ignores, so neither the base nor Argo CD has it")
	}
	return append(warnings, p.head.Warnings...)
}

func deletesObjects(app *preview.Application) bool {
	return slices.ContainsFunc(yamlval.Get[[]any](app.Object(), "metadata", "finalizers"), func(finalizer any) bool {
		return strings.HasPrefix(yamlval.Get[string](finalizer), argocd.ResourcesFinalizer)
	})
}

func rotations(base, head *preview.Result) []string {
	var warnings, added []string
	for _, name := range slices.Sorted(maps.Keys(head.Generated)) {
		former, ok := base.Generated[name]
		if !ok {
			added = append(added, name)
		}
		if !ok || former == head.Generated[name] {
			continue
		}
		fix := "its project, its secret ID, or its expression or function call differs"
		if base.Application.Name != head.Application.Name {
			fix = "to keep it, set LOOM_SECRET_ID to the former ARGOCD_APP_NAME, " + base.Application.Name
		}
		warnings = append(warnings, fmt.Sprintf("the generated value %s will change; %s", name, fix))
	}
	for _, name := range slices.Sorted(maps.Keys(base.Generated)) {
		if _, ok := head.Generated[name]; !ok && len(added) > 0 {
			warnings = append(warnings, fmt.Sprintf("the generated value %q will change if it was renamed to %s; to keep it, keep the name or set the live value explicitly",
				name, layout.FirstOf(added, namedInSummary, strconv.Quote)))
		}
	}
	return warnings
}

func (c *comparison) untrackedInput(r *preview.Result) string {
	if c.Untracked == nil {
		return ""
	}
	for _, source := range r.Sources {
		for _, input := range source.Inputs {
			if source.Local && input.Use == sandbox.Content && !input.Missing && c.Untracked(input.Path) {
				return input.Path
			}
		}
	}
	return ""
}
