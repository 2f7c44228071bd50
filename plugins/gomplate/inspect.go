package gomplate

import (
	"fmt"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/gotemplate"
)

// namespaceCall is a call such as time.Now in the templates' text.
type namespaceCall struct {
	name string
	at   fault.Position
}

// inspect fills namespaceCalls, and returns the position of each run of literal text.
func (s *session) inspect() map[*byte]fault.Position {
	s.shareDatasources()
	locate := gotemplate.Placer(s.joined.text, s.joined.position)
	positions := map[*byte]fault.Position{}
	templates := slices.DeleteFunc(s.root.Templates(), func(t *template.Template) bool { return t.Tree == nil || t.ParseName != joinedName })
	slices.SortFunc(templates, func(a, b *template.Template) int { return int(a.Root.Pos - b.Root.Pos) })
	for _, t := range templates {
		walk(t.Root, func(node parse.Node) {
			switch node := node.(type) {
			case *parse.TextNode:
				if len(node.Text) > 0 {
					positions[&node.Text[0]] = locate(node.Position())
				}
			case *parse.ChainNode:
				if namespace, ok := node.Node.(*parse.IdentifierNode); ok && slices.Contains([]string{"random", "uuid", "time", "crypto"}, namespace.Ident) {
					s.namespaceCalls = append(s.namespaceCalls, namespaceCall{namespace.Ident + "." + node.Field[0], locate(node.Position())})
				}
			}
		})
	}
	return positions
}

// namesOf returns the function, fields or methods that a node names.
func namesOf(node parse.Node) []string {
	switch node := node.(type) {
	case *parse.IdentifierNode:
		return []string{node.Ident}
	case *parse.FieldNode:
		return node.Ident
	case *parse.VariableNode:
		return node.Ident
	case *parse.ChainNode:
		return node.Field
	}
	return nil
}

// checkVariables refuses .Env.X for an X that is not granted. With a lenient
// missingKey, text/template would answer that it is empty.
func (s *session) checkVariables() (err error) {
	if s.config.MissingKey == "error" {
		return nil
	}
	for _, t := range s.sortTemplates() {
		walk(t.Root, func(node parse.Node) {
			names := namesOf(node)
			if at := slices.Index(names, "Env"); err == nil && at >= 0 && at+1 < len(names) {
				if _, _, refusal := s.step.Getenv(names[at+1]); refusal != nil {
					place, _ := t.ErrorContext(node)
					err = s.templateError(fmt.Errorf("template: %s: %w", place, refusal))
				}
			}
		})
	}
	return err
}

// sortTemplates returns the parsed templates in the order of their names.
func (s *session) sortTemplates() []*template.Template {
	templates := slices.DeleteFunc(s.root.Templates(), func(t *template.Template) bool { return t.Tree == nil })
	slices.SortFunc(templates, func(a, b *template.Template) int { return strings.Compare(a.Name(), b.Name()) })
	return templates
}

func walk(node parse.Node, visit func(parse.Node)) {
	visit(node)
	var branch *parse.BranchNode
	switch node := node.(type) {
	case *parse.ListNode:
		for _, child := range node.Nodes {
			walk(child, visit)
		}
	case *parse.ActionNode:
		walk(node.Pipe, visit)
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			for _, arg := range command.Args {
				walk(arg, visit)
			}
		}
	case *parse.ChainNode:
		walk(node.Node, visit)
	case *parse.TemplateNode:
		if node.Pipe != nil {
			walk(node.Pipe, visit)
		}
	case *parse.IfNode:
		branch = &node.BranchNode
	case *parse.RangeNode:
		branch = &node.BranchNode
	case *parse.WithNode:
		branch = &node.BranchNode
	}
	if branch != nil {
		walk(branch.Pipe, visit)
		walk(branch.List, visit)
		if branch.ElseList != nil {
			walk(branch.ElseList, visit)
		}
	}
}
