package diff

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/itchyny/gojq"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// A repository's jq runs in this process, under no limit on memory. So it may
// select and test values, but build none, and its time and paths are bounded.
const (
	jqTime  = time.Second // as in Argo CD
	jqPaths = 100_000
)

var jqFunctions = []string{"IN", "all", "any", "ascii_downcase", "contains", "empty", "endswith", "first", "has", "index",
	"inside", "keys", "last", "length", "not", "objects", "arrays", "strings", "select", "startswith", "test", "type"}

func jqFinder(expression string) (finder, error) {
	query, err := gojq.Parse(expression)
	if err != nil {
		return nil, fmt.Errorf("invalid jq: %w", err)
	}
	if !onlySelects(query) {
		return nil, fmt.Errorf("a jq path may hold only fields, comparisons and the functions %v", jqFunctions)
	}
	code, err := gojq.Compile(&gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: "path", Args: []*gojq.Query{query}}}})
	if err != nil {
		return nil, fmt.Errorf("invalid jq: %w", err)
	}
	return func(ctx context.Context, object map[string]any) ([][]string, error) { return runJQ(ctx, code, object) }, nil
}

func runJQ(ctx context.Context, code *gojq.Code, object map[string]any) ([][]string, error) {
	ctx, cancel := context.WithTimeout(ctx, jqTime)
	defer cancel()
	input := rewrite(yamlval.Clone(object), func(value any) any {
		if whole, ok := value.(int64); ok {
			return int(whole)
		}
		return value
	})
	var paths [][]string
	for results := code.RunWithContext(ctx, input); len(paths) <= jqPaths; {
		result, ok := results.Next()
		if !ok {
			return paths, nil
		}
		if err, failed := result.(error); failed {
			return nil, err
		}
		var path []string
		for _, step := range yamlval.Get[[]any](result) {
			path = append(path, fmt.Sprint(step))
		}
		paths = append(paths, path)
	}
	return nil, fmt.Errorf("more than %d paths", jqPaths)
}

func onlySelects(queries ...*gojq.Query) bool {
	return !slices.ContainsFunc(queries, func(q *gojq.Query) bool {
		switch {
		case q == nil:
			return false
		case len(q.FuncDefs)+len(q.Imports)+len(q.Patterns) > 0:
			return true
		case q.Term != nil:
			return !termSelects(q.Term)
		}
		isComparison := gojq.OpEq <= q.Op && q.Op <= gojq.OpAlt
		return !isComparison && q.Op != gojq.OpPipe && q.Op != gojq.OpComma || !onlySelects(q.Left, q.Right)
	})
}

func termSelects(term *gojq.Term) bool {
	if slices.ContainsFunc(term.SuffixList, func(suffix *gojq.Suffix) bool { return !indexSelects(suffix.Index) }) {
		return false
	}
	switch term.Type {
	case gojq.TermTypeIdentity, gojq.TermTypeRecurse, gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return true
	case gojq.TermTypeIndex:
		return indexSelects(term.Index)
	case gojq.TermTypeString:
		return len(term.Str.Queries) == 0
	case gojq.TermTypeQuery:
		return onlySelects(term.Query)
	case gojq.TermTypeFunc:
		return slices.Contains(jqFunctions, term.Func.Name) && onlySelects(term.Func.Args...)
	}
	return false
}

func indexSelects(index *gojq.Index) bool {
	return index == nil || !index.IsSlice && (index.Str == nil || len(index.Str.Queries) == 0) && onlySelects(index.Start)
}
