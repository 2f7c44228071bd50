package sops

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// The files in testdata were written by sops, for the key beside them.
var fixtures = []string{"values.yaml", "values.json", "values.env", "values.ini", "values.bin"}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func fixtureKey(t testing.TB) []Identity {
	return identitiesOf(t, keyPair{private: fixture(t, "key.txt")})
}

func mustParse(t *testing.T, name, text string) *File {
	t.Helper()
	file, err := Parse(name, []byte(text), yamlval.DefaultLimits)
	if file == nil {
		t.Fatalf("%s is not read as encrypted: %v", name, err)
	}
	return file
}

// replace changes each match of a pattern, which must have one.
func replace(t *testing.T, text, pattern, with string) string {
	t.Helper()
	changed := regexp.MustCompile(pattern).ReplaceAllString(text, with)
	if changed == text {
		t.Fatalf("%s changes nothing", pattern)
	}
	return changed
}

func TestTamperingIsRefused(t *testing.T) {
	const (
		value = `(password"? *[:=] *"?)ENC\[[^\]]*\]`
		mac   = `(mac"? *[:=] *"?)ENC\[[^\]]*\]`
	)
	for name, test := range map[string]struct{ pattern, with, want string }{
		"a changed value":       {`(password.*?data:)....`, "${1}AAAA", "password cannot be decrypted"},
		"a changed type":        {`(password.*?type:)str`, "${1}int", "password cannot be decrypted"},
		"a value in the clear":  {value, "${1}other", "password is not encrypted"},
		"an emptied value":      {`(password"? *[:=] *)"?ENC\[[^\]]*\]"?`, `${1}""`, "the MAC does not match|password is not encrypted"},
		"a changed plain value": {`east`, "west", "the MAC does not match"},
		"a renamed key":         {`password`, "passwort", "passwort cannot be decrypted"},
		"a removed key":         {`.*password.*\n`, "", "the MAC does not match"},
		"a wrong MAC":           {`(mac"? *[:=].*?data:)....`, "${1}AAAA", "the MAC cannot be decrypted"},
		"no MAC":                {mac, "${1}none", "mac in SOPS's metadata is damaged"},
		"another time":          {`(lastmodified.*?)20`, "${1}19", "the MAC cannot be decrypted"},
		"a merge conflict":      {`(.*password.*\n)`, "<<<<<<< ours\n$1=======\n$1>>>>>>> theirs\n", "no longer valid"},
	} {
		for _, file := range fixtures[:4] {
			t.Run(name+" in "+file, func(t *testing.T) {
				changed := replace(t, fixture(t, file), test.pattern, test.with)
				_, err := decrypt(file, []byte(changed), fixtureKey(t))
				if !errors.Is(err, fault.ErrRefused) || !regexp.MustCompile(`^`+file+`.*(`+test.want+`)`).MatchString(err.Error()) {
					t.Fatalf("got %v, want %q", err, test.want)
				}
				if strings.Contains(err.Error(), "hunter2") {
					t.Errorf("the error holds a value: %v", err)
				}
				if _, err := runSops(t, "decrypt", file, changed, "", keyPair{private: fixture(t, "key.txt")}); err == nil {
					t.Error("sops itself takes the file")
				}
			})
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	toUTF16 := func(text string) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune(byteOrderMark + text)) {
			out = append(out, byte(unit), byte(unit>>8))
		}
		return string(out)
	}
	for _, name := range fixtures {
		text := fixture(t, name)
		want, err := decrypt(name, []byte(text), fixtureKey(t))
		if err != nil || !strings.Contains(string(want.Text), "hunter2") {
			t.Fatalf("%s: %+v, %v", name, want, err)
		}
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		for how, saved := range map[string]string{"CRLF": crlf, "a byte-order mark": byteOrderMark + text, "UTF-16": toUTF16(crlf), "blank lines": "\n" + text + "\n\n"} {
			if got, err := decrypt(name, []byte(saved), fixtureKey(t)); err != nil || string(got.Text) != string(want.Text) {
				t.Errorf("%s with %s: %+v, %v", name, how, got, err)
			} else if changed := Changed(mustParse(t, name, text).Digests(), mustParse(t, name, saved).Digests()); changed != nil {
				t.Errorf("%s with %s counts as changed in %v", name, how, changed)
			}
		}
	}
}

