package diff

import (
	"slices"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// matchSteps bounds the search for the fewest edits, to about a second. A
// deadline would give another answer on each machine.
const matchSteps = 200_000_000

// noMatch stands for the place of a text that the other side lacks.
const noMatch = -1

// match returns, for each text of a, its place in b or noMatch. The places
// rise. Unless exact, only a common start and end are matched.
func match(a, b []string) (places []int, exact bool) {
	places = slices.Repeat([]int{noMatch}, len(a))
	start, endA, endB := 0, len(a), len(b)
	for ; start < min(endA, endB) && a[start] == b[start]; start++ {
		places[start] = start
	}
	for ; start < min(endA, endB) && a[endA-1] == b[endB-1]; endA, endB = endA-1, endB-1 {
		places[endA-1] = endB - 1
	}
	// A text that only one side has is an edit for sure, and is left out of the search.
	symbols, ok := sharedSymbols(a[start:endA], b[start:endB])
	runesA, fromA := spell(a[start:endA], symbols)
	runesB, fromB := spell(b[start:endB], symbols)
	if !ok || !isWithinReach(runesA, runesB) {
		return places, false
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0
	for _, run := range differ.DiffMainRunes(runesA, runesB, false) {
		length := utf8.RuneCountInString(run.Text)
		if run.Type == diffmatchpatch.DiffEqual {
			for i := range length {
				places[start+fromA[i]] = start + fromB[i]
			}
		}
		if run.Type != diffmatchpatch.DiffInsert {
			fromA = fromA[length:]
		}
		if run.Type != diffmatchpatch.DiffDelete {
			fromB = fromB[length:]
		}
	}
	return places, true
}

// sharedSymbols gives a character to each text that both have, since the
// library compares characters. It fails if there are too few.
func sharedSymbols(a, b []string) (symbols map[string]rune, ok bool) {
	inA := map[string]bool{}
	for _, text := range a {
		inA[text] = true
	}
	symbols = map[string]rune{}
	next := rune(0x10000) // past the characters that UTF-8 cannot hold
	for _, text := range b {
		if inA[text] && symbols[text] == 0 {
			symbols[text] = next
			next++
		}
	}
	return symbols, next <= utf8.MaxRune
}

// spell returns the symbols of the texts that have one, and where those texts are.
func spell(texts []string, symbols map[string]rune) (runes []rune, from []int) {
	for i, text := range texts {
		if symbol := symbols[text]; symbol != 0 {
			runes, from = append(runes, symbol), append(from, i)
		}
	}
	return runes, from
}

// isWithinReach reports whether Myers' search for the fewest edits ends within
// matchSteps. It only counts, which the library cannot be told to do.
func isWithinReach(a, b []rune) bool {
	// furthest holds how far into a each diagonal has come.
	furthest, middle := make([]int32, 2*(len(a)+len(b))+3), len(a)+len(b)+1
	for edits, steps := 0, 0; steps < matchSteps; edits++ {
		for k := -edits; k <= edits; k += 2 {
			x := int(furthest[middle+k+1])
			if k == edits && k > 0 || k > -edits && int(furthest[middle+k-1]) >= x {
				x = int(furthest[middle+k-1]) + 1
			}
			for steps++; x < len(a) && x-k < len(b) && a[x] == b[x-k]; x++ {
				steps++
			}
			if x >= len(a) && x-k >= len(b) {
				return true
			}
			furthest[middle+k] = int32(x)
		}
	}
	return false
}
