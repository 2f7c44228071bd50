package sops

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"filippo.io/age"
	"filippo.io/age/armor"
	"github.com/getsops/sops/v3/keyservice"
	"golang.org/x/crypto/ssh"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

const plainYAML = "password: hunter2\n"

func mustSucceed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func assertDecrypts(t *testing.T, name string, encrypted []byte, identities []Identity, expected string) {
	t.Helper()
	if plain, err := decrypt(name, encrypted, identities); err != nil || string(plain.Text) != expected {
		t.Errorf("got %+v, %v; expected %q", plain, err, expected)
	}
}

func TestParseIdentities_SSH(t *testing.T) {
	_, ed25519Key, _ := ed25519.GenerateKey(nil)
	for name, key := range map[string]crypto.Signer{"Ed25519": ed25519Key, "RSA": mustSucceed(rsa.GenerateKey(nil, 2048))} {
		t.Run(name, func(t *testing.T) {
			recipient := ssh.MarshalAuthorizedKey(mustSucceed(ssh.NewPublicKey(key.Public())))
			encrypted := encrypt(t, "a.yaml", plainYAML, "age: "+strings.TrimSpace(string(recipient)))
			keyFile := string(pem.EncodeToMemory(mustSucceed(ssh.MarshalPrivateKey(key, ""))))
			for _, saved := range []string{keyFile, byteOrderMark + "\r\n" + strings.ReplaceAll(keyFile, "\n", "\r\n")} {
				assertDecrypts(t, "a.yaml", encrypted, identitiesOf(t, newKeyPair(t), keyPair{private: saved}), plainYAML)
			}
		})
	}
	t.Run("passphrase", func(t *testing.T) {
		keyFile := pem.EncodeToMemory(mustSucceed(ssh.MarshalPrivateKeyWithPassphrase(ed25519Key, "", []byte("open"))))
		if _, err := ParseIdentities("k", keyFile); err == nil || !strings.Contains(err.Error(), "passphrase") {
			t.Error(err)
		}
	})
}

