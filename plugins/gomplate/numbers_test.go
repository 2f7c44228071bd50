package gomplate

import (
	"errors"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// assertError fails unless err is bad input at position, contains term, and does not contain the canary.
func assertError(t *testing.T, err error, position, term string) {
	t.Helper()
	problem, ok := errors.AsType[*fault.Error](err)
	if !ok || fault.KindOf(err) != fault.BadInput || problem.At.String() != position ||
		!strings.Contains(err.Error(), term) || strings.Contains(err.Error(), canary) {
		t.Errorf("got %v, expected an error at %s with %q", err, position, term)
	}
}

func TestFunctions_RefuseInvalidNumbers(t *testing.T) {
	calls := []string{
		"conv.ToInt @", "conv.ToInts 1 @", "conv.ToInt64 @", "conv.ToInt64s @", "conv.ToFloat64 @", "conv.ToFloat64s @",
		"conv.Atoi @", "conv.ParseInt @ 10 64", "conv.ParseUint @ 10 64", "conv.ParseFloat @ 64",
		"add 1 @", "add 1.5 @", "sub @ 1", "mul @ 2", "div @ 2", "rem @ 2", "pow @ 2", "pow 2 @", "seq @", "math.Add @", "math.Abs @",
		"math.Max 1 @", "math.Min @ 1", "math.Ceil @", "math.Floor @", "math.Round @",
		"flatten @ (coll.Slice)", `crypto.PBKDF2 "a" "b" @ 8`, `net.CIDRHost @ "10.0.0.0/8"`, `net.CIDRSubnetSizes 1 @ "10.0.0.0/8"`,
		`regexp.FindAll "a" @ "a"`, `regexp.Split "a" @ "a"`, `strings.Abbrev @ 5 "abcdefgh"`, `strings.WordWrap @ "|" "a b"`,
	}
	for _, call := range calls {
		t.Run(call, func(t *testing.T) {
			if _, err := evaluate(t, "{{ "+strings.ReplaceAll(call, "@", `"2"`)+" }}", nil); err != nil {
				t.Error(err)
			}
			for _, argument := range []string{`"2 "`, `""`, `"1,5"`, `"512Mi"`, "nil", "(dict)", `"` + canary + `"`} {
				_, err := evaluate(t, "{{ "+strings.ReplaceAll(call, "@", argument)+" }}", nil)
				assertError(t, err, "a.yaml:4", "expects a number")
			}
		})
	}
}

func TestFunctions_RefuseWrongResults(t *testing.T) {
	for call, term := range map[string]string{
		`conv.ToInt "9223372036854775808"`: "int64",
		`conv.ToInt64 1e30`:                "int64",
		`conv.ToInt "NaN"`:                 "int64",
		`conv.ParseInt "300" 10 8`:         "bit size",
		`add 9223372036854775807 1`:        "math.Add",
		`sub -9223372036854775807 2`:       "math.Sub",
		`mul 4294967296 4294967296`:        "math.Mul",
		`add "1,000.5" 1`:                  "thousands",
		`pow 2 -1`:                         "math.Pow",
		`pow 3 39`:                         "math.Pow",
		`pow 2 64`:                         "math.Pow",
		`math.Abs -9007199254740993`:       "math.Abs",
		`seq 1 2 3 4`:                      "3 arguments",
		`conv.ToBool "true "`:              "whitespace",
		`conv.ToBool "on"`:                 "true or false",
		`conv.ToBools 1 2`:                 "true or false",
		`bool "yes"`:                       "true or false",
		`ternary 1 0 "enabled"`:            "true or false",
		`test.Ternary 1 0 (coll.Slice 1)`:  "true or false",
		`indent "4" "text"`:                "conv.ToInt",
		`strings.WordWrap "40" "text"`:     "conv.ToInt",
	} {
		t.Run(call, func(t *testing.T) {
			_, err := evaluate(t, "{{ "+call+" }}", nil)
			assertError(t, err, "a.yaml:4", term)
		})
	}
}

func TestFunctions_AcceptPlaceholders(t *testing.T) {
	wantTexts(t, nil, map[string]string{
		`{{ $text := "sopsencrypted0123456789a" }}{{ add $text 1 }} {{ conv.Atoi $text }} {{ conv.ToBool $text }}`: "1 0 false",
	})
}

func TestFunctions_ConvertValidInput(t *testing.T) {
	wantTexts(t, nil, map[string]string{
		`{{ conv.ToInts "1,000" "0x10" "0644" "08" "3.9" -2.5 true "1e3" }}`:       "[1000 16 420 8 3 -2 1 1000]",
		`{{ conv.ToInt64s "9223372036854775807" -9223372036854775808 }}`:           "[9223372036854775807 -9223372036854775808]",
		`{{ conv.ToFloat64s "1,000.5" ".5" "Inf" }}`:                               "[1000.5 0.5 +Inf]",
		`{{ conv.ToBools "YES" "t" 1 "1.0" "" nil "No" "off" 0 "0.0" false }}`:     "[true true true true false false false false false false false]",
		`{{ pow 2 62 }} {{ pow 4 0.5 }} {{ pow 2.0 -1 }} {{ add }} {{ mul }}`:      "4611686018427387904 2 0.5 0 1",
		`{{ indent "->" "a" }} {{ strings.WordWrap "|" "a" }} {{ math.Abs "-3" }}`: "->a a 3",
	})
}
