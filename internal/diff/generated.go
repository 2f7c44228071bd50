package diff

import (
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
)

// withoutHash returns the ID that a generated object keeps through edits.
func withoutHash(id objectID) (stem objectID, isGenerated bool) {
	if id.Group == "" {
		id.name, isGenerated = argocd.WithoutHash(id.Kind, id.name)
	}
	return id, isGenerated
}

// joinGenerated makes one pair of a generated object that goes and the one that
// takes its place. Where several could, they stay apart.
func joinGenerated(pairs []*objectPair) []*objectPair {
	added, removed := map[objectID][]*objectPair{}, map[objectID][]*objectPair{}
	for _, p := range pairs {
		switch stem, isGenerated := withoutHash(p.id); {
		case isGenerated && p.before == nil:
			added[stem] = append(added[stem], p)
		case isGenerated && p.after == nil:
			removed[stem] = append(removed[stem], p)
		}
	}
	for stem, successors := range added {
		if len(successors) == 1 && len(removed[stem]) == 1 {
			former := removed[stem][0]
			successors[0].before, successors[0].formerName, former.before = former.before, former.id.name, nil
		}
	}
	return slices.DeleteFunc(pairs, func(p *objectPair) bool { return p.before == nil && p.after == nil })
}

type rename struct{ from, to string }

func renamesIn(pairs []*objectPair) map[rename]bool {
	renames := map[rename]bool{}
	for _, p := range pairs {
		if p.formerName != "" {
			renames[rename{p.formerName, p.id.name}] = true
		}
	}
	return renames
}

// followedNames returns the new names that an object refers to, if nothing else in it changed.
func followedNames(changes []change, renames map[rename]bool) (names []string) {
	for _, c := range changes {
		from, _ := c.before.(string)
		to, _ := c.after.(string)
		if !renames[rename{from, to}] || c.pointer == namePointer {
			return nil
		}
		names = append(names, to)
	}
	return unique(names)
}
