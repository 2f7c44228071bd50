package random

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/derive"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

var previewMode = Mode{PreviewDate: time.Date(2027, 3, 4, 0, 0, 0, 0, time.UTC)}

func deriveTestSeed(name string) (string, error) {
	return derive.Key("0123456789abcdef0123456789abcdef").Derive("web", "shop", name, SeedExpression)
}

func newSidecarGenerator() *Generator { return &Generator{DeriveSeed: deriveTestSeed} }

func newPreviewGenerator() *Generator { return &Generator{Mode: previewMode} }

func decodeObjects(text string) ([]Object, error) {
	return DecodeYAML("t.yaml", text, yamlval.DefaultLimits)
}

func newTemplates(text string, executionCount *int) Templates[string] {
	return Templates[string]{Namespace: "release", Decode: decodeObjects, Execute: func(e *Execution) (string, error) {
		*executionCount++
		var output strings.Builder
		err := template.Must(template.New("t").Funcs(sprigOriginals()).Funcs(SprigFuncs(e)).Parse(text)).Execute(&output, nil)
		return output.String(), err
	}}
}

// renderValues returns the values under data, by NAME.KEY, and the number of executions.
func renderValues(t *testing.T, g *Generator, documents ...string) (values map[string]string, executionCount int) {
	t.Helper()
	output, err := Run(g, newTemplates(strings.Join(documents, ""), &executionCount))
	if err != nil {
		t.Fatal(err)
	}
	objects, err := decodeObjects(output)
	if err != nil {
		t.Fatal(err)
	}
	values = map[string]string{}
	for _, object := range objects {
		name := yamlval.Get[string](object.Data, "metadata", "name")
		for key, value := range yamlval.Get[map[string]any](object.Data, "metadata", "annotations") {
			values[name+"."+key] = fmt.Sprint(value)
		}
		for key, value := range yamlval.Get[map[string]any](object.Data, "data") {
			values[name+"."+key] = fmt.Sprint(value)
			if object.Data["kind"] == "Secret" {
				decoded, _ := base64.StdEncoding.DecodeString(fmt.Sprint(value))
				values[name+"."+key] = string(decoded)
			}
		}
	}
	return values, executionCount
}

// formatObject takes entries as KEY=PIPELINE.
func formatObject(kind, name, encoder string, entries []string) string {
	text := "---\napiVersion: v1\nkind: " + kind + "\nmetadata:\n  name: " + name + "\ndata:\n"
	for _, entry := range entries {
		key, pipeline, _ := strings.Cut(entry, "=")
		text += "  " + key + ": {{ " + pipeline + " | toString | " + encoder + " }}\n"
	}
	return text
}

func formatSecret(name string, entries ...string) string {
	return formatObject("Secret", name, "b64enc | quote", entries)
}

func formatConfigMap(name string, entries ...string) string {
	return formatObject("ConfigMap", name, "toJson", entries)
}

const annotatedPod = `---
apiVersion: v1
kind: Pod
metadata:
  name: web
  annotations:
    checksum/secret: {{ randAlphaNum 16 | sha256sum | trunc 12 | quote }}
    restart: {{ randAlphaNum 16 | quote }}
`

// The vectors come from a second implementation, written from the package comment.
// A failure here means that live passwords would change: never update them.
func TestRun_Vectors(t *testing.T) {
	data, err := os.ReadFile("testdata/vectors.json")
	if err != nil {
		t.Fatal(err)
	}
	var vectors []struct{ About, Namespace, Pipeline, Value string }
	if err := json.Unmarshal(data, &vectors); err != nil || len(vectors) == 0 {
		t.Fatalf("%d vectors: %v", len(vectors), err)
	}
	for _, v := range vectors {
		t.Run(v.About, func(t *testing.T) {
			values, _ := renderValues(t, newSidecarGenerator(), formatSecret("db\n  namespace: "+v.Namespace, "password="+v.Pipeline))
			if got := values["db.password"]; got != v.Value {
				t.Errorf("got %q, expected %q", got, v.Value)
			}
		})
	}
}

const (
	strongPassword = `print (lower (randAlpha 1)) (randNumeric 1) (upper (randAlpha 1)) (regexReplaceAllLiteral "\\W" (randAscii 12) "@") | shuffle`
	hexLoop        = `{{ $hex := "" }}{{ range until 64 }}{{ $hex = printf "%s%x" $hex (randInt 0 16) }}{{ end }}`
)

