package preview

import (
	"maps"
	"slices"
)

// Place tells a root from the others, on either side of a diff.
type Place struct{ instance, id, file string }

// Place returns a root's place.
func (a *Application) Place() Place { return Place{a.Instance, a.ID(), a.At.File} }

// PlacesOf returns the set of the roots' places.
func PlacesOf(roots []*Application) map[Place]bool {
	places := map[Place]bool{}
	for _, root := range roots {
		places[root.Place()] = true
	}
	return places
}

// InstanceNames names the roots that must each belong to an Argo CD of their own.
type InstanceNames map[Place]string

// Clashes finds the roots that make Applications of one name, which one Argo CD
// cannot hold. Each argument is one side's walk. A root that only replaces
// another, so that no side has both, does not clash with it.
func Clashes(sides ...[]*Result) InstanceNames {
	roots, sidesOf, makers := map[Place]*Application{}, map[Place]uint{}, map[string]map[Place]bool{}
	for side, results := range sides {
		for _, result := range results {
			root := result.Application.Root()
			roots[root.Place()] = root
			sidesOf[root.Place()] |= 1 << side
			for _, child := range result.Children {
				name := child.ID()
				if root.Kind == KindSet {
					name = root.ID() // two sets of one Argo CD can make one name, by mistake
				} else if child.isOwnAncestor() {
					continue
				}
				if makers[name] == nil {
					makers[name] = map[Place]bool{}
				}
				makers[name][root.Place()] = true
			}
		}
	}
	clashing := map[Place]*Application{}
	for _, places := range makers {
		var once, twice uint // the sides that have one of them, and two
		for place := range places {
			once, twice = once|sidesOf[place], twice|once&sidesOf[place]
		}
		for place := range places {
			if sidesOf[place]&twice != 0 {
				clashing[place] = roots[place]
			}
		}
	}
	return nameInstances(clashing)
}

// nameInstances takes a root's name, or its file if another root has that name.
func nameInstances(roots map[Place]*Application) InstanceNames {
	uses := map[string]int{}
	for root := range maps.Values(roots) {
		uses[root.Name]++
	}
	names := InstanceNames{}
	for place, root := range roots {
		if names[place] = root.Name; uses[root.Name] > 1 || root.Kind == KindFolder && isValuesVariant(root.At.File) {
			names[place] = root.At.File
		}
	}
	return names
}

// Apply returns the roots, each in its instance.
func (n InstanceNames) Apply(roots []*Application) []*Application {
	named := slices.Clone(roots)
	for i, root := range roots {
		if name, ok := n[root.Place()]; ok {
			named[i] = root.In(name)
		}
	}
	return named
}

// RootsOf returns the Applications of a walk that have no parent.
func RootsOf(results []*Result) (roots []*Application) {
	for _, r := range results {
		if r.Application.Parent == nil {
			roots = append(roots, r.Application)
		}
	}
	return roots
}
