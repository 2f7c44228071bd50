package apps

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/vars"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// list is the file of clusters.
type list struct {
	template *vars.Template
	defaults fragment
	clusters []cluster
}

// entry is what a cluster and one of its applications have in common.
type entry struct {
	name     string
	at       fault.Position
	values   []value
	override fragment
}

type cluster struct {
	entry
	server string
	apps   []entry
}

// value keeps its text as written, so that 1.10 is not 1.1.
type value struct {
	name, text string
	at         fault.Position
}

func readList(step *render.Step) (*list, error) {
	s, err := readSource(step, step.Text(listSetting))
	if err != nil {
		return nil, fault.At(step.Where(listSetting), err)
	}
	roots := slices.DeleteFunc(s.template.Roots, isNull)
	if len(roots) != 1 {
		return nil, &fault.Error{At: fault.Position{File: s.name}, Fault: "this is not one YAML document", Fix: "write one, with `clusters:`"}
	}
	// Before any alias is followed.
	if _, err := s.fragment(roots[0]); err != nil {
		return nil, err
	}
	fields, err := s.fields(roots[0], "the list", "clusters", "defaults")
	if err != nil {
		return nil, err
	}
	l := &list{template: s.template}
	if l.defaults, err = s.partOfApplication(fields["defaults"], "defaults"); err != nil {
		return nil, err
	}
	items, err := s.items(roots[0], fields, "clusters")
	if err != nil {
		return nil, err
	}
	seen := map[string]fault.Position{}
	for _, item := range items {
		c, err := s.cluster(yamlval.Target(item))
		if err != nil {
			return nil, err
		}
		if first, taken := seen[c.name]; taken {
			return nil, &fault.Error{At: s.at(item), Fault: fmt.Sprintf("the cluster %s is also listed at line %d", c.name, first.Line), Fix: "keep one"}
		}
		seen[c.name], l.clusters = c.at, append(l.clusters, c)
	}
	return l, nil
}

func (s *source) cluster(node *yaml.Node) (c cluster, err error) {
	fields, err := s.fields(node, "a cluster", "name", "server", "values", "override", "apps")
	if err != nil {
		return c, err
	}
	if c.entry, err = s.entry(node, fields); err != nil {
		return c, err
	}
	if server := fields["server"]; server != nil {
		if c.server, err = s.text(server, "server"); err != nil {
			return c, err
		}
	}
	items, err := s.items(node, fields, "apps")
	for _, item := range items {
		app, err := s.app(yamlval.Target(item))
		if err != nil {
			return c, err
		}
		c.apps = append(c.apps, app)
	}
	return c, err
}

func (s *source) app(node *yaml.Node) (entry, error) {
	if node.Kind == yaml.ScalarNode {
		return s.entry(node, map[string]*yaml.Node{"name": node})
	}
	fields, err := s.fields(node, "an application", "name", "values", "override")
	if err != nil {
		return entry{}, err
	}
	return s.entry(node, fields)
}

func (s *source) entry(node *yaml.Node, fields map[string]*yaml.Node) (e entry, err error) {
	name := fields["name"]
	if name == nil || isNull(name) || name.Value == "" || s.template.HasReferences(name.Value) {
		return e, &fault.Error{At: s.at(node), Fault: "an entry's name is missing or invalid", Fix: "write it like `- name: shop`"}
	}
	e = entry{name: name.Value, at: s.at(node)}
	if e.override, err = s.partOfApplication(fields["override"], "override"); err != nil {
		return e, err
	}
	if values := fields["values"]; values != nil && !isNull(values) {
		e.values, err = s.values(values)
	}
	return e, err
}

func (s *source) values(node *yaml.Node) (values []value, err error) {
	pairs, err := s.pairs(node, "values")
	for _, pair := range pairs {
		name, at := pair.Key.Value, s.at(pair.Key)
		if !vars.IsName(name) || !isOurs(name) || name == appVariable || name == clusterVariable {
			return nil, &fault.Error{At: at, Fault: "a value cannot have this name", Fix: "use letters, digits and _, and not APP, CLUSTER or a name of Argo CD's"}
		}
		if pair.Value.Kind != yaml.ScalarNode || isNull(pair.Value) {
			return nil, &fault.Error{At: at, Fault: "the value " + name + " is not one string, number or boolean", Fix: `write "" for an empty one, and put maps and lists in override`}
		}
		values = append(values, value{name, pair.Value.Value, at})
	}
	return values, err
}

func (s *source) partOfApplication(node *yaml.Node, key string) (fragment, error) {
	if node == nil || isNull(node) {
		return fragment{}, nil
	}
	if _, err := s.fields(node, key, "metadata", "spec"); err != nil {
		return fragment{}, err
	}
	return s.fragment(node)
}

func (s *source) text(node *yaml.Node, key string) (string, error) {
	if node.Kind != yaml.ScalarNode || isNull(node) || node.Value == "" {
		return "", &fault.Error{At: s.at(node), Fault: key + " is not a string", Fix: "give it one, or remove it"}
	}
	return node.Value, nil
}

// items insists on a list, since a slip of indentation would delete Applications.
func (s *source) items(holder *yaml.Node, fields map[string]*yaml.Node, key string) ([]*yaml.Node, error) {
	if node := fields[key]; node != nil && node.Kind == yaml.SequenceNode {
		return node.Content, nil
	} else if node != nil {
		holder = node
	}
	return nil, &fault.Error{At: s.at(holder), Fault: key + " is missing, or not a list", Fix: fmt.Sprintf("start each entry with `- `, or write `%s: []` for none", key)}
}

func (s *source) fields(node *yaml.Node, what string, known ...string) (map[string]*yaml.Node, error) {
	pairs, err := s.pairs(node, what)
	fields := map[string]*yaml.Node{}
	for _, pair := range pairs {
		key := pair.Key.Value
		if s.template.HasReferences(key) {
			key = "${…}"
		}
		if !slices.Contains(known, key) {
			return nil, &fault.Error{At: s.at(pair.Key), Fault: fmt.Sprintf("%s has the unknown key %q", what, key), Fix: fault.Suggest(key, known)}
		}
		fields[key] = pair.Value
	}
	return fields, err
}

// pairs returns a map's entries, with those that << brings. The later wins.
func (s *source) pairs(node *yaml.Node, what string) (pairs []yamlval.Entry, err error) {
	if node.Kind != yaml.MappingNode {
		return nil, &fault.Error{At: s.at(node), Fault: what + " is not a map", Fix: "write `key: value` lines"}
	}
	seen := map[string]bool{}
	for nodes := range slices.Chunk(node.Content, 2) {
		key, value := yamlval.Target(nodes[0]), yamlval.Target(nodes[1])
		if seen[key.Value] {
			return nil, &fault.Error{At: s.at(key), Fault: what + " has this key twice", Fix: "keep one, or start the next entry with `- `"}
		}
		if seen[key.Value] = true; key.Tag != "!!merge" {
			pairs = append(pairs, yamlval.Entry{Key: key, Value: value})
			continue
		}
		merged := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			merged = value.Content
		}
		for _, other := range merged {
			more, err := s.pairs(yamlval.Target(other), what)
			if err != nil {
				return nil, err
			}
			pairs = append(more, pairs...)
		}
	}
	return pairs, nil
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }
