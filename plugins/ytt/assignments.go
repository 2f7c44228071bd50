package ytt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"carvel.dev/ytt/pkg/yamlmeta"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/render"
)

// assignment is a value of the Application, and the data value that it sets.
type assignment struct {
	render.Value
	keys   []string
	target *declared
}

// resolveAssignments maps the step's values to data values, in the order in
// which to apply them. It claims each value that it returns.
func (s *session) resolveAssignments(root *declared) ([]assignment, error) {
	if !s.takesAnyValue {
		s.declareFileValues(root)
		s.declareReferencedValues(root)
	}
	s.claimDeclaredNames("", root)
	var assignments []assignment
	for _, value := range s.step.Values() {
		resolved, err := s.resolveAssignment(root, value)
		if err != nil {
			return nil, fault.At(value.At, err)
		}
		if resolved == nil {
			s.ignoredValues = append(s.ignoredValues, value)
		} else {
			assignments = append(assignments, *resolved)
		}
	}
	assignments, err := resolveEnvConflicts(assignments)
	if err != nil {
		return nil, err
	}
	// Env has no order, and a value for db would replace an earlier one for DB__PORT.
	slices.SortStableFunc(assignments, func(a, b assignment) int {
		if a.Origin == b.Origin && a.Origin >= render.FromEnv {
			return cmp.Compare(len(a.keys), len(b.keys))
		}
		return cmp.Compare(a.Origin, b.Origin)
	})
	for _, a := range assignments {
		s.step.Claim(a.Name)
	}
	return assignments, nil
}

func (s *session) claimDeclaredNames(prefix string, parent *declared) {
	for _, child := range parent.children {
		s.step.Claim(prefix + child.name)
		s.claimDeclaredNames(prefix+child.name+envSeparator, child)
	}
}

// setsLiteralKey reports whether value's name is a top-level key as written.
// Without a schema, a YAML file may add any key, as it may in ytt.
func (s *session) setsLiteralKey(root *declared, value render.Value) bool {
	return !root.isClosed() && (s.takesAnyValue || value.Typed && value.Origin == render.FromFile)
}

func findByName(root *declared, name string) (path []*declared, remainingKeys []string, err error) {
	if strings.Contains(name, envSeparator) {
		return root.find(name, envSeparator)
	}
	return root.find(name, flagSeparator)
}

// declareFileValues adds the keys that only value files and loom.yaml set, so
// that env and parameters can override them.
func (s *session) declareFileValues(root *declared) {
	literalKeys := &yamlmeta.Map{}
	for _, value := range s.step.Values() {
		if !value.Typed || value.Origin >= render.FromEnv {
			continue
		}
		// With no position, --explain does not list the value as a default that it overrides.
		tree, _ := s.buildTree(value, func(int) fault.Position { return fault.Position{} })
		item := &yamlmeta.MapItem{Key: value.Name, Value: tree}
		for node := range walkNodes(item) {
			// A file's 1.28 may be a version, so it must not turn an env value of 1.30 into 1.3.
			if values := node.GetValues(); len(values) == 1 && detectKind(values[0]) == floatKind {
				_ = node.SetValue(0) // a node that holds a scalar takes any other
			}
		}
		if s.setsLiteralKey(root, value) {
			literalKeys.Items = append(literalKeys.Items, item)
		} else if path, remainingKeys, err := findByName(root, value.Name); err == nil && len(remainingKeys) == 0 {
			path[len(path)-1].extend(item.Value)
		}
	}
	root.extend(literalKeys)
}

// declareReferencedValues adds each data.values.NAME that a template reads and
// that has no default, if no schema forbids it and some value has no target yet.
func (s *session) declareReferencedValues(root *declared) {
	isUndeclared := func(value render.Value) bool {
		if s.setsLiteralKey(root, value) {
			return false
		}
		path, _, _ := findByName(root, value.Name)
		return path == nil
	}
	if root.isClosed() || !slices.ContainsFunc(s.step.Values(), isUndeclared) {
		return
	}
	for _, name := range s.references().Names() {
		if name != explain.AnyKey && root.exactChild(name) == nil {
			root.children = append(root.children, root.newChild(name, nil))
		}
	}
}