func TestOtherFilesAreNotTakenForEncrypted(t *testing.T) {
	for name, text := range map[string]string{
		"values.yaml": "sops: {version: 3}\n# looks like ENC[AES256_GCM,…]\n",
		"README.md":   "Such a file:\n\n```\n" + fixture(t, "values.yaml") + "```\n",
		"nested.yaml": "extra:\n  " + strings.ReplaceAll(fixture(t, "secret.yaml"), "\n", "\n  "),
	} {
		if file, err := Parse(name, []byte(text), yamlval.DefaultLimits); file != nil || err != nil {
			t.Errorf("%s: %v, %v", name, file, err)
		}
	}
}

func TestMissingKeys(t *testing.T) {
	text := fixture(t, "secret.yaml")
	_, err := decrypt("a.yaml", []byte(text), identitiesOf(t, newKeyPair(t)))
	if recipient := regexp.MustCompile(`age1\w+`).FindString(text); !errors.Is(err, fault.NotGranted) || !strings.Contains(err.Error(), recipient) {
		t.Errorf("with another key: %v", err)
	}
	for field, recipient := range map[string]string{
		"kms: [{arn: 'arn:aws:kms:r:1:key/k',":                               "arn:aws:kms:r:1:key/k",
		"hc_vault: [{vault_address: https://v, engine_path: e, key_name: k,": "https://v/v1/e/keys/k",
		"pgp: [{fp: ABCD,": "ABCD",
	} {
		other := replace(t, text, `    age:`, "    "+field+" created_at: '2026-01-01T00:00:00Z', enc: x}]\n    unused:")
		if _, err := decrypt("a.yaml", []byte(other), fixtureKey(t)); !errors.Is(err, fault.NotGranted) || !strings.Contains(err.Error(), recipient) {
			t.Errorf("%s: %v", field, err)
		}
	}
}

