package diff

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func inJSON(text string) string {
	encoded, _ := json.Marshal(text) // strings always encode
	return string(encoded)
}

func formatSecret(text string) string {
	return object("Secret", "s", "data: {p: "+encodeBase64(text)+"}")
}

// mustMask compares the sides for a password and its successor, and each with
// nothing. No format may print a word of either, nor long base64.
func mustMask(t *testing.T, name string, side func(password string) Side, password string) {
	t.Helper()
	old, current := side(strings.ReplaceAll(password, "#", "1")), side(strings.ReplaceAll(password, "#", "2"))
	leak := regexp.MustCompile(`hunt|staple|[A-Za-z0-9+/]*[A-Z][a-z0-9]?[A-Z][A-Za-z0-9+/]{3}`)
	for _, report := range []*Report{
		mustCompare(t, old, current, Options{Context: 100}), mustCompare(t, old, current, Options{}),
		mustCompare(t, Side{}, current, Options{}), mustCompare(t, old, Side{}, Options{}),
	} {
		for format, text := range formats(t, report) {
			if found := leak.FindString(text); found != "" || !strings.Contains(text, "(hidden") {
				t.Fatalf("%s of %q: %s has %q:\n%s", name, password, format, found, text)
			}
		}
		for _, app := range report.Applications {
			for _, object := range app.Objects {
				if object.Diff == "" {
					t.Errorf("%s of %q: the change to %s does not show", name, password, object.Kind)
				}
			}
		}
	}
}

var passwords = []string{
	"hunter#", `hunt"er#`, "hunt'er#", `hunt\er#`, "hunt<&>/er#%41", "hunt er# staple", "huntér#😀", "hunt#\nstaple\nok",
	strings.Repeat("hunter# staple ", 40) + "end",
}

