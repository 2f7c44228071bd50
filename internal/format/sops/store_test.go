package sops

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

func TestParse_RefusesMalformedFiles(t *testing.T) {
	secret, values := fixture(t, "secret.yaml"), fixture(t, "values.yaml")
	for name, test := range map[string]struct {
		text     string
		kind     error
		expected string
	}{
		"cyclic alias":          {secret + "---\na: &a [*a]\n", fault.Limit, "aliases"},
		"alias across ---":      {secret + "---\na: &a [1]\n---\nb: *a\n", fault.ErrRefused, "no longer valid"},
		"deep nesting":          {"a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "\n" + secret, fault.Limit, "256"},
		"long path":             {"? " + strings.Repeat("k", maxPathBytes) + "\n: null\n" + secret, fault.Limit, "4096"},
		"duplicate key":         {replace(t, values, `(?m)^(token: .*)$`, "$1\ntoken: ''"), fault.ErrRefused, "token is written twice"},
		"numeric key":           {"1: null\n" + secret, fault.ErrRefused, ":1: a key is not a string"},
		"concatenated files":    {secret + "---\n" + values, fault.ErrRefused, "document 2"},
		"large regex":           {replace(t, secret, `    \w+_(suffix|regex): .*`, "    encrypted_regex: "+strings.Repeat("a{1000}", 20)), fault.Limit, "encrypted_regex"},
		"too many recipients":   {replace(t, secret, `    age:`, "    age: ["+strings.Repeat("{recipient: a},", maxRecipientCount+1)+"]\n    unused:"), fault.Limit, "256 recipients"},
		"null in a KMS context": {replace(t, secret, `    age:`, "    kms: [{arn: a, context: {k: null}, created_at: '2026-01-01T00:00:00Z'}]\n    age:"), fault.ErrRefused, "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			file, err := Parse("a.yaml", []byte(test.text), yamlval.DefaultLimits)
			if file != nil || !errors.Is(err, test.kind) || !strings.HasPrefix(err.Error(), "a.yaml") || !strings.Contains(err.Error(), test.expected) {
				t.Errorf("got %v, expected %q", err, test.expected)
			}
		})
	}
}

func TestFile_Decrypt_ErrorHasLineOfValue(t *testing.T) {
	for _, name := range fixtures[:4] {
		text := fixture(t, name)
		expected := 1 + slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return strings.Contains(line, "password") })
		for _, changed := range []string{replace(t, text, `(password.*?data:)....`, "${1}AAAA"), replace(t, text, `(password.*?)ENC\[[^\]]*\]`, "${1}plain")} {
			if _, err := decrypt(name, []byte(changed), fixtureKey(t)); err == nil || fault.From(err).At != (fault.Position{File: name, Line: expected}) {
				t.Errorf("got %v, expected line %d", err, expected)
			}
		}
	}
}

func TestFile_Decrypt_AcceptsRewrittenFiles(t *testing.T) {
	for name, test := range map[string]struct{ file, pattern, replacement string }{
		"type bytes":           {"values.bin", `("data": .*?type:)str`, "${1}bytes"},
		"unquoted timestamp":   {"values.yaml", `(lastmodified: )"(.*)"`, "$1$2"},
		"CR line ends":         {"values.yaml", `\n`, "\r"},
		"stray separators":     {"secret.yaml", `(?s)(.+)`, "---\n---\n$1---\n"},
		"trailing white space": {"values.env", `(?m)^(sops_.*|.*\])$`, "$1 \n\t"},
	} {
		t.Run(name, func(t *testing.T) {
			text := fixture(t, test.file)
			expected := mustSucceed(decrypt(test.file, []byte(text), fixtureKey(t)))
			assertDecrypts(t, test.file, []byte(replace(t, text, test.pattern, test.replacement)), fixtureKey(t), string(expected.Text))
		})
	}
}

// SOPS's own YAML output changes such strings, or is invalid.
func TestFile_Decrypt_KeepsLeadingWhiteSpace(t *testing.T) {
	key := newKeyPair(t)
	const text = `values: ["\ta\nb", " a\nb\n", "\n\na", "a\u2028b"]`
	plain := mustSucceed(decrypt("a.yaml", encrypt(t, "a.yaml", text, "age: "+key.public), identitiesOf(t, key)))
	actual := yamlval.Get[[]any](mustSucceed(yamlval.Decode(string(plain.Text), yamlval.DefaultLimits))[0].Value, "values")
	if !slices.Equal(actual, []any{"\ta\nb", " a\nb\n", "\n\na", "a\u2028b"}) {
		t.Errorf("got %q", actual)
	}
}

func TestFile_Decrypt_INICommentStartsWithEmptyLine(t *testing.T) {
	key := newKeyPair(t)
	encrypted := encrypt(t, "a.ini", "[db]\n#\n# primary\nhost = a\n", "age: "+key.public)
	assertDecrypts(t, "a.ini", encrypted, identitiesOf(t, key), "[db]\n# primary\nhost = a\n")
}
