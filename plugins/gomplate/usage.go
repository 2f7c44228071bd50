package gomplate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/format/gotemplate"
)

// usage finds, for --explain, the values that a session's templates refer to.
// The step itself sees each call of getenv, but not .Values.X or .Env.X.
type usage struct {
	*gotemplate.Analysis
	dot gotemplate.Value
	// seen holds the texts that tpl was given.
	seen map[string]bool
	// isDone says that the files have run, so a text now is a string of an earlier object.
	isDone bool
}

// startUsage sets s.usage, if the render is to be explained.
func (s *session) startUsage() {
	trace := explain.From(s.ctx)
	if !trace.WantsLines() {
		return
	}
	var values explain.Reads
	analysis := gotemplate.New(gotemplate.Dialect{Left: s.left, Right: s.right, Read: func(read explain.Read) {
		into := &values
		if read.Path[0] == "Env" {
			into = trace.Variables()
		}
		read.Path = read.Path[1:]
		into.Add(read)
	}})
	// A context of .gomplate.yaml can take the place of .Values, or of the whole dot.
	fields := map[string]gotemplate.Value{}
	if _, isRoot := s.dot.(*rootContext); isRoot {
		fields["Env"] = analysis.Key("Env")
		if _, isTaken := s.config.Context["Values"]; !isTaken {
			fields["Values"] = analysis.Key("Values")
		}
	}
	s.usage = &usage{Analysis: analysis, dot: analysis.Context(fields), seen: map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(s.nestedFiles)) {
		file := s.nestedFiles[name]
		text, _ := s.step.ReadText(file) // it has been read and parsed
		analysis.Add(name, text, func(line int) fault.Position { return fault.Position{File: file, Line: line} })
	}
	trace.AtEnd(analysis.Run)
	trace.Tell(engine{}.Info().Name, values.Verdict)
}

// finishUsage is called once the files have run, or failed to.
func (s *session) finishUsage() {
	if s.usage != nil {
		s.usage.Add(joinedName, s.joined.text, s.joined.position)
		s.usage.Start(joinedName, s.usage.dot)
		s.usage.isDone = true
	}
}

// showText records what the files gave, for --show-text.
func (s *session) showText(trace *explain.Trace) {
	if !trace.WantsText() {
		return
	}
	for _, p := range s.out.pieces {
		if p.end > p.start {
			trace.ShowText("the text of "+s.joined.files[p.input].name, s.out.text.String()[p.start:p.end])
		}
	}
}

// addInline is told the arguments of each call of tpl.
func (u *usage) addInline(args []any, isOutermost bool) {
	if u == nil {
		return
	}
	for _, arg := range args {
		text, isText := arg.(string)
		switch {
		case !isText || u.seen[text]:
		case u.isDone && isOutermost:
			name := fmt.Sprint("<object ", len(u.seen), ">")
			u.Add(name, text, func(int) fault.Position { return fault.Position{File: "a string of an earlier object"} })
			u.Start(name, u.dot)
		default:
			u.AddText(text, fault.Position{File: "a string"})
		}
		u.seen[text] = true
	}
}
