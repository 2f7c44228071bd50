package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

const (
	kindCRD     = "CustomResourceDefinition"
	namePointer = "/metadata/name"
)

// objectID is what makes two objects one to Kubernetes.
type objectID struct {
	wire.GroupKind
	namespace, name string
	// ordinal tells apart the objects that have no lasting name.
	ordinal int
}

// objectPair is one object on the two sides. One of them may be nil.
type objectPair struct {
	id            objectID
	before, after map[string]any
	// formerName is set for a generated object whose hash changed.
	formerName string
}

// index keeps the last of objects with one ID, as Argo CD does.
func (s *state) index(known scopes) map[objectID]map[string]any {
	index := make(map[objectID]map[string]any, len(s.objects))
	nameless := map[objectID]int{}
	for i, object := range s.objects {
		id := objectID{GroupKind: wire.GroupKindOf(object), namespace: s.namespaceOf(i, known), name: yamlval.Get[string](object, "metadata", "name")}
		if id.name == "" {
			id.name = yamlval.Get[string](object, "metadata", "generateName")
			nameless[id]++
			id.ordinal = nameless[id]
		}
		if index[id] != nil {
			s.warnings = append(s.warnings, id.Kind+" "+id.name+" is there more than once, and Argo CD takes the last")
		}
		index[id] = object
	}
	return index
}

func matchObjects(before, after *state) []*objectPair {
	var pairs []*objectPair
	known := scopesOf(before, after)
	old := before.index(known)
	for id, object := range after.index(known) {
		pairs = append(pairs, &objectPair{id: id, before: old[id], after: object})
		delete(old, id)
	}
	for id, object := range old {
		pairs = append(pairs, &objectPair{id: id, before: object})
	}
	slices.SortFunc(pairs, func(a, b *objectPair) int {
		return cmp.Or(strings.Compare(a.id.Kind, b.id.Kind), strings.Compare(a.id.name, b.id.name),
			strings.Compare(a.id.namespace, b.id.namespace), strings.Compare(a.id.Group, b.id.Group), a.id.ordinal-b.id.ordinal)
	})
	return joinGenerated(pairs)
}

func (p *objectPair) onBothSides() bool { return p.before != nil && p.after != nil }

// alignMetadata removes differences that never reach the cluster.
func (p *objectPair) alignMetadata() {
	before, after := yamlval.Get[map[string]any](p.before, "metadata"), yamlval.Get[map[string]any](p.after, "metadata")
	if before == nil || after == nil {
		return
	}
	// They have one ID, so one of them at most spells the namespace out.
	if delete(before, "namespace"); after["namespace"] != nil {
		before["namespace"] = after["namespace"]
	}
	for _, metadata := range []map[string]any{before, after} {
		maps.DeleteFunc(metadata, func(_ string, value any) bool { return value == nil || isEmptyMap(value) })
	}
}

func isEmptyMap(value any) bool {
	entries, isMap := value.(map[string]any)
	return isMap && len(entries) == 0
}

// describe returns nil if nothing differs. It masks the Secrets in p.
func (p *objectPair) describe(renames map[rename]bool) *Object {
	object, latest := &Object{Status: Changed, Kind: p.id.Kind, Namespace: p.id.namespace, Name: p.id.name, FormerName: p.formerName}, p.after
	switch {
	case p.before == nil:
		object.Status = Added
	case p.after == nil:
		object.Status, latest = Removed, p.before
	default:
		changes := changedFields(p.before, p.after)
		if len(changes) == 0 {
			return nil
		}
		for _, c := range changes {
			object.Fields, object.places = append(object.Fields, c.pointer), append(object.places, c.place)
		}
		object.follows = followedNames(changes, renames)
		// The new hash follows from the other changes.
		if metadata := yamlval.Get[map[string]any](p.before, "metadata"); p.formerName != "" && len(changes) > 1 && metadata["name"] != nil {
			metadata["name"] = p.id.name
		}
	}
	object.APIVersion = yamlval.Get[string](latest, "apiVersion")
	maskSecrets(p.before, p.after)
	if object.Status == Changed {
		object.Images = changedImages(p.before, p.after)
	}
	object.before, object.after = encode(p.before), encode(p.after)
	return object
}

// finish makes the object's diff, and masks all its texts.
func (o *Object) finish(context int, c *censor) {
	diff, exact := lineDiff(o.before, o.after, context, c.mask)
	o.Diff, o.Inexact, o.before, o.after = diff, !exact, "", ""
	o.Name, o.FormerName = c.mask(o.Name), c.mask(o.FormerName)
	o.Fields, o.follows = each(o.Fields, c.mask), each(o.follows, c.mask)
	for i, image := range o.Images {
		o.Images[i] = Image{c.mask(image.Before), c.mask(image.After)}
	}
}

// passesValuesDown reports whether the object may hold the secrets of other Applications.
func (o *Object) passesValuesDown() bool {
	return o.Kind == preview.KindApplication || o.Kind == preview.KindSet
}

func encode(object map[string]any) string {
	if object == nil {
		return ""
	}
	return string(yamlval.Encode(object))
}
