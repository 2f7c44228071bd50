package paramfile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// valuesOfA maps a line to the value that it gives A.
var valuesOfA = map[string]string{
	"A=":                 "",
	"A=red green":        "red green",
	"A=k=v,x=y==":        "k=v,x=y==",
	"A=http://x:80/":     "http://x:80/",
	"A: x=y":             "x=y",
	"export A=x":         "x",
	"  A = x  ":          "x",
	"A=\tx\t":            "\tx\t",
	"A=$B ${B} $$":       "$B ${B} $$",
	"A=x # note":         "x",
	"A=x # it's a note":  "x",
	"A= # note":          "",
	`A="ab$CD#ef"`:       "ab$CD#ef",
	`A='a #b' # "note"`:  "a #b",
	`A=" x "`:            " x ",
	`A=""`:               "",
	`A="a\nb\rc\\e\$f"`:  "a\nb\rc\\e$f",
	`A='a\nb'`:           "a\nb",
	`A="say \"x\""`:      `say "x"`,
	`A='{"a": "#1"}'`:    `{"a": "#1"}`,
	`A=C:\new`:           `C:\new`,
	`A="open`:            `"open`,
	`A="a" and b`:        `"a" and b`,
	`A={"a": [1, null]}`: `{"a": [1, null]}`,
}

func TestValues(t *testing.T) {
	for line, value := range valuesOfA {
		if got, err := Parse(line); err != nil || !slices.Equal(got, []Entry{{"A", value, 1}}) {
			t.Errorf("%s: got %+v, %v, want %q", line, got, err, value)
		}
	}
}

func TestNamesThatStartWithExport(t *testing.T) {
	got, err := Parse("exporter=1\nexport=2\nexport export=3\n")
	if want := []Entry{{"exporter", "1", 1}, {"export", "2", 2}, {"export", "3", 3}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// faults each lie on line 2.
var faults = map[string]string{
	"\nA=hunter2#x":              "holds a #",
	"\nA=#hunter2":               "holds a #",
	"\nA=\"hunter2\"#x":          "holds a #",
	"\nA=\"hunter2 #x":           "holds a #",
	"\nA='hunter2\\d+'":          "backslash",
	"\nA='hunter2\\$'":           "backslash",
	"\nA=\"D:\\tools\\hunter2\"": "backslash",
	"\nhunter2":                  "not KEY=VALUE",
	"\n---":                      "not KEY=VALUE",
	"\n=hunter2":                 "not KEY=VALUE",
	"\nA B=hunter2":              "not KEY=VALUE",
	"A=\"x\nhunter2\"":           "not KEY=VALUE",
	"db:\n  password: hunter2":   "nested YAML",
	"A: |\n  B=hunter2":          "nested YAML",
	"\nA=hunter2\xe9":            "not UTF-8",
	"\nA=x\rB=hunter2":           "LF or CRLF",
	"\n# note\rB=hunter2":        "LF or CRLF",
}

func TestFaults(t *testing.T) {
	for text, words := range faults {
		got, err := Parse(text)
		if got != nil || err == nil || fault.From(err).At.Line != 2 || !strings.Contains(fault.From(err).Fault, words) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %+v, %v, want %q on line 2, and no value", text, got, err, words)
		}
	}
}

func TestLooks(t *testing.T) {
	for text, want := range map[string]bool{"# a: b\n\nexport A=x: y": true, "a: x=y": false, "---\nA=x": false, `{"a=": 1}`: false, "": false} {
		if Looks(text) != want {
			t.Errorf("Looks(%q) is %v", text, !want)
		}
	}
}

func quote(value, mark string) string {
	return mark + strings.NewReplacer(`\`, `\\`, mark, `\`+mark, "\n", `\n`, "\r", `\r`).Replace(value) + mark
}

func TestWrittenFilesAreReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 2000 {
		var lines []string
		var want []Entry
		for i := range 1 + random.IntN(5) {
			var value string
			for range random.IntN(8) {
				value += pick("a", "n", "é", " ", "\t", "#", "=", ":", "$B", `"`, "'", `\`, "\n", "\r", "export ")
			}
			written := quote(value, pick(`"`, "'"))
			if !strings.ContainsAny(value, "#\"'\n\r") && value == strings.Trim(value, " ") {
				written = pick(written, value)
			}
			name := fmt.Sprint(pick("A", "export", "db.host-"), i)
			lines = append(lines, pick("", " \t", "# A=x", `  # "`),
				pick("", "export ")+name+pick("=", " = ", ": ")+written+pick("", " ", " # note", ` # it's "x"`))
			want = append(want, Entry{name, value, len(lines)})
		}
		text := strings.Join(lines, "\n") + pick("", "\n")
		if got, err := Parse(text); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q:\ngot  %#v, %v\nwant %#v", text, got, err, want)
		}
	}
}

// Whatever is accepted has an entry for each line that holds something, and
// reads the same once quoted.
func FuzzParse(f *testing.F) {
	for _, seeds := range []map[string]string{valuesOfA, faults} {
		for text := range seeds {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := Parse(text)
		if err != nil {
			return
		}
		rows := strings.Split(text, "\n")
		for _, entry := range entries {
			rows[entry.Line-1] = ""
			again, err := Parse(entry.Name + "=" + quote(entry.Value, `"`))
			if err != nil || !slices.Equal(again, []Entry{{entry.Name, entry.Value, 1}}) {
				t.Fatalf("%#v is read back as %#v, %v", entry, again, err)
			}
		}
		if lost := slices.DeleteFunc(rows, isBlank); len(lost) > 0 {
			t.Fatalf("no entry for %q", lost)
		}
	})
}
