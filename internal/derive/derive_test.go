package derive

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
)

var testKey = Key("0123456789abcdef0123456789abcdef")

// The vectors come from a second implementation, written from the package comment.
// A failure here means that live passwords would change: never update them.
func TestVectors(t *testing.T) {
	data, err := os.ReadFile("testdata/vectors.json")
	if err != nil {
		t.Fatal(err)
	}
	var vectors []struct {
		About, KeyFile, Project, ID, Name, Expression, Value string
		KeyRefused                                           bool
	}
	if err := json.Unmarshal(data, &vectors); err != nil || len(vectors) == 0 {
		t.Fatalf("%d vectors: %v", len(vectors), err)
	}
	for _, v := range vectors {
		key, err := ParseKey([]byte(v.KeyFile))
		if (err != nil) != v.KeyRefused {
			t.Errorf("%s: the key gave the error %v", v.About, err)
		}
		if err != nil {
			continue
		}
		if got, err := key.Derive(v.Project, v.ID, v.Name, v.Expression); got != v.Value || err != nil {
			t.Errorf("%s: got %q, %v, want %q", v.About, got, err, v.Value)
		}
	}
}

var badExpressions = map[string]string{
	"":                                "generates nothing",
	"password":                        "generates nothing",
	"[a-z]+":                          "generates nothing",
	`\w{4}`:                           "generates nothing",
	`[a\]{4}`:                         "generates nothing",
	"[a-z]{0}":                        "from 1 to 255",
	"[a-z]{256}":                      "from 1 to 255",
	"[a-z]{2,4}":                      "from 1 to 255",
	"[a-z]{4":                         "from 1 to 255",
	"[]{4}":                           "empty",
	"[^a-z]{4}":                       "starts with ^",
	"[A-z]{4}":                        "A-z is not a range",
	"[!-/]{4}":                        "!-/ is not a range",
	`[\s]{4}`:                         `\s is none of`,
	"[é]{4}":                          "not printable ASCII",
	strings.Repeat("[a-z]{255}", 100): "limit of 4096",
}

func TestBadExpressions(t *testing.T) {
	for expression, words := range badExpressions {
		if err := Check(expression); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%.20s: got %v, want %q", expression, err, words)
		}
	}
}

// classParts pairs what a class may hold with the same in Go's syntax.
var classParts = [][2]string{
	{"a-z", "a-z"}, {"A-F", "A-F"}, {"0-1", "01"}, {"q-q", "q"}, {"y-B", "yzAB"}, {"_", "_"}, {"!@", "!@"}, {`\]`, `\]`}, {`\\`, `\\`},
	{`\w`, `\w`}, {`\d`, `\d`}, {`\a`, "[:alnum:]"}, {`\A`, "[:punct:]"},
}

func TestValuesMatchTheirExpression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	literals := []string{"", "", "user", "-", "${X}", "é", "[x]_", "{3}"}
	for i := range 500 {
		var expression, pattern string
		for range 1 + random.IntN(3) {
			var ours, gos string
			for range 1 + random.IntN(3) {
				part := classParts[random.IntN(len(classParts))]
				ours, gos = ours+part[0], gos+part[1]
			}
			count, after := 1+random.IntN(maxCount), literals[random.IntN(len(literals))]
			expression += fmt.Sprintf("[%s]{%d}%s", ours, count, after)
			pattern += fmt.Sprintf("[%s]{%d}%s", gos, count, regexp.QuoteMeta(after))
		}
		value, err := testKey.Derive("web", fmt.Sprint("app-", i), "X", expression)
		if err != nil || !regexp.MustCompile("^"+pattern+"$").MatchString(value) {
			t.Fatalf("%s gave %q, %v", expression, value, err)
		}
	}
}

func TestCharactersAreEquallyLikely(t *testing.T) {
	const values, length = 500, 200
	for class, size := range map[string]int{"0-1": 2, `\d`: 10, "a-z": 26, "a-za-m": 26, `\a`: 62, `\w`: 63, `\a\A`: 94} {
		counts := map[rune]float64{}
		for i := range values {
			value, err := testKey.Derive("web", fmt.Sprint("app-", i), "X", fmt.Sprintf("[%s]{%d}", class, length))
			if err != nil {
				t.Fatal(err)
			}
			for _, c := range value {
				counts[c]++
			}
		}
		expected, chiSquared := values*length/float64(size), 0.0
		for _, count := range counts {
			chiSquared += (count - expected) * (count - expected) / expected
		}
		freedom := float64(size - 1)
		if limit := freedom + 6*math.Sqrt(2*freedom); len(counts) != size || chiSquared > limit {
			t.Errorf("[%s] gave %d of %d characters, with a chi-squared of %.0f (limit %.0f)", class, len(counts), size, chiSquared, limit)
		}
	}
}

func TestOtherInputsGiveUnrelatedValues(t *testing.T) {
	seen := map[string]string{}
	words := []string{"", "a", "b", "aa", "ab", "a\x00", "\x00\x00\x00\x01a"}
	for k, key := range []Key{testKey, append(Key("x"), testKey...)} {
		for i := range len(words) * len(words) * len(words) {
			project, id, name := words[i%len(words)], words[i/len(words)%len(words)], words[i/len(words)/len(words)]
			for _, expression := range []string{`[\a]{12}`, `[\a]{13}`} {
				value, err := key.Derive(project, id, name, expression)
				if err != nil {
					t.Fatal(err)
				}
				inputs := fmt.Sprintf("key %d, %q", k, []string{project, id, name, expression})
				if other, taken := seen[value[:8]]; taken {
					t.Fatalf("%s starts as %s does", inputs, other)
				}
				seen[value[:8]] = inputs
			}
		}
	}
}

func TestLongestExpressionFitsTheStream(t *testing.T) {
	// 86 characters is the size of alphabet that drops the most bytes.
	expression := strings.Repeat("[\\a!\"#$%&'()*+,./:;<=>?@_`~]{128}", maxTotal/128)
	if pieces, err := parse(expression); err != nil || len(pieces[0].alphabet) != 86 {
		t.Fatalf("the class is not of 86 characters: %v", err)
	}
	for i := range 50 {
		if value, err := testKey.Derive("web", fmt.Sprint(i), "X", expression); len(value) != maxTotal || err != nil {
			t.Fatalf("got %d characters, %v", len(value), err)
		}
	}
}

func FuzzExpression(f *testing.F) {
	for expression := range badExpressions {
		f.Add(expression)
	}
	f.Add(`user[A-Z\d]{3}-[a-f_\]\\-]{12}[x]`)
	f.Fuzz(func(t *testing.T, expression string) {
		value, err := testKey.Derive("web", "shop", "X", expression)
		pieces, parseErr := parse(expression)
		if (err == nil) != (parseErr == nil) {
			t.Fatalf("parsing gave %v, but deriving %v", parseErr, err)
		}
		for _, piece := range pieces {
			rest, ok := strings.CutPrefix(value, piece.literal)
			if !ok || len(rest) < piece.count || strings.Trim(rest[:piece.count], string(piece.alphabet)) != "" {
				t.Fatalf("%q does not start with %+v", value, piece)
			}
			value = rest[piece.count:]
		}
		if value != "" {
			t.Fatalf("%q is left over", value)
		}
	})
}