func TestKeyFiles(t *testing.T) {
	key := newKeyPair(t)
	if identities, err := ParseIdentities("k", []byte(byteOrderMark+"# two\r\n"+key.private+"\r\n\r\n"+key.private)); len(identities) != 2 {
		t.Errorf("%d keys, %v", len(identities), err)
	} else if printed := fmt.Sprintf("%#v", identities); strings.Contains(printed, "secretKey") {
		t.Errorf("a key is printed: %s", printed)
	}
	for text, want := range map[string]string{
		"":                           "holds no key",
		key.public:                   "this is a public key",
		key.private[:70]:             "a damaged one",
		"AGE-PLUGIN-YUBIKEY-1ABC":    "needs an age plugin",
		"-----BEGIN OPENSSH PRIVATE": "SSH key",
		"-----BEGIN PGP PRIVATE":     "pgpKeyFiles",
	} {
		if _, err := ParseIdentities("k", []byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key.private[20:40]) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func placeholdersOf(t *testing.T, name string) any {
	t.Helper()
	plain, err := mustParse(t, name, fixture(t, name)).Placeholder()
	if err != nil {
		t.Fatal(err)
	}
	docs, err := yamlval.Decode(string(plain.Text), yamlval.DefaultLimits)
	if err != nil || strings.Contains(string(plain.Text), "ENC[") {
		t.Fatalf("%s: %v", plain.Text, err)
	}
	return docs[0].Value
}

func TestPlaceholdersKeepTypes(t *testing.T) {
	values := placeholdersOf(t, "values.yaml")
	db := yamlval.Get[map[string]any](values, "db")
	if got := fmt.Sprintf("%T %T %T %v", db["password"], db["port"], db["ratio"], db["tls"]); got != "string int64 float64 true" {
		t.Error(got)
	}
	want := []string{"/db/hosts/0", "/db/hosts/1", "/db/password", "/db/port", "/db/ratio"}
	if got := slices.Sorted(slices.Values(PlaceholderPointers(values))); !slices.Equal(got, want) {
		t.Errorf("placeholders at %v", got)
	}
	if !reflect.DeepEqual(values, placeholdersOf(t, "values.yaml")) {
		t.Error("a second run differs")
	}

	secret := placeholdersOf(t, "secret.yaml")
	password, err := base64.StdEncoding.DecodeString(yamlval.Get[string](secret, "data", "password"))
	if yamlval.Get[string](secret, "kind") != "Secret" || err != nil || !IsPlaceholder(string(password)) {
		t.Errorf("no valid Secret: %v", secret)
	}
}

func TestChangedListsKeys(t *testing.T) {
	text := fixture(t, "values.yaml")
	before := mustParse(t, "a.yaml", text).Digests()
	for pattern, want := range map[string][]string{
		`((?:tls|token): ENC.*?iv:)....`: {"db.tls", "token (document 2)"},
		`(#ENC.*?iv:)....`:               {"(comments)"},
		`(recipient: age1)....`:          {"(recipients)"},
		`(mac: ENC.*?iv:)....`:           {"(metadata)"},
	} {
		if got := Changed(before, mustParse(t, "a.yaml", replace(t, text, pattern, "${1}AAAA")).Digests()); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestParseReference(t *testing.T) {
	for written, want := range map[string]Reference{
		"values.yaml":                                   {Name: "values.yaml"},
		"https://example.com/a.yaml?b":                  {Name: "https://example.com/a.yaml?b"},
		"secrets://../a.yaml":                           {Name: "../a.yaml", IsSecret: true},
		"secrets://?sops!a.yaml":                        {Name: "a.yaml", IsSecret: true, Optional: true},
		"secrets+gpg-import:///keys/k.asc?a.yaml":       {Name: "a.yaml", IsSecret: true},
		"secrets+age-import://?k?https://example.com?b": {Name: "https://example.com?b", IsSecret: true, Optional: true},
	} {
		if got, err := ParseReference(written); got != want || err != nil {
			t.Errorf("%s: %+v, %v", written, got, err)
		}
	}
	for _, written := range []string{"secrets+age-import://a.yaml", "secrets+literal://x", "secrets://vals!a.yaml"} {
		if got, err := ParseReference(written); err == nil {
			t.Errorf("%s: %+v", written, got)
		}
	}
}

// FuzzOpen holds that no input panics, that no error gives a value away, and
// that no change to a file gives another password.
func FuzzOpen(f *testing.F) {
	for _, name := range append(fixtures, "secret.yaml") {
		f.Add(name, []byte(fixture(f, name)))
	}
	identities := fixtureKey(f)
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		keyed := &Opener{Keys: func() Keys { return Keys{Identities: identities} }, Limits: yamlval.DefaultLimits}
		for _, opener := range []*Opener{keyed, {Limits: yamlval.DefaultLimits}} {
			plain, err := opener.Open(name, data)
			isOwnText := strings.Contains(name+string(data), "hunter2")
			switch {
			case err != nil && (!errors.Is(err, fault.ErrRefused) || !isOwnText && strings.Contains(err.Error(), "hunter2")):
				t.Fatal(err)
			case plain == nil:
			case opener != keyed && !isOwnText && strings.Contains(string(plain.Text), "hunter2"):
				t.Fatalf("a placeholder holds a value: %s", plain.Text)
			case opener == keyed && !slices.Contains(plain.Secrets, "hunter2") && !slices.Contains(plain.Secrets, "hunter2\n") && !slices.Contains(plain.Secrets, "aHVudGVyMg=="):
				t.Fatalf("the MAC passed %s", plain.Text)
			}
		}
	})
}

func TestAppearsIn(t *testing.T) {
	file := fixture(t, "values.yaml")
	valueOf := regexp.MustCompile(`ENC\[[^\]]*\]`).FindString
	inBase64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for output, want := range map[string]bool{
		inBase64(file):                     true,
		valueOf(file):                      true,
		inBase64(valueOf(file)):            true,
		valueOf(fixture(t, "secret.yaml")): false,
	} {
		if got := AppearsIn([]byte("a: "+output+"\n"), []byte(file)); got != want {
			t.Errorf("got %t for %s", got, output)
		}
	}
}
