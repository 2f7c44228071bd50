package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// pair is one Application on the two sides. One of them may be nil.
type pair struct {
	base, head *preview.Result
	// unreachable says that head is nil only because a parent or a file is broken.
	unreachable bool
	// only, if set, holds the Kind/name of the objects to compare.
	only map[string]bool
}

func idOf(app *preview.Application) instanceID { return instanceID{app.Instance, app.ID()} }

// pairKeys tell that two Applications are one, surest first. None crosses
// instances or clusters, since a move takes every object out of one and into another.
var pairKeys = []func(*preview.Result) string{
	func(r *preview.Result) string { return r.Application.ID() + "\x00" + string(r.Application.Manifest) },
	func(r *preview.Result) string { return r.Application.ID() + "\x00" + r.Application.At.File },
	func(r *preview.Result) string { return r.Application.ID() },
	// Renames.
	func(r *preview.Result) string { return keyInNamespace(r, r.Application.Sources) },
	func(r *preview.Result) string { return keyInNamespace(r, slices.Sorted(maps.Keys(r.Generated))) },
}

func keyInNamespace[T any](r *preview.Result, traits []T) string {
	if len(traits) == 0 {
		return ""
	}
	return fmt.Sprintf("%q %+v", r.Application.Destination.Namespace, traits)
}

// pairUp keeps head's order, and puts what only base has last.
func pairUp(base, head []*preview.Result) []pair {
	partners := map[*preview.Result]*preview.Result{}
	for _, key := range pairKeys {
		bases := indexUnpaired(base, partners, key)
		for place, heads := range indexUnpaired(head, partners, key) {
			if len(heads) == 1 && len(bases[place]) == 1 {
				partners[heads[0]], partners[bases[place][0]] = bases[place][0], heads[0]
			}
		}
	}
	var pairs []pair
	for _, r := range head {
		pairs = append(pairs, pair{base: partners[r], head: r})
	}
	unreachable := unreachableBy(pairs)
	for _, r := range base {
		if partners[r] == nil {
			pairs = append(pairs, pair{base: r, unreachable: unreachable(r.Application)})
		}
	}
	return pairs
}

func indexUnpaired(results []*preview.Result, partners map[*preview.Result]*preview.Result, keyOf func(*preview.Result) string) map[string][]*preview.Result {
	index := map[string][]*preview.Result{}
	for _, r := range results {
		if partners[r] != nil {
			continue
		}
		if key := keyOf(r); key != "" {
			key = r.Application.Instance + "\x00" + r.Application.Cluster() + "\x00" + key
			index[key] = append(index[key], r)
		}
	}
	return index
}

// unreachableBy returns a test of whether an Application of the base may be
// missing from the working tree only because something above it fails there.
func unreachableBy(pairs []pair) func(*preview.Application) bool {
	files, parents := map[string]bool{}, map[instanceID]bool{}
	for _, p := range pairs {
		switch {
		case p.head.Failure == "":
		case p.head.Application.Fault != "":
			files[p.head.Application.At.File] = true
		default:
			parents[idOf(p.head.Application)], parents[idOf(cmp.Or(p.base, p.head).Application)] = true, true
		}
	}
	return func(app *preview.Application) bool {
		for above := app.Parent; above != nil; above = above.Parent {
			if parents[idOf(above)] {
				return true
			}
		}
		return files[app.At.File]
	}
}

func (p pair) latest() *preview.Result { return cmp.Or(p.head, p.base) }

func (p pair) sides() []*preview.Result {
	return slices.DeleteFunc([]*preview.Result{p.base, p.head}, func(r *preview.Result) bool { return r == nil })
}

func (p pair) identical() bool {
	return p.base != nil && p.head != nil && p.base.Failure == "" && p.head.Failure == "" &&
		p.base.Digest == p.head.Digest && p.base.Application.Same(p.head.Application)
}

// isRoot reports whether a side has no parent to show the Application's own manifest.
func (p pair) isRoot() bool {
	return slices.ContainsFunc(p.sides(), func(r *preview.Result) bool { return r.Application.Parent == nil })
}

func (p pair) describe() *Application {
	latest := p.latest().Application
	app := &Application{Status: Changed, Kind: latest.Kind, Name: latest.Name, Namespace: latest.Namespace,
		Cluster: latest.Cluster(), ClusterName: latest.ClusterName, Instance: latest.Instance, File: latest.At.File}
	if latest.Parent != nil {
		app.Parent = latest.Parent.Name
	}
	switch {
	case p.base == nil:
		app.Status = Added
	case p.head == nil && latest.Fault == "": // a broken file that is mended is no removal
		app.Status = Removed
	case p.base.Application.Name != latest.Name:
		app.Status, app.FormerName = Renamed, p.base.Application.Name
	}
	return app
}
