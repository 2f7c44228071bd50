package diff

import (
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// choose returns the pairs to compare, and counts the others. Besides the
// selected ones, those are their parents, for the sake of their manifests, and
// whatever fails that may stand for a selected Application.
func (c *comparison) choose(pairs []pair, hidden *Hidden) ([]pair, error) {
	selected := make([]bool, len(pairs))
	children := map[instanceID]map[string]bool{} // the selected ones, by their parent
	for i, p := range pairs {
		if selected[i] = slices.ContainsFunc(p.sides(), c.Selection.Selects); !selected[i] {
			continue
		}
		for _, r := range p.sides() {
			if app := r.Application; app.Parent != nil {
				if children[idOf(app.Parent)] == nil {
					children[idOf(app.Parent)] = map[string]bool{}
				}
				children[idOf(app.Parent)][app.Kind+"/"+app.Name] = true
			}
		}
	}
	var chosen []pair
	for i, p := range pairs {
		switch {
		case selected[i] && p.unreachable:
			hidden.Unreachable++
		case selected[i], c.mayHideSelected(p):
			chosen = append(chosen, p)
		default:
			hidden.Unselected++
			if p.only = children[idOf(p.latest().Application)]; p.only != nil && !p.unreachable && p.latest().Failure == "" {
				chosen = append(chosen, p)
			}
		}
	}
	if len(chosen) == 0 && len(pairs) > 0 {
		return nil, preview.NothingSelected(len(pairs))
	}
	return chosen, nil
}

func (c *comparison) mayHideSelected(p pair) bool {
	if p.head == nil || p.head.Failure == "" {
		return false
	}
	isParent := p.head.MayHaveChildren() || p.base != nil && len(p.base.Children) > 0
	return isParent && !c.Selection.Skips(p.head.Application)
}
