package diff

import (
	"encoding/base64"
	"fmt"
	"index/suffixarray"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

const (
	// shortestSecret spares words such as "admin" and "true" outside Secrets.
	shortestSecret = 6
	// shortestSecretLine does so for the lines of a file in a Secret.
	shortestSecretLine = 32
)

// secrets maps each text that must not be printed to its mask.
type secrets map[string]string

// generatedIn collects the generated values.
func generatedIn(states ...*state) secrets {
	found := secrets{}
	for _, s := range states {
		if s.result != nil {
			for _, name := range slices.Sorted(maps.Keys(s.result.Generated)) {
				found[s.result.Generated[name]] = "(generated " + name + ")"
			}
		}
	}
	return found
}

// secretsIn collects the values of Secrets, and the passwords inside them.
// Passed holds the values of the Application's own manifest that are part of
// one. Both leave out what is also part of a name or an image, such as "postgres".
func secretsIn(states ...*state) (held, passed []string) {
	var values, public []string
	for _, s := range states {
		for _, object := range s.objects {
			eachSecretValue(object, func(v secretValue) {
				if !namesADestination(v) {
					values = append(values, decodeValue(v))
				}
			})
		}
	}
	if values = unique(values); len(values) == 0 {
		return nil, nil
	}
	var contents []string
	for _, value := range values {
		held = append(append(held, value), longLines(value)...)
		for _, text := range withDecoded(value) {
			held, contents = append(held, passwordsIn(text)...), append(contents, withUnescaped(text)...)
		}
	}
	for _, s := range states {
		if s.result == nil {
			continue
		}
		public = append(public, s.result.Application.Destination.Namespace)
		for _, object := range s.objects {
			public = append(public, publicTexts(object)...)
		}
		passed = append(passed, settingsOf(s.manifest)...)
	}
	isPublic, isHeld := partOf(public), partOf(contents)
	isSpared := func(text string) bool { return len(text) < shortestSecret || isPublic(text) }
	passed = slices.DeleteFunc(passed, func(text string) bool { return isSpared(text) || !isHeld(text) })
	return slices.DeleteFunc(held, isSpared), passed
}

// addHidden leaves a generated value its own mask.
func (s secrets) addHidden(texts []string) {
	for _, text := range texts {
		if s[text] == "" {
			s[text] = maskedText
		}
	}
}

// partOf returns a test of whether a text is part of one of these.
func partOf(texts []string) func(string) bool {
	index := sync.OnceValue(func() *suffixarray.Index { return suffixarray.New([]byte(strings.Join(texts, "\x00"))) })
	return func(text string) bool { return index().Lookup([]byte(text), 1) != nil }
}

// namesADestination picks the entries of Argo CD's cluster
// Secrets that Applications are made from.
func namesADestination(v secretValue) bool {
	isCluster := yamlval.Get[string](v.secret, "metadata", "labels", argocd.SecretTypeLabel) == "cluster"
	return isCluster && (v.key == "name" || v.key == "server" || v.key == "project" || v.key == "namespaces")
}

// decodeValue returns a value as its reader gets it.
func decodeValue(v secretValue) string {
	text := fmt.Sprint(v.value)
	if v.secret == nil {
		text = scalarText(text)
	}
	if decoded, err := base64.StdEncoding.DecodeString(text); v.field == "data" && err == nil {
		text = string(decoded)
	}
	return strings.TrimSpace(text)
}

// scalarText takes the quotes, the header or the comment off a scalar as YAML writes it.
func scalarText(written string) string {
	if text, ok := yamlval.Get[map[string]any](parseSetting("v: " + written))["v"].(string); ok {
		return text
	}
	return written
}

func longLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= shortestSecretLine {
			lines = append(lines, line)
		}
	}
	return lines
}

