package ytt

import (
	"iter"
	"slices"
	"strings"

	"carvel.dev/ytt/pkg/yamlmeta"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// The names of annotations, as [annotationName] returns them.
const (
	dataValuesAnnotation    = "@data/values"
	libraryRefAnnotation    = "@library/ref"
	childDefaultsAnnotation = "@overlay/match-child-defaults"
	// loadStatement stands for the code `#@ load(...)`.
	loadStatement = "@ load"
)

// annotationName returns the name of the annotation in a comment's text, "@"
// for code other than a load statement, and "" for a plain comment.
func annotationName(comment string) string {
	name, arguments, _ := strings.Cut(comment, " ")
	switch {
	case !strings.HasPrefix(name, "@"):
		return ""
	case name == "@" && strings.HasPrefix(strings.TrimSpace(arguments), "load("):
		return loadStatement
	}
	return name
}

func hasAnnotation(comments []*yamlmeta.Comment, name string) bool {
	return slices.ContainsFunc(comments, func(comment *yamlmeta.Comment) bool { return annotationName(comment.Data) == name })
}

// parseYAML uses ytt's parser, which tells comments from a # inside a string.
// text must have passed the limits on aliases and nesting.
func parseYAML(name, text string) (*yamlmeta.DocumentSet, error) {
	return yamlmeta.NewDocumentSetFromBytes([]byte(withoutDirective(text)), yamlmeta.DocSetOpts{AssociatedName: name})
}

// walkNodes yields root and every node below it, in document order.
func walkNodes(root yamlmeta.Node) iter.Seq[yamlmeta.Node] {
	return func(yield func(yamlmeta.Node) bool) {
		for pending := []any{root}; len(pending) > 0; {
			node, isNode := pending[len(pending)-1].(yamlmeta.Node)
			if pending = pending[:len(pending)-1]; !isNode {
				continue
			}
			if !yield(node) {
				return
			}
			for _, child := range slices.Backward(node.GetValues()) {
				pending = append(pending, child)
			}
		}
	}
}

// checkValueFiles refuses code and annotations in a YAML value file, as
// --data-values-file does: they would be ignored, and change the result silently.
func (s *session) checkValueFiles(assignments []assignment) error {
	checked := map[string]bool{}
	for _, a := range assignments {
		name := a.At.File
		if a.Origin != render.FromFile || a.Node == nil || checked[name] {
			continue
		}
		checked[name] = true
		text, err := s.step.ReadText(name)
		if err != nil {
			return err
		}
		if !strings.Contains(text, "#@") {
			continue
		}
		// ytt's parser panics on the line breaks of YAML other than LF.
		documents, err := parseYAML(name, strings.NewReplacer("\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n").Replace(text))
		if err != nil {
			return &fault.Error{At: fault.Position{File: name}, Fault: "ytt cannot parse this value file", Fix: "rewrite it as plain YAML, without #@ comments"}
		}
		for node := range walkNodes(documents) {
			for _, comment := range node.GetComments() {
				if !isImpliedByPlainMerge(comment.Data, node) {
					return &fault.Error{At: fault.Position{File: name, Line: comment.Position.LineNum()},
						Fault: "a value file is plain YAML, so this #@ would not run", Fix: "write the value itself, or name the file in LOOM_FILES instead of PARAM_FILE"}
				}
			}
		}
	}
	return nil
}

// isImpliedByPlainMerge reports whether a comment on node asks for nothing but
// what happens to every value file.
func isImpliedByPlainMerge(comment string, node yamlmeta.Node) bool {
	switch strings.Join(strings.Fields(comment), " ") {
	case dataValuesAnnotation, "@overlay/match missing_ok=True", childDefaultsAnnotation + " missing_ok=True":
		return true
	case "@overlay/replace", "@overlay/replace or_add=True":
		item, isMapItem := node.(*yamlmeta.MapItem)
		return isMapItem && detectKind(item.Value) != mapKind
	}
	name := annotationName(comment)
	return name == "" || name == loadStatement
}
