package sops

import (
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	getsops "github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/stores"
)

// The text that stands for a value is the prefix and the start of the
// ciphertext's digest. At 24 lower-case letters and digits, it is valid as a
// name, as a label and as base64.
const (
	placeholderPrefix = "sopsencrypted"
	placeholderDigits = 11
)

// The other types have one placeholder each, so that it can be recognised.
const (
	// placeholderInt is a valid port, and small enough for Helm to print in full.
	placeholderInt   = 7677
	placeholderFloat = 7677.7677
	placeholderTime  = "1976-07-07T07:06:07Z"
)

// Placeholder returns the file with a stand-in of the same type for each
// encrypted value, and without encrypted comments. It needs no key.
//
// It uses what the length of a ciphertext gives away: whether a boolean is
// true, and that a manifest is a Secret or a ConfigMap.
func (f *File) Placeholder() (plain *Plain, err error) {
	defer recoverFromPanic(f.name, &plain, &err)
	documents := cloneDocuments(f.tree.Branches)
	for _, document := range documents {
		fitManifests(document)
	}
	return f.newPlain(mapLeaves(documents, func(l leaf) any {
		parsed, isEncrypted := parseEnvelope(l.text())
		switch {
		case !isEncrypted:
			return l.value
		case l.isComment():
			return omitted{}
		case f.Format == Binary:
			// As a comment, it is also an empty file of values or manifests.
			return "# " + textPlaceholder(l.text()) + "\n"
		}
		return makePlaceholder(l.text(), parsed)
	}))
}

func makePlaceholder(ciphertext string, parsed envelope) any {
	switch parsed.valueType {
	case intType:
		return placeholderInt
	case floatType:
		return placeholderFloat
	case boolType:
		return parsed.length == len("True")
	case timeType:
		moment, _ := time.Parse(time.RFC3339, placeholderTime)
		return moment
	}
	return textPlaceholder(ciphertext)
}

func textPlaceholder(ciphertext string) string {
	return placeholderPrefix + digestOf(ciphertext)[:placeholderDigits]
}

// fitManifests keeps the Secrets and ConfigMaps in value, at any depth, valid. It modifies value.
func fitManifests(value any) {
	items, _ := value.([]any)
	for _, item := range items {
		fitManifests(item)
	}
	branch, _ := value.(getsops.TreeBranch)
	for _, item := range branch {
		fitManifests(item.Value)
	}
	if findItem(value, "data") == nil && findItem(value, "stringData") == nil && findItem(value, "binaryData") == nil {
		return
	}
	for _, known := range []struct{ kind, base64Field string }{{"Secret", "data"}, {"ConfigMap", "binaryData"}} {
		if !mayBe(findValue[string](value, "apiVersion"), "v1") || !mayBe(findValue[string](value, "kind"), known.kind) {
			continue
		}
		findItem(value, "apiVersion").Value, findItem(value, "kind").Value = "v1", known.kind
		entries := findValue[getsops.TreeBranch](value, known.base64Field)
		for i, entry := range entries {
			ciphertext, _ := entry.Value.(string)
			if parsed, isEncrypted := parseEnvelope(ciphertext); isEncrypted {
				entries[i].Value = base64.StdEncoding.EncodeToString([]byte(stores.ValToString(makePlaceholder(ciphertext, parsed))))
			}
		}
	}
}

// mayBe reports whether stored is plaintext, or the ciphertext of a string of its length.
func mayBe(stored, plaintext string) bool {
	parsed, isEncrypted := parseEnvelope(stored)
	return stored == plaintext || isEncrypted && parsed == envelope{stringType, len(plaintext)}
}

// IsPlaceholder reports whether a scalar of a rendered object came from
// [File.Placeholder]. It finds one inside longer text, and in base64. It knows
// no booleans, which are the real values.
func IsPlaceholder(value any) bool {
	switch value := value.(type) {
	case int64:
		return value == placeholderInt
	case float64:
		return value == placeholderInt || value == placeholderFloat
	case string:
		return holdsPlaceholder(value) || holdsPlaceholder(fromBase64(value))
	}
	return false
}

func holdsPlaceholder(text string) bool {
	if text == strconv.Itoa(placeholderInt) || text == strconv.FormatFloat(placeholderFloat, 'f', -1, 64) || text == placeholderTime {
		return true
	}
	for _, rest := range strings.Split(text, placeholderPrefix)[1:] {
		if len(rest) >= placeholderDigits && strings.Trim(rest[:placeholderDigits], "0123456789abcdef") == "" {
			return true
		}
	}
	return false
}

// fromBase64 returns "" for text that is not base64.
func fromBase64(text string) string { return string(decodeField(text, "")) }

// PlaceholderPointers returns the place of each placeholder in a YAML value, as in /db/hosts/0.
func PlaceholderPointers(value any) (pointers []string) {
	below := func(key string, child any) {
		for _, pointer := range PlaceholderPointers(child) {
			pointers = append(pointers, "/"+key+pointer)
		}
	}
	switch value := value.(type) {
	case map[string]any:
		for key, entry := range value {
			below(key, entry)
		}
	case []any:
		for i, item := range value {
			below(strconv.Itoa(i), item)
		}
	default:
		if IsPlaceholder(value) {
			return []string{""}
		}
	}
	return pointers
}
