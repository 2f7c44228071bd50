package sops

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"

	getsops "github.com/getsops/sops/v3"
	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

const (
	// maxAliasedValues is low because SOPS expands aliases when it encrypts.
	maxAliasedValues = 10_000
	// maxPathBytes bounds the work for each value, whose ciphertext is bound to all keys above it.
	maxPathBytes = 4096
	// maxPatternInstructions bounds the time to match encrypted_regex and its relatives against a key.
	maxPatternInstructions = 10_000
	// maxRecipientCount bounds the work of trying each granted key on each recipient.
	maxRecipientCount = 256
	// The INI parser's time grows with the square of a section's keys, and of a value's lines.
	maxINILineCount = 10_000
	maxINIBytes     = 1 << 20
)

func checkINISize(text string) error {
	if len(text) <= maxINIBytes && strings.Count(text, "\n") <= maxINILineCount {
		return nil
	}
	problem := fmt.Sprintf("the encrypted INI file is past the limit of %d lines or %d bytes", maxINILineCount, maxINIBytes)
	return pastLimit(0, problem, "split it, or encrypt it as a whole with --input-type binary")
}

// checkYAML refuses what the YAML store would expand without bound, or accept though it is ambiguous.
func checkYAML(text string, limits yamlval.Limits) error {
	roots, err := yamlval.Parse(text)
	if err != nil {
		return unreadable(fault.From(err).At.Line, YAML)
	}
	limits.Aliases = min(limits.Aliases, maxAliasedValues)
	if err := yamlval.CheckExpansion(text, limits); err != nil {
		return err
	}
	return checkYAMLKeys(roots)
}

func checkYAMLKeys(nodes []*yaml.Node) error {
	for _, node := range nodes {
		if err := checkYAMLKeys(node.Content); err != nil {
			return err
		}
		if node.Kind != yaml.MappingNode {
			continue
		}
		isSeen := map[string]bool{}
		for pair := range slices.Chunk(node.Content, 2) {
			key := yamlval.Target(pair[0])
			if tag := key.ShortTag(); key.Kind != yaml.ScalarNode || tag != "!!str" && tag != "!!merge" {
				return refusal(key.Line, "a key is not a string, which SOPS does not allow", "put it in quotes")
			}
			// The MAC would not detect an empty value that overrides an encrypted one.
			if isSeen[key.Value] {
				return refusal(key.Line, "the key "+shortened(key.Value)+" is written twice", restoreFix)
			}
			isSeen[key.Value] = true
		}
	}
	return nil
}

// sizeChecker bounds the depth of a tree, and the bytes that its paths, indentation and aliases expand to.
type sizeChecker struct {
	limits    yamlval.Limits
	byteCount int64
}

func (c *sizeChecker) checkDocuments(documents getsops.TreeBranches) error {
	for _, document := range documents {
		if err := c.checkValue(document, 0, 0); err != nil {
			return err
		}
	}
	return nil
}

func (c *sizeChecker) checkValue(value any, depth, pathBytes int) error {
	const indentBytes = 4
	c.byteCount += int64(pathBytes + indentBytes*depth + len(leaf{value: value}.text()))
	switch {
	case depth > c.limits.Depth:
		return yamlval.TooDeep(0, c.limits)
	case pathBytes > maxPathBytes:
		return pastLimit(0, fmt.Sprintf("the keys above a value are past the limit of %d bytes", maxPathBytes), "shorten them")
	case c.limits.Output > 0 && c.byteCount > 2*c.limits.Output: // base64 makes ciphertext longer than the output
		return c.limits.OutputError()
	}
	branch, _ := value.(getsops.TreeBranch)
	for _, item := range branch {
		key, isEntry := item.Key.(string)
		if !isEntry {
			item.Value = item.Key
		}
		if err := c.checkValue(item.Value, depth+1, pathBytes+len(key)+1); err != nil {
			return err
		}
	}
	items, _ := value.([]any)
	for _, item := range items {
		if err := c.checkValue(item, depth+1, pathBytes); err != nil {
			return err
		}
	}
	return nil
}

func isPatternTooLarge(pattern string) bool {
	if len(pattern) > maxPatternInstructions {
		return true
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return false // for SOPS, it matches nothing
	}
	program, err := syntax.Compile(parsed.Simplify())
	return err != nil || len(program.Inst) > maxPatternInstructions
}