func TestParsePGPIdentities(t *testing.T) {
	for _, program := range []string{"gpg", "sops"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			t.Skip(err)
		}
	}
	// The agent's socket needs a shorter path than t.TempDir gives.
	home := mustSucceed(os.MkdirTemp("", "gpg"))
	t.Setenv("GNUPGHOME", home)
	t.Cleanup(func() {
		if err := errors.Join(exec.Command("gpgconf", "--kill", "gpg-agent").Run(), os.RemoveAll(home)); err != nil {
			t.Error(err)
		}
	})
	runProgram := func(stdin, program string, args ...string) []byte {
		t.Helper()
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
		output, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s %v: %v: %s", program, args, err, &stderr)
		}
		return output
	}
	runGPG := func(passphrase string, args ...string) []byte {
		t.Helper()
		return runProgram("", "gpg", append([]string{"--batch", "--pinentry-mode=loopback", "--passphrase=" + passphrase}, args...)...)
	}
	generateKey := func(user, algorithm, usage, passphrase string) (fingerprint string) {
		status := runGPG(passphrase, "--status-fd=1", "--quick-generate-key", user, algorithm, usage, "never")
		return regexp.MustCompile(`KEY_CREATED \w (\w+)`).FindStringSubmatch(string(status))[1]
	}
	encryptToKey := func(fingerprint string) []byte {
		return runProgram(plainYAML, "sops", "encrypt", "--pgp", fingerprint, "--filename-override", "a.yaml")
	}
	if err := os.WriteFile(filepath.Join(home, "gpg-agent.conf"), []byte("s2k-count 65536\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	curveKey, rsaKey := generateKey("curve", "future-default", "default", ""), generateKey("rsa", "rsa2048", "encr", "")
	curveFile, rsaFile := encryptToKey(curveKey), encryptToKey(rsaKey)
	armoredCurveKey := runGPG("", "--armor", "--export-secret-keys", curveKey)
	armoredRSAKey := runGPG("", "--armor", "--export-secret-keys", rsaKey)

	for name, test := range map[string]struct{ keyFile, encrypted []byte }{
		"Curve25519":   {armoredCurveKey, curveFile},
		"RSA":          {armoredRSAKey, rsaFile},
		"binary":       {runGPG("", "--export-secret-keys"), rsaFile},
		"subkeys only": {runGPG("", "--armor", "--export-secret-subkeys", curveKey), curveFile},
		"concatenated": {append(bytes.Clone(armoredCurveKey), armoredRSAKey...), rsaFile},
		"CRLF and BOM": {[]byte(byteOrderMark + strings.ReplaceAll(string(armoredCurveKey), "\n", "\r\n")), curveFile},
	} {
		t.Run(name, func(t *testing.T) {
			identities, err := ParsePGPIdentities("k.asc", test.keyFile)
			if err != nil {
				t.Fatal(err)
			}
			assertDecrypts(t, "a.yaml", test.encrypted, identities, plainYAML)
		})
	}
	t.Run("the key in GNUPGHOME is not used", func(t *testing.T) {
		for _, identities := range [][]Identity{nil, mustSucceed(ParsePGPIdentities("k.asc", armoredCurveKey))} {
			if _, err := decrypt("a.yaml", rsaFile, identities); !errors.Is(err, fault.NotGranted) || !strings.Contains(err.Error(), rsaKey) {
				t.Error(err)
			}
		}
	})
	for expected, keyFile := range map[string][]byte{
		"passphrase": runGPG("open", "--armor", "--export-secret-keys", generateKey("locked", "future-default", "default", "open")),
		"no secret":  runGPG("", "--armor", "--export", curveKey),
		"damaged":    armoredRSAKey[:len(armoredRSAKey)/2],
	} {
		t.Run(expected, func(t *testing.T) {
			if _, err := ParsePGPIdentities("k.asc", keyFile); err == nil || !strings.Contains(err.Error(), expected) {
				t.Error(err)
			}
		})
	}
}

func TestFile_Decrypt_IgnoresKeysInEnvironment(t *testing.T) {
	t.Setenv("SOPS_AGE_KEY", fixture(t, "key.txt"))
	t.Setenv("SOPS_AGE_KEY_FILE", "testdata/key.txt")
	t.Setenv("SOPS_AGE_KEY_CMD", "cat testdata/key.txt")
	if _, err := decrypt("values.yaml", []byte(fixture(t, "values.yaml")), nil); !errors.Is(err, fault.NotGranted) {
		t.Error(err)
	}
}

func TestFile_Decrypt_AgeHeaderWithSeveralStanzas(t *testing.T) {
	text := fixture(t, "values.json")
	file := mustParse(t, "values.json", text)
	key := mustSucceed(age.GenerateHybridIdentity())
	var header bytes.Buffer
	armored := armor.NewWriter(&header)
	writer := mustSucceed(age.Encrypt(armored, mustSucceed(age.GenerateHybridIdentity()).Recipient(), key.Recipient()))
	mustSucceed(writer.Write(mustSucceed(file.decryptDataKey(Keys{Identities: fixtureKey(t)}))))
	if err := errors.Join(writer.Close(), armored.Close()); err != nil {
		t.Fatal(err)
	}
	text = replace(t, text, `"-----BEGIN AGE[^"]*"`, string(mustSucceed(json.Marshal(header.String()))))
	expected := mustSucceed(file.Decrypt(Keys{Identities: fixtureKey(t)}))
	assertDecrypts(t, "values.json", []byte(text), identitiesOf(t, keyPair{private: key.String()}), string(expected.Text))
}

func TestOpener_RemoteKeys(t *testing.T) {
	data := []byte(replace(t, fixture(t, "secret.yaml"), `    age:`, "    gcp_kms: [{resource_id: remote, created_at: '2026-01-01T00:00:00Z', enc: x}]\n    age:"))
	outage := &fault.Error{Fault: "outage", Kind: fault.ErrRefused}
	for name, test := range map[string]struct {
		identities              []Identity
		authorizeErr, remoteErr error
		expectedCallCount       int
		expectedErr             string
		isIgnoredByPeek         bool
	}{
		"a local key comes first":     {identities: fixtureKey(t), remoteErr: outage},
		"an outage is an error":       {remoteErr: outage, expectedCallCount: 1, expectedErr: `^a.yaml:\d+: outage`},
		"the key is not granted":      {remoteErr: ErrKeyMismatch, expectedCallCount: 1, expectedErr: "no granted key", isIgnoredByPeek: true},
		"Authorize precedes the call": {authorizeErr: &fault.Error{Fault: "unlisted", Kind: fault.NotGranted}, expectedErr: "unlisted"},
	} {
		for method, open := range map[string]func(*Opener, string, []byte) (*Plain, error){"Open": (*Opener).Open, "Peek": (*Opener).Peek} {
			t.Run(method+": "+name, func(t *testing.T) {
				callCount := 0
				keys := Keys{Identities: test.identities, Remote: func(*keyservice.Key, []byte) ([]byte, error) {
					callCount++
					return nil, test.remoteErr
				}}
				opener := &Opener{Keys: func() Keys { return keys }, Limits: yamlval.DefaultLimits, Authorize: func() error { return test.authorizeErr }}
				plain, err := open(opener, "a.yaml", data)
				expectedErr := test.expectedErr
				if expectedErr == "" || method == "Peek" && test.isIgnoredByPeek {
					expectedErr = "^<nil>$"
				}
				if !regexp.MustCompile(expectedErr).MatchString(fmt.Sprint(err)) || (plain != nil) != (test.expectedErr == "") || callCount != test.expectedCallCount {
					t.Errorf("got %v, %v after %d calls", plain, err, callCount)
				}
				if isRecorded := len(opener.Opened())+len(opener.Secrets()) > 0; isRecorded != (method == "Open" && plain != nil) {
					t.Errorf("recorded: %t", isRecorded)
				}
			})
		}
	}
}
