package ytt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"carvel.dev/ytt/pkg/files"
	"carvel.dev/ytt/pkg/workspace/datavalues"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// tellUsage lets --explain judge the values. ytt does not say which data values
// were read, so this looks at how the templates spell them.
func (s *session) tellUsage(root *declared, assignments []assignment) {
	if !s.trace.WantsLines() {
		return
	}
	reads := s.references()
	// Several names can mean one data value, as db__host and a file's db do.
	var given explain.Keys
	var laid []string
	paths := map[string][]string{}
	for _, a := range assignments {
		paths[a.Name] = a.keys
		given.Lay(explain.Layer{Path: a.keys, Data: a.Data, At: a.At, Node: a.Node, Number: len(laid)})
		laid = append(laid, a.Name)
	}
	s.trace.Tell(engine{}.Info().Name, func(key []string) explain.Verdict {
		if paths[key[0]] == nil {
			return explain.Verdict{Text: "not used: no data value is declared with this name"}
		}
		path := slices.Concat(paths[key[0]], key[1:])
		winner, _ := given.Find(path)
		if laid[winner.Layer] != key[0] && len(winner.Path) == len(path) && !winner.HasKeys {
			return explain.Verdict{Text: "not used: " + winner.At.String() + " wins"}
		}
		verdict, d := reads.Verdict(path), root
		for _, name := range path {
			child := d.exactChild(name)
			if child == nil && d.isClosed() {
				return explain.Verdict{Text: "not used: the schema does not declare it"}
			}
			d = cmp.Or(child, &declared{})
		}
		if !winner.HasKeys {
			verdict.Overrides = winner.Overrides
		}
		if d.position.IsKnown() {
			verdict.Overrides = append(verdict.Overrides, s.origin(d.position))
		}
		return verdict
	})
}

var referencePatterns = sync.OnceValue(func() (p struct{ text, load, use, key, attribute *regexp.Regexp }) {
	p.text = regexp.MustCompile(`(?s)\(@.*?@\)`)
	p.load = regexp.MustCompile(`(\w+)\s*=\s*["']data["']`)
	p.use = regexp.MustCompile(`(?:^|[^\w.])(\w+)((?:\.\w+|\["[^"\\]*"\]|\['[^'\\]*'\])*)`)
	p.key = regexp.MustCompile(`\.(\w+)|\[["'](.*?)["']\]`)
	p.attribute = regexp.MustCompile(`\b(?:get|has)attr\(\s*([\w.]+)\s*,\s*["'](\w+)["']\s*[,)]`)
	return p
})

// references finds each data.values.a.b. Where the chain ends, all below it counts as read.
func (s *session) references() *explain.Reads {
	if s.reads != nil {
		return s.reads
	}
	p, reads := referencePatterns(), &explain.Reads{}
	s.reads = reads
	for _, in := range s.inputs {
		if in.Name == "" || !strings.Contains(in.text, "@ytt:data") {
			continue
		}
		names := []string{"data"}
		for _, match := range p.load.FindAllStringSubmatch(in.text, -1) {
			names = append(names, match[1])
		}
		for i, row := range codeLines(in) {
			row = p.attribute.ReplaceAllString(row, " $1.$2 ")
			for _, match := range p.use.FindAllStringSubmatchIndex(row, -1) {
				name, chain, after := row[match[2]:match[3]], row[match[4]:match[5]], row[match[5]:]
				var path []string
				for _, key := range p.key.FindAllStringSubmatch(chain, -1) {
					path = append(path, key[1]+key[2])
				}
				// As in load("@ytt:data", "data") and load("@ytt:data", d="data").
				isLoad := len(path) == 0 && (strings.IndexAny(after, `"'`) == 0 || p.load.MatchString(row))
				if !slices.Contains(names, name) || isLoad || len(path) > 0 && path[0] != "values" {
					continue
				}
				if strings.HasPrefix(after, "(") && len(path) > 1 {
					path = path[:len(path)-1] // a method
				}
				// A private library has data values of its own, unless a file of it is loaded.
				if inPrivateLibrary(in) {
					path = append([]string{"values", explain.AnyKey}, path[min(2, len(path)):]...)
				}
				reads.Add(explain.Read{Path: path[min(1, len(path)):], At: fault.Position{File: in.Name, Line: i + 1}})
			}
		}
	}
	return reads
}

// codeLines returns the Starlark on each line of a file.
func codeLines(in *input) []string {
	rows := strings.Split(in.text, "\n")
	for i, row := range rows {
		if in.file.Type() != files.TypeStarlark && !strings.HasPrefix(strings.TrimSpace(row), "#!") {
			_, row, _ = strings.Cut(row, "#@")
		}
		if rows[i] = row; strings.HasPrefix(strings.TrimSpace(row), "#") || strings.HasPrefix(row, "data/values") {
			rows[i] = ""
		}
	}
	line, offset := 0, 0
	for _, span := range referencePatterns().text.FindAllStringIndex(in.text, -1) {
		line, offset = line+strings.Count(in.text[offset:span[0]], "\n"), span[0]
		for i, row := range strings.Split(in.text[span[0]+len("(@"):span[1]], "\n") {
			rows[line+i] += " " + row
		}
	}
	return rows
}

func (s *session) showValues(values *datavalues.Envelope) {
	if !s.trace.WantsValues() {
		return
	}
	if data, err := plain(values.Doc.Value, s.step.Sources.Limits()); err == nil && data != nil {
		s.trace.ShowValues("ytt's data values", string(yamlval.Encode(data)))
	}
}
