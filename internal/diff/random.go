package diff

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/layout"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/random"
)

// findNondeterministicFields renders the working tree again if it used random
// functions that have no placeholders, and returns the fields that differ between the two renders.
func (c *comparison) findNondeterministicFields(ctx context.Context, first *state) (fields []random.Field) {
	if first.result == nil || !first.result.RanProgram && first.result.Application.Kind != preview.KindSet {
		return nil
	}
	result := c.head.Render(ctx, first.result.Application)
	if result.Digest == first.result.Digest {
		return nil
	}
	if err := checkSize(result); err != nil {
		result = preview.Failed(result.Application, err)
	}
	second, failure := loadState(result, &preview.ObjectDecoder{})
	if failure != nil {
		reason, _, _ := strings.Cut(failure.Failure, "\n")
		first.warnings = append(first.warnings, "the render is non-deterministic: a second one failed: "+reason)
		return nil
	}
	for _, objects := range matchObjects(second, first) {
		switch {
		case objects.onBothSides():
			for _, change := range changedFields(objects.before, objects.after) {
				fields = append(fields, objects.identifyField(change.pointer))
			}
		case objects.after != nil:
			fields = append(fields, objects.identifyField(namePointer))
		}
	}
	return fields
}

// addRandomFields lists the fields that differ on each real render of the working tree.
func (c *comparison) addRandomFields(ctx context.Context, p pair, after *state, o *outcome) {
	if p.only != nil || p.head == nil {
		return
	}
	namespaces := after.indexNamespaces(p.head.RandomFields)
	for _, field := range p.head.RandomFields {
		field.Namespace = cmp.Or(field.Namespace, namespaces[field.Kind])
		o.random = append(o.random, o.describeField(reasonRandom, field))
	}
	if p.base != nil && p.base.Digest == p.head.Digest {
		return // two renders agree already
	}
	for _, field := range c.findNondeterministicFields(ctx, after) {
		o.random, o.isNondeterministic = append(o.random, o.describeField(reasonNondeterministic, field)), true
	}
	if o.isNondeterministic {
		after.warnings = append(after.warnings, "some fields are non-deterministic, so the diff cannot tell whether the change alters them")
	}
}

// indexNamespaces returns, by kind, the namespace that the fields' objects get if they name none.
func (s *state) indexNamespaces(fields []random.Field) map[string]string {
	if len(fields) == 0 {
		return nil
	}
	namespaces, known := map[string]string{}, scopesOf(s)
	for i, object := range s.objects {
		kind, namespace := yamlval.Get[string](object, "kind"), s.namespaceOf(i, known)
		if namespaces[kind] == "" || namespace == s.result.Application.Destination.Namespace {
			namespaces[kind] = namespace
		}
	}
	return namespaces
}

// listRandomFields has one line for each object.
func (v *view) listRandomFields(q quoter, reason, title string) layout.List {
	var lines tally
	for fields := v.RandomFields; len(fields) > 0; {
		first, pointers := fields[0], []string{}
		for len(fields) > 0 && fields[0].isInSameObject(first) {
			fields, pointers = fields[1:], append(pointers, fields[0].Field)
		}
		if first.Reason == reason {
			lines.Add(q(objectName(first.Kind, first.Namespace, first.Name))+": "+layout.FirstOf(pointers, layout.MostItems, q), first.app)
		}
	}
	items := q.items(lines)
	if len(items) > layout.MostItems && v.Hidden.Fields == nil {
		items = append(items[:layout.MostItems], layout.Item{Line: fmt.Sprintf("and %d more", len(items)-layout.MostItems)})
	}
	return layout.List{Title: title, Folded: reason == reasonRandom, Items: items}
}

func (f *HiddenField) isInSameObject(other *HiddenField) bool {
	return f.app == other.app && f.Reason == other.Reason && f.Kind == other.Kind && f.Namespace == other.Namespace && f.Name == other.Name
}