func TestEverySpellingOfACopyIsMasked(t *testing.T) {
	wrapped := func(text string) string { return regexp.MustCompile(".{1,76}").ReplaceAllString(text, "$0\n") }
	for name, spell := range map[string]func(string) string{
		"the text":        func(p string) string { return p },
		"an indented one": func(p string) string { return "a: |\n  " + strings.ReplaceAll(p, "\n", "\n  ") + "\nb: 1\n" },
		"a folded one":    func(p string) string { return "a: >\n  " + strings.ReplaceAll(p, " ", "\n  ") + "\n" },
		"double quotes":   func(p string) string { return "a: " + strconv.Quote(p) + "\nb: 1\n" },
		"single quotes":   func(p string) string { return " a: '" + strings.ReplaceAll(p, "'", "''") + "'\n" },
		"JSON":            func(p string) string { return `{"a": ` + inJSON(p) + "}" },
		"JSON in JSON":    func(p string) string { return inJSON(`{"a": ` + inJSON(p) + "}") },
		"JSON in ASCII":   strings.NewReplacer("é", `\u00e9`, "😀", `\ud83d\ude00`, "/", `\/`, `\`, `\\`).Replace,
		"a path":          func(p string) string { return "https://h/" + url.PathEscape(p) },
		"a query":         func(p string) string { return "https://h/?p=" + url.QueryEscape(p) },
		"base64":          encodeBase64,
		"echo | base64":   func(p string) string { return wrapped(encodeBase64(p + "\n")) },
		"basic login":     func(p string) string { return "Basic " + encodeBase64("u:"+p) + ", " + encodeBase64("abc:"+p) },
	} {
		for _, password := range passwords {
			mustMask(t, name, func(p string) Side { return sideOf(fixture{yaml: formatSecret(p) + formatConfigMap(spell(p))}) }, password)
		}
	}
}

func TestAPasswordInsideASecretIsMasked(t *testing.T) {
	for name, holder := range map[string]func(string) string{
		"a URL":          func(p string) string { return "postgres://" + url.UserPassword("app", p).String() + "@db/app" },
		"a query":        func(p string) string { return "jdbc:pg://db/app?user=a&password=" + url.QueryEscape(p) + "&ssl=1" },
		"JSON":           func(p string) string { return `{"host": "db", "apiKey": ` + inJSON(p) + "}" },
		"YAML":           func(p string) string { return "host: db\ndb_password: " + strconv.Quote(p) + "\n" },
		"a Docker login": func(p string) string { return `{"auths": {"r": {"auth": "` + encodeBase64("u:"+p) + `"}}}` },
	} {
		for _, password := range passwords[:5] {
			mustMask(t, name, func(p string) Side { return sideOf(fixture{yaml: formatSecret(holder(p)) + formatConfigMap(p)}) }, password)
		}
	}
}

func TestASettingThatReachesASecretIsMasked(t *testing.T) {
	for name, source := range map[string]func(string) string{
		"a parameter":  func(p string) string { return fmt.Sprintf("helm: {parameters: [{name: a, value: %q}]}", p) },
		"valuesObject": func(p string) string { return fmt.Sprintf("helm: {valuesObject: {a: [%q]}}", p) },
		"values":       func(p string) string { return fmt.Sprintf("helm: {values: %q}", "db:\n  a: "+strconv.Quote(p)+"\n") },
		"a block value": func(p string) string {
			return fmt.Sprintf("helm: {values: %q}", "a: |\n  "+strings.ReplaceAll(p, "\n", "\n  "))
		},
		"a variable": func(p string) string { return fmt.Sprintf("plugin: {env: [{name: V, value: %q}]}", "a: "+inJSON(p)) },
	} {
		for _, reach := range []func(string) string{func(p string) string { return p }, url.QueryEscape, inJSON} {
			for _, password := range passwords {
				mustMask(t, name, func(p string) Side {
					spec := "source: {" + source(p) + "}"
					return sideOf(fixture{name: "root", yaml: object("Application", "db", "spec: {"+spec+"}")},
						fixture{name: "db", spec: spec, yaml: formatSecret("login app " + reach(p) + " db")})
				}, password)
			}
		}
	}
}

func TestASecretInAFileIsMasked(t *testing.T) {
	for name, c := range map[string]struct{ file, want string }{
		"a manifest":  {"apiVersion: v1\nkind: Secret\nstringData:\n  a: PW\n  b: hunt\ntype: Opaque\n", "a: NEW\n  b: (hidden)\ntype: Opaque"},
		"kind last":   {"data:\n  a: PW # hunt\nkind: 'Secret' # x\n---\nkind: ConfigMap\ndata:\n  a: open\n", "a: open"},
		"a block":     {"kind: Secret\nstringData:\n  a: |\n    x: PW\n\n    staple\n  b: hunt\n", "a: NEW\n  b: (hidden)"},
		"a list":      {"extra:\n- kind: ConfigMap\n  data:\n    a: open\n- data:\n    a: PW\n  kind: Secret\n- data:\n    b: open\n", "a: open\n- data:\n    a: NEW\n  kind: Secret\n- data:\n    b: open"},
		"a template":  {"{{- if .x }}\nkind: Secret\nmetadata:\n  name: {{ .n }}\nstringData:\n{{- if .y }}\n  a: PW\n{{- end }}\n", "name: {{ .n }}"},
		"flow data":   {"kind: Secret\nstringData: {a: \"}, PW\", b: hunt}\n", "{a: NEW, b: (hidden)}"},
		"JSON":        {`{"data": {"a": "PW"}, "kind": "Secret"}`, `{"a": NEW}`},
		"long JSON":   {"{\n  \"kind\": \"Secret\",\n  \"stringData\": {\n    \"a\": \"PW\"\n  }\n}\n", `"a": NEW`},
		"CRLF":        {"kind: Secret\r\nstringData:\r\n  a: PW\r\n", "a: NEW\r\n"},
		"a reference": {"ref:\n  kind: Secret\ndata:\n  a: open\ns:\n  kind: Secret\n  data: PW\n", "a: open\ns:\n  kind: Secret\n  data: NEW"},
	} {
		file := func(p string) string { return strings.ReplaceAll(c.file, "PW", p) }
		mustMask(t, name, func(p string) Side { return sideOf(fixture{yaml: formatConfigMap(file(p))}) }, "hunt#")
		before, after := map[string]any{"f": file("1")}, map[string]any{"f": file("2")}
		maskSecrets(before, after)
		mustHave(t, fmt.Sprint(after["f"]), strings.ReplaceAll(c.want, "NEW", "(hidden, new value)"))
	}
}

func TestMaskingLeavesTheRestReadable(t *testing.T) {
	side := func(host string) Side {
		return sideOf(fixture{yaml: formatSecret("enabled: true\nurl: pg://app:hunter2@db.example.com\n") +
			config("enabled: true, host: "+host+", url: 'pg://app:hunter2@"+host+"'")})
	}
	got := formats(t, mustCompare(t, side("db.example.org"), side("db.example.net"), Options{Context: 3}))["text"]
	mustHave(t, got, "   enabled: true\n", "+  host: db.example.net\n", "+  url: pg://app:(hidden)@db.example.net\n")
}

func FuzzMasking(f *testing.F) {
	f.Add("hunter2", "a: \"hunt\\u0065r2\" aHVudGVyMg== %68unter2 hun\n  ter2")
	f.Add("it's a secret", "- kind: Secret\n  data: {a: 'it''s a secret'}\n  stringData:\n    - b: |\n")
	f.Fuzz(func(t *testing.T, secret, text string) {
		masked := secrets{secret: maskedText}.censor().mask(text)
		if got, want := len(linesOf(masked)), len(linesOf(text)); got != want {
			t.Errorf("%d lines became %d: %q", want, got, masked)
		}
		if same := replaceEmbedded(text, func(v secretValue) any { return v.value }); same != text {
			t.Errorf("the text became %q", same)
		}
	})
}
