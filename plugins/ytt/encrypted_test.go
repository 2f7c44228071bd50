package ytt

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

func generateKey(t *testing.T) (keyFile, recipient string) {
	t.Helper()
	identity, err := age.GenerateHybridIdentity()
	if err != nil {
		t.Fatal(err)
	}
	directory := t.TempDir()
	rendertest.Write(t, directory, stringMap{"key.age": identity.String() + "\n"})
	return filepath.Join(directory, "key.age"), identity.Recipient().String()
}

func grantKey(keyFile string) sandbox.Options {
	rules := policy.Default()
	rules.Grants = []policy.Grant{{AgeKeyFiles: []string{keyFile}}}
	return sandbox.Options{Policy: rules}
}

func encryptYAML(t *testing.T, recipient, plaintext string, flags ...string) string {
	t.Helper()
	requireProgram(t, "sops")
	command := exec.CommandContext(t.Context(), "sops", append(append([]string{"encrypt", "--age", recipient}, flags...), "plain.yaml")...)
	command.Dir, command.Stderr = t.TempDir(), os.Stderr
	rendertest.Write(t, command.Dir, stringMap{"plain.yaml": plaintext})
	ciphertext, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(ciphertext)
}

func TestEngine_Render_EncryptedValues(t *testing.T) {
	const libraryRef = "#@library/ref \"@db\"\n"
	keyFile, recipient := generateKey(t)
	newFiles := func(secrets string) stringMap {
		return stringMap{
			"secrets.yml":  secrets,
			"a-values.yml": valuesHeader + "tokens: [test]\nusers: [{name: ann, pass: test}]\nlimits: {cpu: 1}\nmetadata: test\n",
			"report.yml":   formatTemplate("data.values"),
			"library.yml": "#@ load(\"@ytt:library\", \"library\")\n#@ load(\"@ytt:template\", \"template\")\n" +
				"--- #@ template.replace(library.get(\"db\").eval())\n",
			"_ytt_lib/db/values.yml": valuesHeader + "password: changeme\n",
			"_ytt_lib/db/report.yml": formatTemplate("data.values.password"),
		}
	}
	newApp := func(secrets string) rendertest.App {
		return rendertest.App{Files: newFiles(secrets), Options: grantKey(keyFile)}
	}

	for name, test := range map[string]struct {
		plaintext string
		flags     []string
	}{
		"library reference":       {plaintext: libraryRef + valuesHeader + "password: s3cret\n"},
		"library reference last":  {plaintext: "#! Note.\n#@data/values\n" + libraryRef + "---\npassword: s3cret\n"},
		"after library module":    {plaintext: libraryRef + "#@data/values after_library_module=True\n---\npassword: s3cret\n"},
		"trailing space":          {plaintext: libraryRef + "#@data/values \n---\npassword: s3cret\n"},
		"unencrypted comments":    {plaintext: libraryRef + valuesHeader + "password: s3cret\n", flags: []string{"--encrypted-regex", "^password$"}},
		"several documents":       {plaintext: valuesHeader + "limits: {cpu: 2}\n\n" + libraryRef + valuesHeader + "password: s3cret\n"},
		"replace first key":       {plaintext: valuesHeader + "#@overlay/replace\ntokens: [live]\n#@overlay/replace\nlimits: {pods: 2}\n"},
		"replace document":        {plaintext: "#@overlay/replace\n" + valuesHeader + "tokens: [live]\n"},
		"remove":                  {plaintext: valuesHeader + "tokens: [live]\nlimits:\n  #@overlay/remove\n  cpu:\n"},
		"key named metadata":      {plaintext: valuesHeader + "metadata: live\n"},
		"annotation text":         {plaintext: valuesHeader + "tokens:\n- |\n  #@ fail(1)\n  ---\n- 'a #@ b'\n"},
		"match with a load above": {plaintext: "#@ load(\"@ytt:overlay\", \"overlay\")\n" + valuesHeader + "users:\n#@overlay/match by=overlay.map_key(\"name\")\n- {name: ann, pass: live}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			expected, err := runYtt(t, newFiles(test.plaintext), "-f", ".")
			if err != nil {
				t.Fatal(err)
			}
			actual, err := renderDocuments(t, newApp(encryptYAML(t, recipient, test.plaintext, test.flags...)))
			if err != nil || !reflect.DeepEqual(actual, expected) {
				t.Errorf("got %v and the error %v; expected %v", actual, err, expected)
			}
		})
	}

	t.Run("plain comments and new keys", func(t *testing.T) {
		documents, err := renderDocuments(t, newApp(encryptYAML(t, recipient, valuesHeader+"# Note.\nadded: live # inline\n---\nlast: live\n")))
		if err != nil || yamlval.Get[string](documents[1], "result", "added") != "live" || yamlval.Get[string](documents[1], "result", "last") != "live" {
			t.Errorf("got %v and the error %v; expected the keys added and last", documents, err)
		}
	})

	for name, test := range map[string]struct{ plaintext, position string }{
		"code":          {valuesHeader + "tokens: #@ [\"live\"]\n", "secrets.yml:2"},
		"text template": {valuesHeader + "#@yaml/text-templated-strings\nmetadata: (@= 1 @)\n", "secrets.yml:2"},
		"manifest":      {"apiVersion: v1\n#@ if/end False:\nkind: Secret\n", "secrets.yml:2"},
		"overlay":       {"#@overlay/match by=\"kind\"\n---\nresult: live\n", "secrets.yml:1"},
	} {
		t.Run("refuses "+name, func(t *testing.T) {
			assertError(t, newApp(encryptYAML(t, recipient, test.plaintext)), test.position, "encrypted file")
		})
	}

	t.Run("file for another key is skipped", func(t *testing.T) {
		_, otherRecipient := generateKey(t)
		if documents, err := renderDocuments(t, newApp(encryptYAML(t, otherRecipient, "# Staging.\ntokens: [other]\n"))); len(documents) != 2 {
			t.Errorf("got %v and the error %v; expected two objects", documents, err)
		}
	})

	t.Run("library values without a key", func(t *testing.T) {
		app := rendertest.App{Files: newFiles(encryptYAML(t, recipient, libraryRef+valuesHeader+"password: s3cret\n")), Options: sandbox.Options{Decryption: sandbox.NeverDecrypt}}
		app.Files["a-values.yml"] = schemaHeader + "size: 1\n"
		result, err := app.Render(t, New())
		if err != nil || len(result.Objects) != 2 || !strings.Contains(strings.Join(result.Warnings, "\n"), "secrets.yml") {
			t.Errorf("got %v and the error %v; expected two objects and a warning", result, err)
		}
	})
}
