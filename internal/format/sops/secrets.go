package sops

import (
	"fmt"
	"regexp"
	"strings"

	getsops "github.com/getsops/sops/v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/layout"
)

// secret is an encrypted value or comment.
type secret struct {
	leaf
	envelope
}

// shortened fits text from the file into a message.
func shortened(text string) string { return fault.PrintableLine(layout.Shorten(text, 120)) }

// selectionProbe is a cipher that needs no key. It decrypts everything to selectedMarker,
// and so shows which values the library expects to be encrypted.
type selectionProbe struct{ getsops.Cipher }

const selectedMarker = "selected"

func (selectionProbe) Decrypt(string, []byte, string) (any, error) { return selectedMarker, nil }

// findSecrets sets f.secrets. It refuses a value that is encrypted though the
// file's rule does not select it, or the reverse.
func (f *File) findSecrets() error {
	probed := f.tree
	probed.Branches = mapLeaves(f.tree.Branches, func(l leaf) any {
		if _, isComment := l.value.(getsops.Comment); isComment {
			return l.value // the rule may match it
		}
		return ""
	})
	if _, err := probed.Decrypt(nil, selectionProbe{}); err != nil {
		return unreadable(0, f.Format)
	}
	probedLeaves := listLeaves(probed.Branches)
	for i, l := range listLeaves(f.tree.Branches) {
		parsed, isEncrypted := parseEnvelope(l.text())
		isSelected := probedLeaves[i].text() == selectedMarker
		if problem, fix := f.checkLeaf(l, parsed, isEncrypted, isSelected); problem != "" {
			return refusal(f.findLeafLine(f.secrets, l), problem, fix)
		}
		if isEncrypted {
			f.secrets = append(f.secrets, secret{l, parsed})
		}
	}
	return nil
}

func (f *File) checkLeaf(l leaf, parsed envelope, isEncrypted, isSelected bool) (problem, fix string) {
	// SOPS encrypts neither null nor "", and accepts a comment in either state.
	if _, isComment := l.value.(getsops.Comment); isComment || l.value == nil || l.value == "" {
		return "", ""
	}
	if !isSelected && !isEncrypted || isSelected && isEncrypted && l.isComment() == (parsed.valueType == commentType) {
		return "", ""
	}
	ruleName, _ := f.findEncryptionRule()
	switch path := shortened(l.path); {
	case l.isComment():
		return "an encrypted comment in " + path + " is damaged or was moved", restoreFix
	case !isSelected:
		return path + " is encrypted, but the file's " + ruleName + " says that it is not", restoreFix
	case !strings.HasPrefix(l.text(), "ENC["):
		return path + " is not encrypted, but the file's " + ruleName + " says that it is",
			"remove it, and add it with `sops edit`; if it is a secret and was pushed, change it"
	default:
		return "the ciphertext of " + path + " is damaged", restoreFix
	}
}

// findLeafLine returns the line of l, or 0. The library's tree has no positions, so
// it searches the text after preceding, the secrets that come before l.
func (f *File) findLeafLine(preceding []secret, l leaf) int {
	offset := 0
	for _, s := range preceding {
		if index := strings.Index(f.text[offset:], s.text()); index >= 0 && !s.isComment() {
			offset += index + len(s.text())
		}
	}
	pattern := `(?:^|[\s{,"'])(` + regexp.QuoteMeta(l.key) + `)["']?\s*[:=]`
	if l.isListItem {
		pattern = "(" + regexp.QuoteMeta(fmt.Sprint(l.value)) + ")"
	}
	if compiled, err := regexp.Compile(pattern); err == nil {
		if match := compiled.FindStringSubmatchIndex(f.text[offset:]); match != nil {
			return computeLine(f.text, offset+match[2])
		}
	}
	return 0
}
