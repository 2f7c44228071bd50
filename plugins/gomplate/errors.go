package gomplate

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"text/template/parse"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// text/template gives its errors only as text.
var patterns = sync.OnceValue(func() (p struct{ place, executing, quoted, joinedLine, parser, verbatim, absent *regexp.Regexp }) {
	p.place = regexp.MustCompile(`template: ([^:\n]+):(\d+)(?::\d+)?: `)
	p.executing = regexp.MustCompile(`(?s)^executing "(?:[^"\\]|\\.)*" at <(.*?)>: `)
	p.quoted = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`")
	p.joinedLine = regexp.MustCompile(joinedName + `:(\d+)`)
	p.parser = regexp.MustCompile(`(?i)^error calling (json|yaml|toml|csv|to(?:json|yaml|toml|csv))\w*`)
	p.verbatim = regexp.MustCompile(`(?i)^error calling (fail|required|assert):`)
	p.absent = regexp.MustCompile(`can't evaluate field (\w+) in type |function "(\w+)" not defined`)
	return p
})

const foreignSyntaxFix = "if these braces are meant for another program, pass the file through with LOOM_GOMPLATE_PASSTHROUGH, " +
	"or change the delimiters with LOOM_GOMPLATE_LEFT_DELIM and LOOM_GOMPLATE_RIGHT_DELIM"

func (s *session) parseError(err error) error {
	if !strings.HasSuffix(err.Error(), ": unexpected EOF") {
		return s.templateError(err)
	}
	// The parser blames the last line of the last file for a missing end.
	files := s.joined.files
	at := sort.Search(len(files)-1, func(i int) bool {
		tree := parse.New(joinedName)
		tree.Mode = parse.SkipFuncCheck
		_, err := tree.Parse(s.joined.text[:files[i].end], s.left, s.right, map[string]*parse.Tree{})
		return err != nil
	})
	last := 1 + strings.Count(strings.TrimSuffix(s.joined.text[:files[at].end], "\n"), "\n")
	return &fault.Error{At: s.joined.position(last), Fault: "the file ends inside an if, range, with or define", Fix: "add the missing " + s.left + " end " + s.right}
}

// templateError finds the real file and line, and removes the data that
// text/template and gomplate's functions quote.
func (s *session) templateError(err error) error {
	if err == nil {
		return nil
	}
	p, message := patterns(), strings.ReplaceAll(err.Error(), sharedPrefix, "")
	var at fault.Position
	// Each tpl or tmpl.Exec on the way adds a place; the last with a file is the nearest.
	rest := message
	for _, match := range p.place.FindAllStringSubmatchIndex(message, -1) {
		name := message[match[2]:match[3]]
		line, _ := strconv.Atoi(message[match[4]:match[5]])
		if name == joinedName {
			at = s.joined.position(line)
		} else if file, ok := s.nestedFiles[name]; ok {
			at = fault.Position{File: file, Line: line}
		}
		rest = message[match[1]:]
	}
	if _, ours := errors.AsType[*fault.Error](err); ours {
		return fault.At(at, err)
	}
	action := ""
	if match := p.executing.FindStringSubmatch(rest); match != nil {
		action, rest = p.quoted.ReplaceAllString(match[1], `"…"`), rest[len(match[0]):]
	}
	if match := p.absent.FindStringSubmatch(rest); match != nil {
		if refusal := refuseAbsent(action, cmp.Or(match[1], match[2])); refusal != nil {
			return fault.At(at, refusal)
		}
	}
	problem, fix := s.explain(action, rest)
	if action != "" {
		problem = action + ": " + problem
	}
	return &fault.Error{At: at, Fault: problem, Fix: fix}
}

