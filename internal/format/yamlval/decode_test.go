package yamlval

import (
	"reflect"
	"testing"
)

func TestDecodeSimilar(t *testing.T) {
	const shared = "# comment\nshared: {list: [1, a]}\n"
	known, err := Decode(shared+"---\nchanged: 1\n", DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	text := "changed: 2\nadded: true\n---\n" + shared
	expected, _ := Decode(text, DefaultLimits)
	actual, err := DecodeSimilar(text, known, DefaultLimits)
	if err != nil || !reflect.DeepEqual(actual, expected) {
		t.Fatalf("got %v and %v, expected %v", actual, err, expected)
	}
	clear(Get[map[string]any](actual[1].Value, "shared"))
	if len(Get[map[string]any](known[0].Value, "shared")) == 0 {
		t.Error("the result shares a map with a known document")
	}
}