func TestRun_AddedCallsKeepOtherValues(t *testing.T) {
	pipelines := map[string]string{
		"verbatim":  "randAlphaNum 16",
		"lowercase": "randAlphaNum 16 | lower",
		"hashed":    "randAlphaNum 16 | sha256sum",
		"one digit": `mod (randNumeric 4 | atoi) 16`,
		"shuffled":  strongPassword,
	}
	for name, pipeline := range pipelines {
		t.Run(name, func(t *testing.T) {
			call := "=" + pipeline
			base := []string{formatSecret("db", "m"+call, "p"+call), formatConfigMap("c", "m"+call)}
			upgraded := []string{
				"{{ $unused := " + pipeline + " }}", annotatedPod, formatConfigMap("c", "a"+call, "m"+call),
				formatSecret("cache", "m"+call), formatSecret("db", "a"+call, "p"+call, "z"+call, "m"+call),
			}
			for mode, c := range map[string]struct {
				newGenerator func() *Generator
				stableKeys   []string
			}{
				"sidecar": {newSidecarGenerator, []string{"db.m", "db.p"}},
				"preview": {newPreviewGenerator, []string{"db.m", "db.p", "c.m"}},
			} {
				before, _ := renderValues(t, c.newGenerator(), base...)
				after, _ := renderValues(t, c.newGenerator(), upgraded...)
				for _, key := range c.stableKeys {
					if before[key] == "" || before[key] != after[key] {
						t.Errorf("%s: %s changed from %q to %q", mode, key, before[key], after[key])
					}
				}
				if name != "one digit" && after["db.m"] == after["db.p"] {
					t.Errorf("%s: two calls both returned %q", mode, after["db.m"])
				}
			}
		})
	}
	t.Run("entry of a configuration file", func(t *testing.T) {
		before, _ := renderValues(t, newSidecarGenerator(), formatSecret("db", `f=printf "b: %s\n" (randAlphaNum 16)`))
		after, _ := renderValues(t, newSidecarGenerator(), formatSecret("db", `f=printf "a: %s\nb: %s\n" (randAlphaNum 16) (randAlphaNum 16)`))
		if !strings.HasSuffix(after["db.f"], before["db.f"]) {
			t.Errorf("got %q after %q", after["db.f"], before["db.f"])
		}
	})
	t.Run("loop", func(t *testing.T) {
		before, _ := renderValues(t, newSidecarGenerator(), hexLoop, formatSecret("db", "m=$hex"))
		after, executionCount := renderValues(t, newSidecarGenerator(), hexLoop, annotatedPod, hexLoop, formatSecret("cache", "m=$hex"), hexLoop, formatSecret("db", "m=$hex"))
		if before["db.m"] != after["db.m"] || after["db.m"] == after["cache.m"] || executionCount > 30 {
			t.Errorf("got %v after %v, in %d executions", after, before, executionCount)
		}
	})
}

func TestRun_Sidecar(t *testing.T) {
	documents := []string{
		"{{ $p := randAlphaNum 16 }}{{ $ca := genPrivateKey `ed25519` }}", annotatedPod,
		formatConfigMap("c", "copy=lower $p", "other=randAlphaNum 16", "time=now"),
		formatSecret("db", "password=$p", "url=print `u:` $p", "key=$ca"),
	}
	var hidden []any
	g := newSidecarGenerator()
	g.Hide = func(value any) { hidden = append(hidden, value) }
	first, _ := renderValues(t, g, documents...)
	second, _ := renderValues(t, newSidecarGenerator(), documents...)
	for key, isStable := range map[string]bool{
		"db.password": true, "db.url": true, "c.copy": true, "web.checksum/secret": true,
		"db.key": false, "c.other": false, "c.time": false, "web.restart": false,
	} {
		if (first[key] == second[key]) != isStable {
			t.Errorf("%s was %q and then %q; expected stable: %t", key, first[key], second[key], isStable)
		}
	}
	if !slices.Equal(hidden, []any{first["db.password"]}) {
		t.Errorf("hid %q, expected the password", hidden)
	}
	if len(g.Digests) != 1 || g.Digests["Secret db, key password"] == "" {
		t.Errorf("got the digests %v", g.Digests)
	}
}

func TestRun_SecretInsideAnotherObject(t *testing.T) {
	expected, _ := renderValues(t, newSidecarGenerator(), formatSecret("db", "password=randAlphaNum 16"))
	output, err := Run(newSidecarGenerator(), newTemplates(
		"kind: Template\nobjects: [{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: {{ randAlphaNum 16 }}}}]", new(0)))
	if err != nil || !strings.Contains(output, expected["db.password"]) {
		t.Errorf("got %q, %v; expected %v", output, err, expected)
	}
}

