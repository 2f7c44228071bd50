package gomplate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// checkConditions refuses a condition on a key whose value is an unquoted no or
// off. Its author means false, but gomplate reads a string, which is true.
func (s *session) checkConditions(root parse.Node) (err error) {
	if len(s.legacyFalseKeys) == 0 {
		return nil
	}
	walk(root, func(node parse.Node) {
		for _, operand := range findConditionOperands(node) {
			names := namesOf(operand)
			if err != nil || len(names) == 0 || slices.Contains(names, "Env") {
				continue
			}
			key := names[len(names)-1]
			if at, found := s.legacyFalseKeys[key]; found {
				err = &fault.Error{At: at, Fault: fmt.Sprintf("%s is a YAML 1.1 boolean, which gomplate reads as a string, so the condition %s would be true", key, operand),
					Fix: "write false, or quote the value to keep the string"}
			}
		}
	})
	return err
}

// findConditionOperands returns the nodes whose truth node tests directly.
func findConditionOperands(node parse.Node) (operands []parse.Node) {
	var condition *parse.PipeNode
	switch node := node.(type) {
	case *parse.IfNode:
		condition = node.Pipe
	case *parse.WithNode:
		condition = node.Pipe
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			if function, isFunction := command.Args[0].(*parse.IdentifierNode); isFunction && slices.Contains([]string{"not", "and", "or"}, function.Ident) {
				operands = append(operands, command.Args[1:]...)
			}
		}
	}
	if condition != nil && len(condition.Cmds) == 1 && len(condition.Cmds[0].Args) == 1 {
		return condition.Cmds[0].Args
	}
	return operands
}

// claimReferences claims the names that root reads from .Values and .Env, so
// that the renderer can refuse an env name that is a typo of one. A template
// that uses either as a whole claims every value.
func (s *session) claimReferences(root parse.Node) {
	literalKeys := map[parse.Node]string{} // by the container argument of index or has
	walk(root, func(node parse.Node) {
		if pipe, isPipe := node.(*parse.PipeNode); isPipe {
			for _, command := range pipe.Cmds {
				if len(command.Args) < 3 || !slices.Contains([]string{"index", "has", "coll.Has"}, command.Args[0].String()) {
					continue
				}
				if key, isLiteral := command.Args[2].(*parse.StringNode); isLiteral {
					literalKeys[command.Args[1]] = key.Text
				}
			}
		}
		names := namesOf(node)
		if key, found := literalKeys[node]; found {
			names = append(slices.Clip(names), key)
		}
		switch index := slices.IndexFunc(names, func(name string) bool { return name == "Values" || name == "Env" }); {
		case index < 0:
		case index+1 < len(names):
			s.step.Claim(strings.TrimPrefix(names[index+1], envPrefix))
		case !s.hasClaimedEveryValue:
			s.hasClaimedEveryValue = true
			for _, value := range s.step.Values() {
				s.step.Claim(value.Name)
			}
		}
	})
}

// inspectValueUse runs claimReferences and checkConditions on root.
func (s *session) inspectValueUse(root parse.Node) error {
	s.claimReferences(root)
	return s.checkConditions(root)
}

// inspectInline runs inspectValueUse on the templates among the arguments of tpl.
func (s *session) inspectInline(args []any) error {
	for _, arg := range args {
		text, _ := arg.(string)
		if s.inspectedTexts[text] || !strings.Contains(text, s.left) {
			continue
		}
		s.inspectedTexts[text] = true
		tree, trees := parse.New(""), map[string]*parse.Tree{}
		tree.Mode = parse.SkipFuncCheck
		_, _ = tree.Parse(text, s.left, s.right, trees) // tpl reports a syntax error
		for _, name := range slices.Sorted(maps.Keys(trees)) {
			if err := s.inspectValueUse(trees[name].Root); err != nil {
				return err
			}
		}
	}
	return nil
}
