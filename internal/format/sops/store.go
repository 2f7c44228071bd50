package sops

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	getsops "github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/config"
	"github.com/getsops/sops/v3/stores"
	dotenvstore "github.com/getsops/sops/v3/stores/dotenv"
	inistore "github.com/getsops/sops/v3/stores/ini"
	jsonstore "github.com/getsops/sops/v3/stores/json"
	yamlstore "github.com/getsops/sops/v3/stores/yaml"
	"go.yaml.in/yaml/v3" // the YAML store's own, so that it recognises our nodes

	"github.com/argocd-loom/argocd-loom/internal/format/paramfile"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

func newStore(format Format) getsops.Store {
	defaults := config.NewStoresConfig()
	switch format {
	case YAML:
		return yamlstore.NewStore(&defaults.YAML)
	case Dotenv:
		return dotenvstore.NewStore(&defaults.Dotenv)
	case INI:
		return inistore.NewStore(&defaults.INI)
	case Binary:
		return jsonstore.NewBinaryStore(&defaults.JSONBinary)
	}
	return jsonstore.NewStore(&defaults.JSON)
}

// loadDocuments parses text, and leaves the metadata in the documents. The stores
// have no limits, and their errors quote the text, so each format is checked first.
func loadDocuments(format Format, text string, limits yamlval.Limits) (_ getsops.TreeBranches, err error) {
	switch format {
	case YAML:
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
		err = checkYAML(text, limits)
	case Dotenv:
		text, err = normalizeDotenv(text)
	case INI:
		err = checkINISize(text)
	default:
		if syntaxErr, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
			err = unreadable(computeLine(text, int(syntaxErr.Offset)), JSON)
		}
	}
	if err != nil {
		return nil, err
	}
	documents, err := newStore(format).LoadPlainFile([]byte(text))
	if err != nil {
		return nil, unreadable(0, format)
	}
	// A document that SOPS wrote has at least its metadata, so an empty one is a stray ---.
	return slices.DeleteFunc(documents, func(document getsops.TreeBranch) bool { return !slices.ContainsFunc(document, isEntry) }), nil
}

// normalizeDotenv empties the lines that hold only white space, and refuses a line that is no entry and no comment.
func normalizeDotenv(text string) (string, error) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.TrimSpace(line) == "" {
			lines[i] = ""
		} else if line[0] != '#' && !strings.Contains(line, "=") || strings.HasPrefix(line, "=======") {
			return "", unreadable(i+1, Dotenv)
		}
	}
	return strings.Join(lines, "\n"), nil
}

// computeLine returns the line number of a byte offset in text.
func computeLine(text string, offset int) int {
	return strings.Count(text[:min(offset, len(text))], "\n") + 1
}

// Only a document's root is not indented.
var emptyDocumentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\{\}$`) })

// newPlain serialises documents, which are f's with each ciphertext replaced.
func (f *File) newPlain(documents getsops.TreeBranches) (*Plain, error) {
	text, err := emitDocuments(f.Format, documents)
	if err != nil {
		return nil, inFile(f.name, err)
	}
	plain := &Plain{Format: f.Format, Verbatim: text, Text: text, from: f, documents: documents}
	if f.Format == YAML && len(documents) > 1 {
		plain.Text = emptyDocumentPattern().ReplaceAll(text, nil)
	}
	if f.Format == Dotenv {
		plain.Pairs = f.listPairs(documents[0])
	}
	return plain, nil
}

func emitDocuments(format Format, documents getsops.TreeBranches) ([]byte, error) {
	text, err := newStore(format).EmitPlainFile(mapLeaves(documents, func(l leaf) any {
		switch {
		case format == YAML && !l.isComment() && breaksBlockScalar(l.text()):
			return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: l.text()}
		case format == INI && l.isComment():
			return getsops.Comment{Value: strings.TrimLeft(l.text(), "\n")} // the INI writer panics on an empty line
		}
		return l.value
	}))
	if err != nil { // it could quote a value
		return nil, refusal(0, fmt.Sprintf("a value cannot be written as %s", format), "put numbers such as .inf in quotes with `sops edit`")
	}
	return text, nil
}

// breaksBlockScalar reports whether the YAML store would write text so that it
// reads back changed, or not at all.
func breaksBlockScalar(text string) bool {
	startsBlank := strings.TrimLeft(text, " \t\n") != text
	return utf8.ValidString(text) && (startsBlank && strings.Contains(text, "\n") || strings.ContainsAny(text, "\u2028\u2029"))
}

// listPairs returns the entries of a dotenv document, each with its line in the encrypted file.
func (f *File) listPairs(document getsops.TreeBranch) (pairs []paramfile.Entry) {
	lines, line := strings.Split(f.text, "\n"), 0
	for _, item := range document {
		if name, ok := item.Key.(string); ok {
			line += 1 + slices.IndexFunc(lines[line:], func(text string) bool { return strings.HasPrefix(text, name+"=") })
			pairs = append(pairs, paramfile.Entry{Name: name, Value: stores.ValToString(item.Value), Line: line})
		}
	}
	return pairs
}
