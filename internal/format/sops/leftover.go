package sops

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// operatorsKind is decrypted in the cluster, by sops-secrets-operator.
const operatorsKind = "SopsSecret"

var patterns = sync.OnceValue(func() (p struct{ ciphertext, kind *regexp.Regexp }) {
	p.ciphertext = regexp.MustCompile(`ENC\[AES256_GCM,data:[A-Za-z0-9+/=]+,iv:[^\]\s]*`)
	p.kind = regexp.MustCompile(`(?m)^kind: *["']?(\w+)`)
	return p
})

func (o *Opener) keepsKind(kind string) bool {
	return kind == operatorsKind || kind != "" && o.KeepsKind != nil && o.KeepsKind(kind)
}

// listKinds does not parse YAML: an operator's objects may be encrypted one by
// one in the same file, or lie in a template.
func listKinds(data []byte) (kinds []string) {
	text := decodeText(data)
	var document any
	if startsAsJSON(text) && json.Unmarshal([]byte(text), &document) == nil {
		return []string{yamlval.Get[string](document, "kind")}
	}
	for _, match := range patterns().kind.FindAllStringSubmatch(text, -1) {
		kinds = append(kinds, match[1])
	}
	return kinds
}

func (o *Opener) keepValuesOf(data []byte) {
	if o.kept == nil {
		o.kept = map[string]bool{}
	}
	for _, value := range patterns().ciphertext.FindAllString(decodeText(data), -1) {
		o.kept[value] = true
	}
}

// AppearsIn reports whether a program's output holds an encrypted file or one
// of its values, as it is or in base64.
func AppearsIn(output, file []byte) bool {
	// So much of a value is random enough, and a whole number of base64's groups.
	const telling = 48
	holds := func(part []byte) bool {
		return bytes.Contains(output, part) || bytes.Contains(output, base64.StdEncoding.AppendEncode(nil, part))
	}
	holdsValue := func(value []byte) bool { return holds(value[:min(len(value), telling)]) }
	holdsAny := holds([]byte(ciphertextPrefix)) // its 15 bytes are whole groups too
	return holds(file) || holdsAny && slices.ContainsFunc(patterns().ciphertext.FindAll(file, -1), holdsValue)
}

// FindCiphertext returns the path of the first text in a rendered object that
// holds an encrypted value, as it is or in base64, and is not meant to.
func (o *Opener) FindCiphertext(value any) (path string, found bool) {
	if !o.holdsCiphertext(value) {
		return "", false
	}
	for {
		switch parent := value.(type) {
		case map[string]any:
			keys := slices.Sorted(maps.Keys(parent))
			key := keys[slices.IndexFunc(keys, func(key string) bool { return o.holdsCiphertext(parent[key]) })]
			path, value = keyPath(path, key), parent[key]
		case []any:
			index := slices.IndexFunc(parent, o.holdsCiphertext)
			path, value = itemPath(path, index), parent[index]
		default:
			return shortened(path), true
		}
	}
}

// holdsCiphertext builds no paths and sorts no keys, since nearly no object has any.
func (o *Opener) holdsCiphertext(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		if kind, _ := value["kind"].(string); o.keepsKind(kind) {
			return false
		}
		for _, entry := range value {
			if o.holdsCiphertext(entry) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, o.holdsCiphertext)
	case string:
		const shortestInBase64 = 40
		return o.textHoldsCiphertext(value) || len(value) >= shortestInBase64 && o.textHoldsCiphertext(fromBase64(value))
	}
	return false
}

func (o *Opener) textHoldsCiphertext(text string) bool {
	if !strings.Contains(text, ciphertextPrefix) {
		return false
	}
	return slices.ContainsFunc(patterns().ciphertext.FindAllString(text, -1), func(value string) bool { return !o.kept[value] })
}
