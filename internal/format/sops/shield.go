package sops

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Shield keeps decrypted values from an engine that evaluates the strings of
// objects. It swaps each for an inert token, and back.
type Shield struct{ cover, uncover *strings.Replacer }

// Shield covers the values so far in which looksLikeCode finds something that the engine would evaluate.
func (o *Opener) Shield(looksLikeCode func(text string) bool) Shield {
	found := map[string]bool{}
	for _, secret := range o.secrets {
		text, _ := secret.(string)
		// A template may have indented the value, or put it in quotes.
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); looksLikeCode(line) {
				inJSON, _ := json.Marshal(line) // strings always encode
				quoted := strconv.Quote(line)
				found[line], found[string(inJSON[1:len(inJSON)-1])], found[quoted[1:len(quoted)-1]] = true, true, true
			}
		}
	}
	if len(found) == 0 {
		return Shield{}
	}
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	marker := "\ue000" + rand.Text() // its start is part of no name and no delimiter
	var cover, uncover []string
	for i, text := range slices.SortedFunc(maps.Keys(found), longestFirst) {
		token := marker + strconv.Itoa(i) + "\ue000"
		cover, uncover = append(cover, text, token), append(uncover, token, text)
	}
	return Shield{strings.NewReplacer(cover...), strings.NewReplacer(uncover...)}
}

// Cover changes the strings in a map or a list, in place.
func (s Shield) Cover(value any) { replaceIn(value, s.cover) }

// Uncover undoes Cover, in what the engine has made of the value.
func (s Shield) Uncover(value any) { replaceIn(value, s.uncover) }

func replaceIn(value any, replacer *strings.Replacer) {
	if replacer != nil {
		yamlval.ReplaceStrings(value, replacer.Replace)
	}
}
