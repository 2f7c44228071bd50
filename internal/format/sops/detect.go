package sops

import (
	"bytes"
	"path"
	"slices"
	"strings"

	getsops "github.com/getsops/sops/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

const (
	byteOrderMark = "\ufeff"
	// binaryKey is the one entry of the JSON in which SOPS stores a Binary file.
	binaryKey = "data"
)

// mentionsCiphertext is all that an ordinary file costs.
func mentionsCiphertext(data []byte) bool {
	// Windows PowerShell redirects a program's output as UTF-16.
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return bytes.Contains(data, []byte("E\x00N\x00C\x00[\x00A\x00E\x00S"))
	}
	return bytes.Contains(data, []byte(ciphertextPrefix))
}

// recognise reads a file in the first format that finds metadata in it. It
// returns no documents for any other file, and an error if that is a damaged one of SOPS's.
//
// The content decides, so .env.enc and secrets.YML are what they hold. Only
// JSON can be read in several ways, and there the name decides as it does for SOPS.
func recognise(name, text string, limits yamlval.Limits) (Format, getsops.TreeBranches, error) {
	var damage error
	for _, format := range candidates(name, text) {
		documents, err := loadDocuments(format, text, limits)
		if slices.ContainsFunc(documents, func(document getsops.TreeBranch) bool { return hasMetadata(format, document) }) {
			if format == JSON && isBinary(name, documents[0]) {
				format = Binary
			}
			return format, documents, nil
		}
		if err != nil && damage == nil && looksEncrypted(format, name, text, err) {
			damage = err
		}
	}
	return "", nil, damage
}

// decodeText undoes what an editor or git did to a whole file. A CR at the end
// of a plain dotenv value counts for the MAC, so CRs go only if the line of the
// MAC has one too: SOPS writes none there.
func decodeText(data []byte) string {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // neither can fail
	text := string(decoded)
	lastCiphertext := text[max(0, strings.LastIndex(text, ciphertextPrefix)):]
	if line, _, _ := strings.Cut(lastCiphertext, "\n"); strings.HasSuffix(line, "\r") {
		return strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text
}

// candidates spares a file the parsers that could find no metadata in it.
func candidates(name, text string) []Format {
	if !strings.Contains(text, metadataKey) {
		return nil
	}
	formats := []Format{YAML}
	if startsAsJSON(text) {
		formats = []Format{JSON, YAML}
		if strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml") {
			formats = []Format{YAML, JSON}
		}
	}
	if hasLine(text, dotenvPrefix) {
		formats = append(formats, Dotenv)
	}
	if hasLine(text, "["+metadataKey+"]") {
		formats = append(formats, INI)
	}
	return formats
}

func isBinary(name string, document getsops.TreeBranch) bool {
	_, isText := findValue[any](document, binaryKey).(string)
	return isText && len(document) == 2 && !strings.HasSuffix(name, ".json")
}

// looksEncrypted judges a file that could not be read. A README may quote a
// whole encrypted file, so the lines of the metadata are not enough.
func looksEncrypted(format Format, name, text string, err error) bool {
	isData := hasDataName(name) || isLimit(err)
	switch format {
	case YAML:
		return isData && hasLine(text, metadataKey+":") && strings.Contains(text, "mac: "+ciphertextPrefix)
	case Dotenv:
		return isData && hasLine(text, dotenvPrefix+"mac="+ciphertextPrefix)
	case INI:
		return isData && hasLine(text, "mac ")
	}
	return strings.Contains(text, `"`+metadataKey+`":`) && strings.Contains(text, `"mac":`)
}

func hasDataName(name string) bool {
	base := strings.ToLower(path.Base(name))
	switch path.Ext(base) {
	case "", ".yaml", ".yml", ".env", ".ini", ".enc", ".encrypted", ".sops":
		return true
	}
	return strings.HasPrefix(base, ".env.")
}

func startsAsJSON(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "{{")
}

func hasLine(text, start string) bool {
	return strings.HasPrefix(text, start) || strings.Contains(text, "\n"+start)
}