func TestRun_Input(t *testing.T) {
	templates := newTemplates("users: [{name: guest}, {name: admin, password: {{ randAlphaNum 16 }}}]", new(0))
	templates.IsInput = true
	// This is a vector too.
	if output, err := Run(newSidecarGenerator(), templates); err != nil || !strings.Contains(output, "password: vUK70O93MxvRSCUH}") {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestRun_ExecutionCount(t *testing.T) {
	var entries []string
	for i := range 500 {
		entries = append(entries, fmt.Sprintf("user%d=randAlphaNum 16", i))
	}
	for name, c := range map[string]struct {
		text     string
		expected int
	}{
		"no call":                {formatSecret("db", `password=date "2006" 0`), 1},
		"no derivable call":      {formatSecret("db", "time=now"), 2},
		"unused call":            {formatSecret("db", `password=default (randAlphaNum 16) "given"`), 2},
		"500 verbatim passwords": {formatSecret("db", entries...) + annotatedPod, 3},
	} {
		t.Run(name, func(t *testing.T) {
			if _, got := renderValues(t, newSidecarGenerator(), c.text); got != c.expected {
				t.Errorf("got %d executions, expected %d", got, c.expected)
			}
		})
	}
}

func TestRun_Refusals(t *testing.T) {
	password := formatSecret("db", "password=randAlphaNum 16")
	var entries []string
	for i := range maxProbeCount + 1 {
		entries = append(entries, fmt.Sprintf("user%d=randAlphaNum 16 | lower", i))
	}
	noKey := func(string) (string, error) { return "", &NoKeyError{Reason: "there is no key"} }
	for name, c := range map[string]struct {
		text       string
		deriveSeed func(string) (string, error)
		term       string
	}{
		"no key":       {annotatedPod + password, noKey, "t.yaml: randAlphaNum would give Secret db, key password"},
		"random name":  {formatSecret("db-{{ randAlpha 4 | lower }}", "password=randAlphaNum 16"), deriveTestSeed, "Secret db-*"},
		"random key":   {formatSecret("db", "{{ randAlpha 8 }}=randAlphaNum 16"), deriveTestSeed, "key *"},
		"control flow": {"{{ range until (randInt 1 9) }}{{ $x := now }}{{ end }}" + password, deriveTestSeed, errControlFlow.Error()},
		"probe limit":  {formatSecret("db", entries...), deriveTestSeed, errProbeLimit.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			output, err := Run(&Generator{DeriveSeed: c.deriveSeed}, newTemplates(c.text, new(0)))
			if output != "" || err == nil || !strings.Contains(err.Error(), c.term) || !strings.Contains(err.Error(), "LOOM_ALLOW_RANDOM") {
				t.Errorf("got %q, %v", output, err)
			}
			allowing := &Generator{Mode: Mode{AllowRandom: true}, DeriveSeed: c.deriveSeed}
			first, _ := renderValues(t, allowing, c.text)
			second, _ := renderValues(t, allowing, c.text)
			for key, value := range first {
				if second[key] == value {
					t.Errorf("with AllowRandom, %s was %q twice", key, value)
				}
			}
			if values, _ := renderValues(t, newPreviewGenerator(), c.text); len(values) == 0 {
				t.Error("the preview of a native source has no values")
			}
		})
	}
	t.Run("AllowRandom keeps other errors", func(t *testing.T) {
		g := &Generator{Mode: Mode{AllowRandom: true}, DeriveSeed: func(string) (string, error) { return "", fault.NotGranted }}
		if output, err := Run(g, newTemplates(password, new(0))); output != "" || !errors.Is(err, fault.NotGranted) {
			t.Errorf("got %q, %v", output, err)
		}
	})
	t.Run("an unused call needs no key", func(t *testing.T) {
		values, _ := renderValues(t, &Generator{DeriveSeed: noKey}, formatSecret("db", `password=default (randAlphaNum 16) "given"`))
		if values["db.password"] != "given" {
			t.Errorf("got %v", values)
		}
	})
}

func TestGenerator_ListRandomFields(t *testing.T) {
	documents := []string{annotatedPod, formatSecret("db", "password=randAlphaNum 16", "key=genPrivateKey `rsa`", "user=`app`"),
		formatConfigMap("job-{{ randAlpha 5 | lower }}")}
	shared := []Field{{"ConfigMap", "", "job-*", "/metadata/name"}, {"Pod", "", "web", "/metadata/annotations/restart"}, {"Secret", "", "db", "/data/key"}}
	for name, c := range map[string]struct {
		generator *Generator
		expected  []Field
	}{
		"plugin": {&Generator{Mode: previewMode, DeriveSeed: deriveTestSeed}, shared},
		"native": {newPreviewGenerator(), append(slices.Clone(shared),
			Field{"Pod", "", "web", "/metadata/annotations/checksum~1secret"}, Field{"Secret", "", "db", "/data/password"})},
	} {
		t.Run(name, func(t *testing.T) {
			renderValues(t, c.generator, documents...)
			slices.SortFunc(c.expected, compareFields)
			if got := c.generator.ListRandomFields(); !slices.Equal(got, c.expected) {
				t.Errorf("got %v, expected %v", got, c.expected)
			}
		})
	}
}

func TestSprigFuncs_Preview(t *testing.T) {
	const parseKey = `$key := %s }}{{ $_ := buildCustomCert (b64enc (genCA "x" 1).Cert) (b64enc $key) }}{{ $key`
	for name, c := range map[string]struct{ pipeline, changed, pattern string }{
		"randAlphaNum": {"randAlphaNum 32", "randAlphaNum 31", `^[[:alnum:]]{32}$`},
		"randInt":      {"randInt 1000000 2000000", "randInt 1000000 1999999", `^1\d{6}$`},
		"uuidv4":       {"uuidv4", "", `^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`},
		"now":          {`dateInZone "2006-01-02T15:04:05.000000" now "UTC"`, "", `^2027-03-04T00:00:`},
		"implicit now": {`dateInZone "2006-01-02T15:04:05.000000" "" "UTC"`, "", `^2027-03-04T00:00:`},
		"htpasswd":     {`htpasswd "u" "a"`, `htpasswd "u" "b"`, `^u:\$2a\$10\$[./[:alnum:]]{53}$`},
		"encryptAES":   {`$c := encryptAES "k" "text" }}{{ print $c (decryptAES "k" $c)`, "", `=text$`},
		"RSA key":      {fmt.Sprintf(parseKey, `genPrivateKey "rsa"`), "", `BEGIN RSA PRIVATE KEY`},
		"ECDSA key":    {fmt.Sprintf(parseKey, `genPrivateKey "ecdsa"`), "", `BEGIN EC PRIVATE KEY`},
		"genCA":        {`(genCA "ca" 365).Cert`, `(genCA "ca" 366).Cert`, `BEGIN CERTIFICATE`},
		"genSignedCert": {`(genSignedCert "web" nil (list "a") 1 (genCA "ca" 1)).Key`, `(genSignedCert "web" nil (list "a") 1 (genCA "other" 1)).Key`,
			`BEGIN PRIVATE KEY`},
		"genSelfSignedCertWithKey": {`(genSelfSignedCertWithKey "web" (list "10.0.0.1") nil 1 (genPrivateKey "rsa")).Key`, "", `BEGIN RSA PRIVATE KEY`},
	} {
		t.Run(name, func(t *testing.T) {
			text := formatConfigMap("c", "a="+c.pipeline, "b="+c.pipeline)
			first, _ := renderValues(t, newPreviewGenerator(), text)
			second, _ := renderValues(t, newPreviewGenerator(), "# A new line.\n", text)
			if !regexp.MustCompile(c.pattern).MatchString(first["c.a"]) || first["c.a"] == first["c.b"] || first["c.a"] != second["c.a"] {
				t.Errorf("got %q and then %q", first, second)
			}
			if c.changed == "" {
				return
			}
			if changed, _ := renderValues(t, newPreviewGenerator(), formatConfigMap("c", "a="+c.changed)); changed["c.a"] == first["c.a"] {
				t.Errorf("a changed argument kept the value %q", first["c.a"])
			}
		})
	}
}

func TestSprigFuncs_HiddenInputs(t *testing.T) {
	const start = `(toDate "2006-01-02T15Z07" "2027-03-01T12Z")`
	values, _ := renderValues(t, newPreviewGenerator(), formatConfigMap("c",
		"ago=ago "+start+" | trunc 3", "rounded=durationRound "+start,
		`keys=keys (dict "d" 1 "c" 2 "b" 3 "a" 4) | join ""`, `values=values (dict "d" 1 "c" 2 "b" 3 "a" 4) | join ""`))
	if expected := map[string]string{"c.ago": "60h", "c.rounded": "2d", "c.keys": "abcd", "c.values": "4321"}; !maps.Equal(values, expected) {
		t.Errorf("got %v, expected %v", values, expected)
	}
}

func TestSprigFuncs_InvalidArguments(t *testing.T) {
	for _, pipeline := range []string{"randInt 5 5", "randBytes -1", `genSelfSignedCert "a" (list "no address") nil 1`, `genCAWithKey "a" 1 "no key"`} {
		t.Run(pipeline, func(t *testing.T) {
			for _, g := range []*Generator{{}, newPreviewGenerator()} {
				if output, err := Run(g, newTemplates(formatConfigMap("c", "a="+pipeline), new(0))); err == nil {
					t.Errorf("got %q and no error", output)
				}
			}
		})
	}
}