// resolveAssignment returns nil for a value that sets no data value.
func (s *session) resolveAssignment(root *declared, value render.Value) (*assignment, error) {
	if s.setsLiteralKey(root, value) {
		return &assignment{value, []string{value.Name}, root.newChild(value.Name, nil)}, nil
	}
	path, newKeys, err := findByName(root, value.Name)
	if path == nil && strings.HasPrefix(value.Name, "@") && strings.Contains(value.Name, ":") {
		s.rejectValue(value, "addresses a data value of a library", "declare it in the root library and pass it on with with_data_values")
	}
	if path == nil || err != nil {
		return nil, err
	}
	var keys []string
	for _, d := range path {
		keys = append(keys, d.name)
	}
	last := path[len(path)-1]
	if len(newKeys) == 0 {
		return &assignment{value, keys, last}, nil
	}
	parentName := strings.Join(keys, flagSeparator)
	keys = append(keys, newKeys...)
	switch {
	case slices.Contains(newKeys, ""):
		s.rejectValue(value, "has an empty key", "remove the extra separator")
	case last.isClosed():
		s.rejectValue(value, "sets a key of "+parentName+" that the schema does not declare", suggestKey(last, newKeys[0]))
	case !last.isOpen():
		s.rejectValue(value, "sets a key of "+parentName+", which is "+string(last.kind), "set "+parentName+" as a whole")
	case s.references().Verdict(keys).Level < explain.Unknown:
		s.rejectValue(value, "adds a key to "+parentName+" that no template reads", suggestKey(last, newKeys[0]))
	default:
		return &assignment{value, keys, last.newChild(keys[len(keys)-1], nil)}, nil
	}
	return nil, nil
}

// rejectValue fails the render for a value that addresses a data value but cannot set it, unless another step uses it.
func (s *session) rejectValue(value render.Value, problem, fix string) {
	s.step.RejectUnlessClaimed(value.Name, &fault.Error{Fault: value.Name + " " + problem, Fix: fix + ", or set LOOM_IGNORE_UNKNOWN_VALUES=true"})
}

// suggestKey returns the fix for a key that parent lacks.
func suggestKey(parent *declared, key string) string {
	var names []string
	for _, child := range parent.children {
		names = append(names, child.name)
	}
	if nearest, edits := fault.Nearest(key, names); nearest != "" && edits <= max(2, len(key)/3) {
		return "did you mean the key " + nearest + "? If not, remove it"
	}
	return "remove it"
}

// resolveEnvConflicts refuses two env names that give one data value different
// text, since env has no order. A top-level name in its declared letter case
// wins instead: the other, such as NAME beside name, may be for another step.
func resolveEnvConflicts(assignments []assignment) ([]assignment, error) {
	exactNames := map[string]bool{}
	for _, a := range assignments {
		if a.Origin == render.FromEnv && slices.Equal(a.keys, []string{a.Name}) {
			exactNames[a.Name] = true
		}
	}
	assignments = slices.DeleteFunc(assignments, func(a assignment) bool {
		return a.Origin == render.FromEnv && len(a.keys) == 1 && a.Name != a.keys[0] && exactNames[a.keys[0]]
	})
	byKeys := map[string]assignment{}
	for _, a := range assignments {
		if a.Origin != render.FromEnv {
			continue
		}
		keys := strings.Join(a.keys, "\x00")
		if other, found := byKeys[keys]; found && other.Text != a.Text {
			return nil, &fault.Error{At: a.At, Fault: fmt.Sprintf("%s and %s give different values to one data value", other.Name, a.Name), Fix: "remove one of them"}
		}
		byKeys[keys] = a
	}
	return assignments, nil
}