var secretPatterns = sync.OnceValue(func() (patterns struct{ encoded, login, setting *regexp.Regexp }) {
	patterns.encoded = regexp.MustCompile(`[A-Za-z0-9+/]{8,}={0,2}`)
	// As in scheme://user:password@host, scheme://token@host and user:password@tcp(host).
	patterns.login = regexp.MustCompile(`://(?:[^\s:/@]*:([^\s@]+)|([^\s:/@]{16,}))@|^[\w.-]+:([^\s/@][^\s@]*)(?:@|$)`)
	patterns.setting = regexp.MustCompile(`(?i)(?:pass|password|passwd|passphrase|pwd|secret|token|credentials?|auth|` +
		`(?:api|access|account|private|secret)[_.-]?key)["']?[ \t]*[:=][ \t]*(` + quotedPattern + `|[^\s;&,]+)`)
	return patterns
})

// withDecoded adds the texts that a text holds as base64, as Docker's logins do.
func withDecoded(text string) []string {
	texts := []string{text}
	for _, encoded := range secretPatterns().encoded.FindAllString(text, -1) {
		if decoded, ok := decodeText(encoded); ok {
			texts = append(texts, strings.TrimSpace(decoded))
		}
	}
	return texts
}

// decodeText decodes base64 that holds text, and not binary data.
func decodeText(encoded string) (text string, ok bool) {
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	text = string(decoded)
	isBinary := strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) })
	return text, err == nil && !isBinary
}

func withUnescaped(text string) []string {
	texts := []string{text}
	for _, e := range []escape{backslashes, doubledQuotes, percents} {
		texts = append(texts, e.undo(text))
	}
	return unique(append(texts, percents.undo(strings.ReplaceAll(text, "+", " "))))
}

// passwordsIn finds those in a URL or in a file of settings.
func passwordsIn(text string) (passwords []string) {
	for _, pattern := range []*regexp.Regexp{secretPatterns().login, secretPatterns().setting} {
		for _, groups := range pattern.FindAllStringSubmatch(text, -1) {
			password := strings.Join(groups[1:], "")
			if last := len(password) - 1; last > 0 && password[0] == password[last] && strings.ContainsAny(password[:1], `"'`) {
				password = password[1:last]
			}
			passwords = append(passwords, withUnescaped(password)...)
		}
	}
	return passwords
}

// settingsOf returns the values that an Application gives to its tools.
func settingsOf(application map[string]any) (values []string) {
	var collect func(value any, parsed bool)
	collect = func(value any, parsed bool) {
		switch value := value.(type) {
		case map[string]any:
			for key, entry := range value {
				if key != "name" {
					collect(entry, parsed)
				}
			}
		case []any:
			for _, item := range value {
				collect(item, parsed)
			}
		default:
			text := strings.TrimSpace(fmt.Sprint(value))
			values = append(values, text)
			if !parsed && strings.Contains(text, ":") {
				collect(parseSetting(fmt.Sprint(value)), true)
			}
		}
	}
	spec := application["spec"]
	for _, source := range slices.Concat(yamlval.Get[[]any](spec, "sources"),
		[]any{yamlval.Get[any](spec, "source"), yamlval.Get[any](spec, "sourceHydrator", "drySource")}) {
		for _, tool := range []string{"helm", "plugin", "kustomize", "directory"} {
			collect(yamlval.Get[any](source, tool), false)
		}
	}
	return unique(values)
}

// parseSetting returns the value of YAML such as helm.values, or nil. No worker
// has checked this text, so its limits are tight.
func parseSetting(text string) any {
	const longest, mostAliases = 512 << 10, 1000
	if len(text) > longest {
		return nil
	}
	documents, _ := yamlval.Decode(text, yamlval.Limits{Depth: yamlval.DefaultLimits.Depth, Aliases: mostAliases})
	if len(documents) == 0 {
		return nil
	}
	return documents[0].Value
}

func publicTexts(object map[string]any) []string {
	text := yamlval.Get[string]
	texts := []string{text(object, "metadata", "name"), text(object, "metadata", "namespace"),
		text(object, "spec", "destination", "server"), text(object, "spec", "destination", "name"), text(object, "spec", "source", "repoURL")}
	if object["kind"] != kindSecret {
		eachMap(object, func(entries map[string]any) {
			if image := text(entries, "image"); image != "" {
				texts = append(texts, image)
			}
		})
	}
	return texts
}
