package argocd

import (
	"encoding/json"
	"testing"
)

func TestAReleaseIsTextInJSON(t *testing.T) {
	for text, want := range map[string]string{`"3.2"`: `"3.2"`, `"v2.14.21"`: `"2.14"`, `null`: `"3.6"`, `"3.99"`: "", `"latest"`: ""} {
		var release Release
		var got []byte
		err := json.Unmarshal([]byte(text), &release)
		if err == nil {
			got, err = json.Marshal(release)
		}
		if string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}