// newerFunctions came after gomplate 4.3.3. Each has what to use in its place.
var newerFunctions = map[string]string{
	"crypto.AESEncrypt":      "use crypto.EncryptAES",
	"crypto.AESDecrypt":      "use crypto.DecryptAES",
	"crypto.AESDecryptBytes": "use crypto.DecryptAESBytes",
	"crypto.DerivePublicKey": "use crypto.RSADerivePublicKey, crypto.ECDSADerivePublicKey or crypto.Ed25519DerivePublicKey",
	"crypto.PBKDF2MCF":       "use crypto.PBKDF2, or pass the hash as a value",
	"crypto.Yescrypt":        "pass the hash as a value",
	"crypto.YescryptMCF":     "pass the hash as a value",
	"env.Env":                "use .Env",
	"env.HasEnv":             `use has .Env "NAME"`,
	"uuid.V7":                "use uuid.V4, or loom.Secret for a value that stays the same",
}

// refuseAbsent words the error for a function that some gomplate has, and
// returns nil for any other name. The action is empty or starts with the namespace.
func refuseAbsent(action, name string) error {
	if space, _, _ := strings.Cut(action, "."); action != "" {
		name = space + "." + name
	}
	if fix, ok := newerFunctions[name]; ok {
		return &fault.Error{Fault: name + " is refused: it is newer than gomplate 4.3.3", Fix: fix, Kind: fault.ErrRefused}
	}
	if slices.Contains([]string{"cue", "toCUE", "data.CUE", "data.ToCUE"}, name) {
		return refuseCUE(name)
	}
	return nil
}

func refuseCUE(name string) error {
	return &fault.Error{Fault: name + " is refused: CUE is not built in", Fix: "commit the result of `cue export`, and read it as JSON or YAML", Kind: fault.ErrRefused}
}

func (s *session) explain(action, message string) (problem, fix string) {
	p := patterns()
	message = p.joinedLine.ReplaceAllStringFunc(message, func(place string) string {
		line, _ := strconv.Atoi(strings.TrimPrefix(place, joinedName+":"))
		return s.joined.position(line).String()
	})
	switch {
	case p.parser.MatchString(message):
		return p.parser.FindString(message) + ": its input is not valid for that format", "correct the input, which is not shown as it may be secret"
	case p.verbatim.MatchString(message):
		return message, "give the value that the template asks for"
	case strings.HasPrefix(message, "error calling"), strings.HasPrefix(message, "wrong "):
		return p.quoted.ReplaceAllString(message, `"…"`), "correct the function's arguments"
	case strings.HasPrefix(message, "can't evaluate field") && strings.HasSuffix(message, "interface {}") && !strings.ContainsAny(action, ".$("):
		return message, "correct the name; the functions are those of gomplate 3.11.8 and 4.3.3"
	case strings.HasPrefix(message, "range can't iterate over"):
		return "range needs a list, a map or a number", "parse text first, with json, yaml or strings.Split"
	case strings.HasPrefix(message, "exceeded maximum template depth"):
		return "templates call each other past the limit on the depth of calls", "end the recursion"
	case strings.HasPrefix(message, "map has no entry for key"):
		return message, s.missingKeyFix(action)
	}
	return message, "correct the template; " + foreignSyntaxFix
}

func (s *session) missingKeyFix(action string) string {
	action = strings.TrimPrefix(action, "$")
	if name, ok := strings.CutPrefix(action, ".Env."); ok {
		if refusal, ok := errors.AsType[*fault.Error](s.step.Sources.CheckEnv(name)); ok {
			return refusal.Fault + "; " + refusal.Fix
		}
		return "set it in plugin.env or a PARAM_FILE, or use getenv with a default"
	}
	if strings.HasPrefix(action, ".Values.") {
		return "set it in plugin.env or a PARAM_FILE, or test for it with has"
	}
	return "correct the key, or test for it with has; " + foreignSyntaxFix
}

// outputError moves a fault in the rendered YAML to the template's line.
func (s *session) outputError(err error, p piece) error {
	problem, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return err
	}
	moved := *problem
	moved.At = s.out.origin(p, problem.At)
	if errors.Is(err, yamlval.ErrSyntax) {
		moved.Fault = "this renders to " + moved.Fault
		moved.Fix += "; quote, toJSON and indent help with values, and `argocd-loom render --show-text` prints the text"
	}
	return &moved
}
