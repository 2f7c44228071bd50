package sops

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

var seeds = flag.Uint64("seeds", 20, "how many random documents of each format to compare with sops")

var extensions = map[Format]string{YAML: ".yaml", JSON: ".json", Dotenv: ".env", INI: ".ini", Binary: ".bin"}

type keyPair struct{ private, public string }

func newKeyPair(t *testing.T) keyPair {
	t.Helper()
	identity, err := age.GenerateHybridIdentity()
	if err != nil {
		t.Fatal(err)
	}
	return keyPair{identity.String(), identity.Recipient().String()}
}

func identitiesOf(t testing.TB, keys ...keyPair) (all []Identity) {
	t.Helper()
	for _, key := range keys {
		identities, err := ParseIdentities("key.txt", []byte(key.private))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, identities...)
	}
	return all
}

// runSops gives the real program a file, under one creation rule.
func runSops(t *testing.T, command, name, content, rule string, key keyPair) ([]byte, error) {
	t.Helper()
	if _, err := exec.LookPath("sops"); err != nil && os.Getenv("CI") == "" {
		t.Skip("sops is not installed")
	}
	dir := t.TempDir()
	config := "creation_rules:\n- path_regex: .\n  " + strings.ReplaceAll(rule, "\n", "\n  ")
	for file, text := range map[string]string{name: content, ".sops.yaml": config} {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "sops", command, name)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"HOME=" + dir, "SOPS_AGE_KEY=" + key.private}, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("sops %s: %w: %s", command, err, &stderr)
	}
	return out, nil
}

func encrypt(t *testing.T, name, content, rule string) []byte {
	t.Helper()
	encrypted, err := runSops(t, "encrypt", name, content, rule, keyPair{})
	if err != nil {
		t.Fatalf("%v\n%s", err, content)
	}
	return encrypted
}

func decrypt(name string, data []byte, identities []Identity) (*Plain, error) {
	file, err := Parse(name, data, yamlval.DefaultLimits)
	if file == nil {
		return nil, cmp.Or(err, errors.New("not encrypted"))
	}
	return file.Decrypt(Keys{Identities: identities})
}

func TestRandomDocumentsDecryptAsWithSops(t *testing.T) {
	key := newKeyPair(t)
	for format, extension := range extensions {
		t.Run(string(format), func(t *testing.T) {
			t.Parallel()
			name, compared := "file"+extension, uint64(0)
			for seed := range *seeds {
				a := &author{Rand: rand.New(rand.NewPCG(seed, 1))}
				document, rules := a.document(format), a.rules(format)
				encrypted := encrypt(t, name, document, "age: "+key.public+"\n"+rules)
				want, sopsErr := runSops(t, "decrypt", name, string(encrypted), "", key)
				got, err := decrypt(name, encrypted, identitiesOf(t, key))
				switch {
				case sopsErr != nil && err == nil:
					t.Errorf("seed %d: decrypted, but %v\n%s\n%s", seed, sopsErr, rules, document)
				case sopsErr != nil: // SOPS cannot read back some of the comments that it writes
				case err != nil:
					t.Errorf("seed %d: %v\n%s\n%s", seed, err, rules, document)
				case !bytes.Equal(got.Verbatim, want):
					t.Errorf("seed %d: got\n%s\nwant\n%s", seed, got.Text, want)
				default:
					compared++
				}
			}
			if t.Logf("%d of %d are equal; sops refuses the rest too", compared, *seeds); compared < *seeds*3/4 {
				t.Error("too few were compared")
			}
		})
	}
}

func TestKeyGroups(t *testing.T) {
	a, b, c := newKeyPair(t), newKeyPair(t), newKeyPair(t)
	rule := fmt.Sprintf("shamir_threshold: 2\nkey_groups: [{age: [%s]}, {age: [%s]}, {age: [%s]}]", a.public, b.public, c.public)
	for name, content := range map[string]string{"a.yaml": "password: hunter2\n", "a.env": "password=hunter2\n"} {
		encrypted := encrypt(t, name, content, rule)
		for _, keys := range [][]keyPair{{a, b}, {c, a}, {a, b, c}} {
			if got, err := decrypt(name, encrypted, identitiesOf(t, keys...)); err != nil || string(got.Text) != content {
				t.Errorf("%s with %d keys: %+v, %v", name, len(keys), got, err)
			}
		}
		_, err := decrypt(name, encrypted, identitiesOf(t, b))
		if !errors.Is(err, fault.NotGranted) || !strings.Contains(err.Error(), "open 1 of the 2 key groups") {
			t.Errorf("%s with one key: %v", name, err)
		}
	}
}

// newKeyPair generates post-quantum keys, and the fixtures' key is of the older type.
func TestFile_DecryptWithX25519Key(t *testing.T) {
	encrypted := encrypt(t, "a.yaml", "pin: 4821\n", "age: age14htgfgpxrt7fcw076y8pgxw6wg3g6syyta3978ww05chd8z695sqvpy2ud")
	got, err := decrypt("a.yaml", encrypted, fixtureKey(t))
	if err != nil || string(got.Text) != "pin: 4821\n" {
		t.Errorf("%+v, %v", got, err)
	}
}
