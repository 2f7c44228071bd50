package gomplate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"text/template"

	"github.com/hairyhenderson/gomplate/v3/tmpl"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/random"
	"github.com/argocd-loom/argocd-loom/render"
)

const (
	// joinedName names the one template that all the files make.
	joinedName = "<files>"
	// startFileFunc is called where each file starts. Being an action, the
	// call survives a {{- after it and adds no text.
	startFileFunc = "loomStartFile"
)

// session is one step's templates, datasources and context.
type session struct {
	ctx         context.Context
	step        *render.Step
	execution   *random.Execution
	responses   responseCache
	config      config
	unread      unreadConfig
	left, right string
	root        *template.Template
	dot         any
	templates   *templateFuncs
	data        *datasources
	sideFiles   map[string]bool   // read as a datasource or nested template
	nestedFiles map[string]string // by template name
	nested      []nestedTemplate
	joined      joined
	out         *output
	usage       *usage // nil unless the render is explained

	legacyFalseKeys      map[string]fault.Position // keys in .Values whose value is an unquoted no, n or off
	namespaceCalls       []namespaceCall
	inspectedTexts       map[string]bool // arguments of tpl
	hasClaimedEveryValue bool
}

// newSession returns a session that the caller must close.
func newSession(ctx context.Context, step *render.Step, prior []render.Object, execution *random.Execution, responses responseCache) (*session, error) {
	step.ClaimAll()
	config, err := readConfig(step)
	if err != nil {
		return nil, err
	}
	s := &session{
		ctx: ctx, step: step, execution: execution, responses: responses, config: config, sideFiles: map[string]bool{}, nestedFiles: map[string]string{},
		left:  cmp.Or(step.Text(leftDelim), config.LeftDelim, "{{"),
		right: cmp.Or(step.Text(rightDelim), config.RightDelim, "}}"),
		out:   &output{limits: step.Sources.Limits()},

		legacyFalseKeys: map[string]fault.Position{}, inspectedTexts: map[string]bool{},
	}
	if err := s.declareDatasources(); err != nil {
		return nil, err
	}
	if err := s.readNested(config.Templates); err != nil {
		return nil, err
	}
	if s.dot, err = s.buildContext(prior); err != nil {
		return nil, fault.At(fault.Position{File: config.path}, err)
	}
	s.root = template.New(joinedName).Option("missingkey="+config.MissingKey).Delims(s.left, s.right)
	s.templates = &templateFuncs{session: seal(s), inner: seal(tmpl.New(s.root, s.dot, ""))}
	s.root.Funcs(s.functions())
	return s, nil
}

// execute runs the inputs as one template, so that variables and define
// blocks carry from file to file.
func (s *session) execute(inputs []input) error {
	if err := s.checkUnreadConfig(inputs); err != nil {
		return err
	}
	s.joined = s.join(inputs)
	s.startUsage()
	defer s.finishUsage()
	defer s.out.finish() // also after a failure, whose text --show-text prints
	if _, err := s.root.Parse(s.joined.text); err != nil {
		return s.parseError(err)
	}
	// As in gomplate, nested templates are parsed last, so their define blocks win.
	for _, nested := range s.nested {
		if _, err := s.root.New(nested.name).Parse(nested.text); err != nil {
			return s.templateError(err)
		}
	}
	if err := s.checkVariables(); err != nil {
		return err
	}
	for _, t := range s.sortTemplates() {
		if err := s.inspectValueUse(t.Root); err != nil {
			return err
		}
	}
	s.out.textNodes = s.inspect()
	if len(inputs) == 0 {
		return nil
	}
	if err := s.root.Execute(s.out, s.dot); err != nil {
		return s.templateError(err)
	}
	if s.out.nilLine > 0 && !s.allowsNil() {
		at := fault.Position{File: inputs[s.out.nilPiece.input].Name, Line: s.out.nilLine}
		return newPrintedNilError(s.out.origin(s.out.nilPiece, at))
	}
	return nil
}

// allowsNil reports whether the config's missingKey permits printing a missing value.
func (s *session) allowsNil() bool { return s.config.MissingKey != "error" }

// joined is the files as one text, and the way back to their lines.
type joined struct {
	text  string
	files []joinedFile
}

type joinedFile struct {
	name      string
	firstLine int // in text
	end       int // offset in text
}

func (s *session) join(inputs []input) joined {
	var text strings.Builder
	var files []joinedFile
	line := 1
	for i, in := range inputs {
		// The line break is inside the action, so each file starts on a line of its own.
		fmt.Fprintf(&text, "%s %s %d\n%s", s.left, startFileFunc, i, s.right)
		line++
		first := line
		if !in.untemplated {
			text.WriteString(in.text)
			line += strings.Count(in.text, "\n")
		}
		files = append(files, joinedFile{in.Name, first, text.Len()})
	}
	return joined{text.String(), files}
}

func (j joined) position(line int) fault.Position {
	at := sort.Search(len(j.files), func(i int) bool { return j.files[i].firstLine > line }) - 1
	if at < 0 {
		return fault.Position{}
	}
	return fault.Position{File: j.files[at].name, Line: line - j.files[at].firstLine + 1}
}

// templateFuncs is gomplate's tmpl namespace with a bound on recursion. Each
// call starts text/template's own count again.
type templateFuncs struct {
	session sealed[*session]
	inner   sealed[*tmpl.Template]
	depth   int
}

// nest runs call, which executes a template with args.
func (t *templateFuncs) nest(args []any, call func() (string, error)) (string, error) {
	if limit := t.session().step.Sources.Limits().Depth; t.depth >= limit {
		return "", &fault.Error{Fault: fmt.Sprintf("templates call each other past the depth limit of %d", limit),
			Fix: "end the recursion, or ask the operator to raise limits.depth in the policy", Kind: fault.Limit}
	}
	t.depth++
	defer func() { t.depth-- }()
	result, err := call()
	if s := t.session(); err == nil && strings.Contains(result, printedNil) && !s.allowsNil() && !s.containsLiteral(printedNil, args) {
		return "", newPrintedNilError(fault.Position{})
	}
	return result, err
}

// containsLiteral reports whether text is written in a template file or in a string among args.
func (s *session) containsLiteral(text string, args []any) bool {
	return strings.Contains(s.joined.text, text) ||
		slices.ContainsFunc(s.nested, func(nested nestedTemplate) bool { return strings.Contains(nested.text, text) }) ||
		slices.ContainsFunc(args, func(arg any) bool {
			source, _ := arg.(string)
			return strings.Contains(source, text)
		})
}

func (t *templateFuncs) Inline(args ...any) (string, error) {
	t.session().usage.addInline(args, t.depth == 0)
	if err := t.session().inspectInline(args); err != nil {
		return "", err
	}
	return t.nest(args, func() (string, error) { return t.inner().Inline(args...) })
}

func (t *templateFuncs) Exec(name string, dot ...any) (string, error) {
	return t.nest(dot, func() (string, error) { return t.inner().Exec(name, dot...) })
}

func (t *templateFuncs) Path() (string, error) { return t.current().Path() }

func (t *templateFuncs) PathDir() (string, error) { return t.current().PathDir() }

func (t *templateFuncs) current() *tmpl.Template {
	name := ""
	if pieces, files := t.session().out.pieces, t.session().joined.files; len(pieces) > 0 {
		name = files[pieces[len(pieces)-1].input].name
	}
	return tmpl.New(nil, nil, name)
}
