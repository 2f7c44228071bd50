package gomplate

import (
	"maps"
	"slices"
	"sync"

	"github.com/argocd-loom/argocd-loom/render"
)

// rootContext is the dot. As in gomplate, its entries are the config's
// contexts, and the built-in fields are methods, so that range, keys and toJSON
// cannot enumerate variables, values or objects.
type rootContext map[string]any

// builtinFields maps each open session's *rootContext to its *contextFields. A
// map type has no other storage that templates cannot enumerate.
var builtinFields sync.Map

type contextFields struct {
	env     environment
	values  map[string]any
	objects []any
}

func (c *rootContext) fields() *contextFields {
	stored, _ := builtinFields.Load(c)
	fields, _ := stored.(*contextFields)
	return fields
}

// Env returns the variables. As in gomplate, it hides a context named Env.
func (c *rootContext) Env() environment { return c.fields().env }

// Values returns the context named Values, or else the Application's values.
func (c *rootContext) Values() any {
	if value, found := (*c)["Values"]; found {
		return value
	}
	return c.fields().values
}

// Objects returns the context named Objects, or else the objects of earlier steps.
func (c *rootContext) Objects() any {
	if value, found := (*c)["Objects"]; found {
		return value
	}
	return c.fields().objects
}

// exposeKeys returns a root context as a plain map that also has the built-in
// fields that keys name, for functions that look up by key. It returns any
// other container unchanged.
func exposeKeys(container any, keys ...any) any {
	root, isRoot := container.(*rootContext)
	if !isRoot {
		return container
	}
	entries := map[string]any(maps.Clone(*root))
	for _, key := range keys {
		switch key {
		case "Env":
			entries["Env"] = root.Env()
		case "Values":
			entries["Values"] = root.Values()
		case "Objects":
			entries["Objects"] = root.Objects()
		}
	}
	return entries
}

// buildContext returns the dot. It holds copies, because functions such as
// reverse change their argument.
func (s *session) buildContext(prior []render.Object) (any, error) {
	root := &rootContext{}
	for _, alias := range slices.Sorted(maps.Keys(s.config.Context)) {
		value, err := s.data.parsed(alias)
		if err != nil || alias == "." {
			return value, err
		}
		(*root)[alias] = value
	}
	values, err := s.mergeValues()
	if err != nil {
		return nil, err
	}
	objects := make([]any, len(prior))
	for i, object := range prior {
		objects[i] = convertIntegers(object.Data)
	}
	builtinFields.Store(root, &contextFields{env: s.step.Variables(), values: values, objects: objects})
	return root, nil
}

// close releases the built-in fields of the session's root context.
func (s *session) close() {
	if root, isRoot := s.dot.(*rootContext); isRoot {
		builtinFields.Delete(root)
	}
}

// Pick also accepts the root context.
func (c collFuncs) Pick(args ...any) (map[string]any, error) {
	if last := len(args) - 1; last > 0 {
		args[last] = exposeKeys(args[last], args[:last]...)
	}
	return c.gomplateColl.Pick(args...)
}

// Omit also accepts the root context.
func (c collFuncs) Omit(args ...any) (map[string]any, error) {
	if last := len(args) - 1; last > 0 {
		args[last] = exposeKeys(args[last])
	}
	return c.gomplateColl.Omit(args...)
}
