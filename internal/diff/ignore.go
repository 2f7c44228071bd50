package diff

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// Rule names fields whose changes are of no interest.
type Rule struct {
	ruleText
	find finder
}

// ruleText is a rule as an Application writes it.
type ruleText struct {
	group, kind     preview.Glob
	namespace, name string
	// field is the pointer or the jq path.
	field string
}

// finder returns paths of map keys and list indexes, which need not exist.
type finder func(ctx context.Context, object map[string]any) ([][]string, error)

// ParseRule reads [KIND:]FIELD. KIND is a glob, and FIELD a JSON pointer or a jq path.
func ParseRule(text string) (rule Rule, err error) {
	kind, path := "*", text
	if !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, ".") {
		kind, path, _ = strings.Cut(text, ":")
	}
	if rule, err = ruleFor("*", kind); err != nil {
		return rule, err
	}
	switch {
	case strings.HasPrefix(path, "/"):
		rule.find = pointerFinder(path)
	case strings.HasPrefix(path, "."):
		rule.find, err = jqFinder(path)
	default:
		err = errors.New("a field starts with / or a dot, as in /spec/replicas or Deployment:.spec.replicas")
	}
	return rule, err
}

func ruleFor(group, kind string) (rule Rule, err error) {
	if rule.group, err = preview.ParseGlob(group); err == nil {
		rule.kind, err = preview.ParseGlob(kind)
	}
	return rule, err
}

// sharedRules returns the ignoreDifferences that both sides have, so that a
// change cannot bring the rule that hides it.
func sharedRules(before, after map[string]any) (rules []Rule, faults []string) {
	inBase := map[ruleText]bool{}
	former, _ := rulesOf(before)
	for _, rule := range former {
		inBase[rule.ruleText] = true
	}
	rules, faults = rulesOf(after)
	return slices.DeleteFunc(rules, func(r Rule) bool { return !inBase[r.ruleText] }), faults
}

// isManifestOf reports whether the object is the Application itself, which one that manages itself has among its objects.
func (id objectID) isManifestOf(app *preview.Application) bool {
	return id.Group+"/" == preview.Group && id.Kind == app.Kind && id.name == app.Name
}

// rulesOf reads an Application's ignoreDifferences. A faulty entry hides nothing.
func rulesOf(application map[string]any) (rules []Rule, faults []string) {
	text := yamlval.Get[string]
	for i, entry := range yamlval.Get[[]any](application, "spec", "ignoreDifferences") {
		problem := func(err error) {
			faults = append(faults, fmt.Sprintf("ignoreDifferences[%d] is not applied: %v", i, err))
		}
		rule, err := ruleFor(text(entry, "group"), text(entry, "kind"))
		if err != nil {
			problem(err)
			continue
		}
		rule.namespace, rule.name = text(entry, "namespace"), text(entry, "name")
		for _, pointer := range yamlval.Get[[]any](entry, "jsonPointers") {
			rule.field, rule.find = text(pointer), pointerFinder(text(pointer))
			rules = append(rules, rule)
		}
		for _, expression := range yamlval.Get[[]any](entry, "jqPathExpressions") {
			rule.field = text(expression)
			if rule.find, err = jqFinder(rule.field); err != nil {
				problem(err)
			} else {
				rules = append(rules, rule)
			}
		}
	}
	return rules, faults
}

func pointerFinder(pointer string) finder {
	path := stepsOf(pointer)
	return func(context.Context, map[string]any) ([][]string, error) { return [][]string{path}, nil }
}

func stepsOf(pointer string) []string {
	return each(strings.Split(pointer, "/")[1:], func(step string) string {
		return strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
	})
}

func (r Rule) covers(id objectID) bool {
	return r.group.Matches(id.Group) && r.kind.Matches(id.Kind) &&
		(r.namespace == "" || r.namespace == id.namespace) && (r.name == "" || r.name == id.name)
}

// ignore removes the rules' fields from an object that both sides have, and
// returns those of them that differed.
func (p *objectPair) ignore(ctx context.Context, rules []Rule) (ignored, faults []string) {
	if len(rules) == 0 || !p.onBothSides() || reflect.DeepEqual(p.before, p.after) {
		return nil, nil
	}
	all := changedFields(p.before, p.after)
	removed := pathTree{}
	for _, rule := range rules {
		if !rule.covers(p.id) {
			continue
		}
		before, errBefore := rule.find(ctx, p.before)
		after, errAfter := rule.find(ctx, p.after)
		if errBefore != nil || errAfter != nil {
			// jq's own message may quote a Secret.
			faults = append(faults, "a jq path to ignore fails or takes too long on "+p.id.Kind+" "+p.id.name+", and is not applied there")
			continue
		}
		removePaths(p.before, before)
		removePaths(p.after, after)
		removed.addAll(slices.Concat(before, after))
	}
	left := map[string]bool{}
	for _, c := range changedFields(p.before, p.after) {
		left[c.pointer] = true
	}
	for _, c := range all {
		if !left[c.pointer] && removed.touches(stepsOf(c.pointer)) {
			ignored = append(ignored, c.pointer)
		}
	}
	return ignored, faults
}

// pathTree holds paths by their steps. A path ends at a nil tree.
type pathTree map[string]pathTree

func (t pathTree) add(path []string) {
	below, known := t[path[0]]
	switch {
	case len(path) == 1:
		t[path[0]] = nil
	case !known:
		t[path[0]] = pathTree{}
		t[path[0]].add(path[1:])
	case below != nil:
		below.add(path[1:])
	}
}

func (t pathTree) addAll(paths [][]string) {
	for _, path := range paths {
		if len(path) > 0 {
			t.add(path)
		}
	}
}

// touches reports whether one of the paths is above, at or below this one.
func (t pathTree) touches(path []string) bool {
	if t == nil || len(path) == 0 {
		return true
	}
	below, known := t[path[0]]
	return known && below.touches(path[1:])
}

func removePaths(object map[string]any, paths [][]string) {
	tree := pathTree{}
	tree.addAll(paths)
	tree.removeFrom(object)
}

// removeFrom also removes what it leaves empty, which the other side may lack.
// It spares a Secret's kind, which masking goes by.
func (t pathTree) removeFrom(value any) (rest any, remains bool) {
	switch value := value.(type) {
	case map[string]any:
		for key, below := range t {
			if entry, ok := value[key]; ok && (key != "kind" || entry != kindSecret) {
				if value[key], remains = below.removeFrom(entry); below == nil || !remains {
					delete(value, key)
				}
			}
		}
		return value, len(value) > 0
	case []any:
		kept := value[:0]
		for i, item := range value {
			if below, named := t[strconv.Itoa(i)]; named {
				if item, remains = below.removeFrom(item); below == nil || !remains {
					continue
				}
			}
			kept = append(kept, item)
		}
		return kept, len(kept) > 0
	}
	return value, true
}
