package diff

import (
	"fmt"

	"github.com/argocd-loom/argocd-loom/internal/format/layout"
	"github.com/argocd-loom/argocd-loom/internal/random"
)

// The reasons for a [HiddenField].
const (
	reasonIgnored          = "ignored"
	reasonRandom           = "random"
	reasonNondeterministic = "nondeterministic"
)

// HiddenField is a field whose difference is ignored, or whose value differs on each render.
type HiddenField struct {
	// Reason is "ignored", "random" or "nondeterministic".
	Reason      string `json:"reason"`
	Application string `json:"application"`
	Cluster     string `json:"cluster,omitempty"`
	Instance    string `json:"instance,omitempty"`
	Kind        string `json:"kind"`
	Namespace   string `json:"namespace,omitempty"`
	Name        string `json:"name"`
	// Field is a JSON pointer.
	Field string `json:"field"`

	app *Application
}

func (p *objectPair) identifyField(pointer string) random.Field {
	return random.Field{Kind: p.id.Kind, Namespace: p.id.namespace, Name: p.id.name, Pointer: pointer}
}

func (o *outcome) describeField(reason string, field random.Field) *HiddenField {
	return &HiddenField{Reason: reason, Application: o.app.Name, Cluster: o.app.Cluster, Instance: o.app.Instance,
		Kind: field.Kind, Namespace: field.Namespace, Name: field.Name, Field: field.Pointer, app: o.app}
}

// noteIgnored counts fields, and lists them if the user asked for that.
func (c *comparison) noteIgnored(o *outcome, objects *objectPair, pointers []string) {
	o.ignored += len(pointers)
	if !c.ShowHidden {
		return
	}
	for _, pointer := range pointers {
		o.hidden = append(o.hidden, o.describeField(reasonIgnored, objects.identifyField(pointer)))
	}
}

func (v *view) hiddenFields(q quoter) layout.List {
	var fields tally
	for _, f := range v.Hidden.Fields {
		if f.Reason != reasonIgnored {
			continue // listRandomFields has it
		}
		fields.Add(fmt.Sprintf("%s: %s, %s", q(objectName(f.Kind, f.Namespace, f.Name)), q(f.Field), f.Reason), f.app)
	}
	return layout.List{Title: "Hidden fields", Folded: true, Items: q.items(fields)}
}
