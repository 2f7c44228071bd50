package sops

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	getsops "github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/stores"
)

const (
	metadataKey = stores.SopsMetadataKey
	// dotenvPrefix starts the names of a dotenv file's metadata.
	dotenvPrefix = stores.SopsPrefix
)

// findMetadataField returns a top-level field of a document's metadata, or nil.
func findMetadataField(format Format, document getsops.TreeBranch, name string) *getsops.TreeItem {
	if format == Dotenv {
		return findItem(document, dotenvPrefix+name)
	}
	return findItem(findValue[any](document, metadataKey), name)
}

func findMAC(format Format, document getsops.TreeBranch) (mac string) {
	if field := findMetadataField(format, document, "mac"); field != nil {
		mac, _ = field.Value.(string)
	}
	return mac
}

func hasMetadata(format Format, document getsops.TreeBranch) bool {
	return findMetadataField(format, document, "lastmodified") != nil || strings.HasPrefix(findMAC(format, document), ciphertextPrefix)
}

// extractMetadata sets f.tree and f.recipients from documents, which it modifies.
func (f *File) extractMetadata(documents getsops.TreeBranches) (err error) {
	for i, document := range documents {
		if hasMetadata(f.Format, document) && findMAC(f.Format, document) != findMAC(f.Format, documents[0]) {
			return refusal(f.findTextLine(findMAC(f.Format, document)), fmt.Sprintf("document %d was not encrypted together with the file's first", i+1),
				"give it a file of its own, or encrypt them all at once")
		}
	}
	var options stores.MetadataOpts
	switch f.Format {
	case Dotenv:
		options.Flatten = stores.MetadataFlattenFull
	case INI:
		options = stores.MetadataOpts{Flatten: stores.MetadataFlattenBelowTop, EscapeNewlines: true}
	}
	if f.tree.Branches, f.tree.Metadata, err = stores.ExtractMetadata(mapLeaves(documents, f.normalizeMetadataField), options); err != nil {
		return refusal(f.findMetadataLine(), "SOPS's metadata is damaged: "+shortened(strings.Join(strings.Fields(err.Error()), " ")), restoreFix)
	}
	if err := f.checkMetadata(); err != nil {
		return err
	}
	for _, group := range f.tree.Metadata.KeyGroups {
		var names []string
		for _, key := range group {
			names = append(names, key.ToString())
		}
		f.recipients = append(f.recipients, names)
	}
	return nil
}

// normalizeMetadataField undoes what a formatter does to the metadata: unquoted timestamps, and trailing white space.
func (f *File) normalizeMetadataField(l leaf) any {
	if f.Format == Dotenv && strings.HasPrefix(l.key, dotenvPrefix) && !strings.HasSuffix(l.key, "_regex") {
		return strings.TrimRight(l.text(), " \t\r")
	}
	if timestamp, ok := l.value.(time.Time); ok && strings.HasPrefix(l.path, metadataKey+".") {
		return timestamp.Format(time.RFC3339)
	}
	return l.value
}

func (f *File) checkMetadata() error {
	metadata := &f.tree.Metadata
	groupCount := len(metadata.KeyGroups)
	ruleName, rulePattern := f.findEncryptionRule()
	_, isValidMAC := parseEnvelope(metadata.MessageAuthenticationCode)
	switch {
	case !isValidMAC:
		return refusal(f.findMetadataLine(), "mac in SOPS's metadata is damaged", restoreFix)
	case slices.ContainsFunc(metadata.KeyGroups, func(group getsops.KeyGroup) bool { return len(group) == 0 }):
		return refusal(f.findMetadataLine(), "a key group in SOPS's metadata lists no keys", restoreFix)
	case groupCount > 1 && (metadata.ShamirThreshold < 2 || metadata.ShamirThreshold > groupCount):
		return refusal(f.findMetadataLine(), "shamir_threshold in SOPS's metadata is damaged", restoreFix)
	case metadata.MasterKeyCount() > maxRecipientCount:
		return pastLimit(f.findMetadataLine(), fmt.Sprintf("the file is past the limit of %d recipients", maxRecipientCount),
			"list fewer in .sops.yaml, and run `sops updatekeys`")
	case isPatternTooLarge(rulePattern):
		return pastLimit(f.findMetadataLine(), ruleName+" is too large", "encrypt the file again with a simpler one")
	}
	return nil
}

// findEncryptionRule returns the metadata field that selects the encrypted values. The library allows only one.
func (f *File) findEncryptionRule() (name, pattern string) {
	metadata := &f.tree.Metadata
	for name, pattern := range map[string]string{
		"encrypted_suffix":          metadata.EncryptedSuffix,
		"encrypted_regex":           metadata.EncryptedRegex,
		"unencrypted_regex":         metadata.UnencryptedRegex,
		"encrypted_comment_regex":   metadata.EncryptedCommentRegex,
		"unencrypted_comment_regex": metadata.UnencryptedCommentRegex,
	} {
		if pattern != "" {
			return name, pattern
		}
	}
	return "unencrypted_suffix", metadata.UnencryptedSuffix
}

// findMetadataLine returns the line on which the metadata starts, or 0.
func (f *File) findMetadataLine() int {
	if match := regexp.MustCompile(`(?m)^sops[:_]|^\[sops\]|"sops" *:`).FindStringIndex(f.text); match != nil {
		return computeLine(f.text, match[0])
	}
	return 0
}

// findTextLine returns the line of the first occurrence of text, or 0.
func (f *File) findTextLine(text string) int {
	if offset := strings.Index(f.text, text); offset >= 0 {
		return computeLine(f.text, offset)
	}
	return 0
}
