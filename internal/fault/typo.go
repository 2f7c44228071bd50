package fault

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Spelling is a name as lower-case words, so that DB_HOST, db.host and dbHost compare equal.
type Spelling struct {
	words []string
	// Key is the words without separators.
	Key string
}

// ParseSpelling splits name at punctuation and at camel-case boundaries.
func ParseSpelling(name string) Spelling {
	var spaced strings.Builder
	previous := ' '
	for _, char := range name {
		isAlphanumeric := unicode.IsLetter(char) || unicode.IsDigit(char)
		if !isAlphanumeric || unicode.IsUpper(char) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if isAlphanumeric {
			spaced.WriteRune(unicode.ToLower(char))
		}
		previous = char
	}
	words := strings.Fields(spaced.String())
	return Spelling{words: words, Key: strings.Join(words, "")}
}

// IsTypoOf reports whether s differs from intended only in letter case, in
// separators, or by a typing error in one word. It is stricter than [Nearest],
// because its result refuses a render: DB_HOST is no typo of DB_PORT.
func (s Spelling) IsTypoOf(intended Spelling) bool {
	if s.Key == intended.Key {
		return s.Key != ""
	}
	if len(s.words) != len(intended.words) {
		return false
	}
	for i, word := range s.words {
		if word != intended.words[i] {
			return slices.Equal(s.words[i+1:], intended.words[i+1:]) && isWordTypo(word, intended.words[i])
		}
	}
	return false
}

func isWordTypo(short, long string) bool {
	if len(short) > len(long) {
		short, long = long, short
	}
	const minLength, minLengthForFirstLetter, minLengthForTwoEdits, maxLength = 3, 5, 8, 100
	switch {
	case len(long) < minLength, len(long) > maxLength, len(long)-len(short) > 2:
		return false
	case strings.TrimRight(short, "0123456789") == strings.TrimRight(long, "0123456789"), short == "http" && long == "https":
		return false // HOST1 and HOST2; HTTP_PORT and HTTPS_PORT
	case isTransposition(short, long):
		return true
	}
	edits := levenshtein.ComputeDistance(short, long)
	if short[0] != long[0] {
		return edits == 1 && len(long) >= minLengthForFirstLetter // not CPU and GPU
	}
	return edits == 1 || edits == 2 && len(long) >= minLengthForTwoEdits && len(short) < len(long)
}

// isTransposition reports whether swapping two adjacent bytes of a gives b.
func isTransposition(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
