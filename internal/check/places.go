package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// place is a cluster, as one instance knows it.
type place struct{ instance, cluster string }

// homeOf returns the cluster whose Argo CD holds an Application: the one that its parent deploys to.
func homeOf(app *preview.Application) place {
	if app.Parent == nil {
		return place{app.Instance, argocd.LocalCluster}
	}
	return placeOf(app.Parent)
}

// placeOf returns the cluster that gets an Application's objects.
func placeOf(app *preview.Application) place {
	if app.Kind == preview.KindSet || app.Server() == argocd.LocalServer || app.Request != nil {
		return homeOf(app)
	}
	return place{app.Instance, cmp.Or(app.ClusterName, strings.TrimRight(app.Destination.Cluster(), "/"))}
}

// Reach is the part of a fleet that a check has to look at. A CRD, a project or a
// second claim to an object can come from an Application that is not checked itself.
type Reach struct {
	selection preview.Selection
	isAll     bool
	// clusters have an Application that changed, and homes an Argo CD whose settings did.
	clusters, homes map[place]bool
	needed          map[place]bool
}

// NewReach starts with nothing, unless all is set.
func NewReach(selection preview.Selection, all bool) *Reach {
	return &Reach{selection: selection, isAll: all, clusters: map[place]bool{}, homes: map[place]bool{}, needed: map[place]bool{}}
}

// AddChange takes an Application that differs between the sides, of which one may be nil.
func (r *Reach) AddChange(before, after *preview.Result) {
	// Applications are objects of their Argo CD's cluster, so its CRDs count as settings.
	var settings [2][][32]byte
	var isUnknown bool
	for i, result := range []*preview.Result{before, after} {
		if result == nil {
			continue
		}
		r.clusters[placeOf(result.Application)], isUnknown = true, isUnknown || result.Partial
		for _, object := range result.Inventory {
			if object.IsSetting || object.Defines != nil && object.Defines.Group == wire.ArgoGroup {
				settings[i] = append(settings[i], object.Digest)
			}
		}
	}
	hasMoved := before != nil && after != nil && settings[0] != nil && before.Application.Destination != after.Application.Destination
	for _, result := range []*preview.Result{before, after} {
		if result != nil && (isUnknown || hasMoved || !slices.Equal(settings[0], settings[1])) {
			r.homes[placeOf(result.Application)] = true
		}
	}
}

// Settle works out what the checked ones among the results need. Call it after the last change.
func (r *Reach) Settle(results ...[]*preview.Result) {
	for _, result := range slices.Concat(results...) {
		if app := result.Application; r.checks(result) {
			r.needed[placeOf(app)], r.needed[homeOf(app)] = true, true
		}
	}
}

func (r *Reach) checks(result *preview.Result) bool {
	app := result.Application
	return (r.isAll || r.clusters[placeOf(app)] || r.homes[homeOf(app)]) && r.selection.Selects(result)
}

// Needed returns the results whose Applications must be rendered.
func (r *Reach) Needed(results []*preview.Result) []*preview.Result {
	return slices.DeleteFunc(slices.Clone(results), func(result *preview.Result) bool { return !r.needs(result.Application) })
}

func (r *Reach) needs(app *preview.Application) bool {
	return r.needed[placeOf(app)] && !r.selection.Skips(app)
}
