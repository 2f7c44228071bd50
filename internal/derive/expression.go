package derive

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// alphanumerics is in the order that OpenShift's ranges follow.
	alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	punctuation   = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

	maxCount = 255
	// maxTotal keeps a value well inside the 8,160 bytes that HKDF can give.
	maxTotal = 4096
)

// piece is literal text, then count characters drawn from alphabet.
type piece struct {
	literal  string
	alphabet []byte
	count    int
}

// Check reports what is wrong with an expression, if anything.
func Check(expression string) error {
	_, err := parse(expression)
	return err
}

func parse(expression string) ([]piece, error) {
	var pieces []piece
	literalStart, classStart, total := 0, -1, 0
	for i := 0; i < len(expression); i++ {
		switch c := expression[i]; {
		case c == '\\' && classStart >= 0:
			i++
		case c == '[':
			classStart = i
		case c == ']' && classStart >= 0 && strings.HasPrefix(expression[i+1:], "{"):
			digits, _, closed := strings.Cut(expression[i+2:], "}")
			count, err := strconv.ParseUint(digits, 10, 8)
			if !closed || err != nil || count == 0 {
				return nil, fmt.Errorf("the length in {} must be one number from 1 to %d", maxCount)
			}
			alphabet, err := parseClass(expression[classStart+1 : i])
			if err != nil {
				return nil, err
			}
			if total += int(count); total > maxTotal {
				return nil, fmt.Errorf("it generates more than the limit of %d characters", maxTotal)
			}
			pieces = append(pieces, piece{expression[literalStart:classStart], alphabet, int(count)})
			i += len(digits) + 2
			literalStart, classStart = i+1, -1
		case c == ']':
			classStart = -1
		}
	}
	if total == 0 {
		return nil, errors.New("it generates nothing, since it holds no [class]{length}")
	}
	return append(pieces, piece{literal: expression[literalStart:]}), nil
}

// parseClass returns each character of a class once, in byte order.
func parseClass(class string) ([]byte, error) {
	if class == "" || class[0] == '^' {
		return nil, errors.New("a class is empty or starts with ^")
	}
	if strings.ContainsFunc(class, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("a class holds a character that is not printable ASCII")
	}
	var alphabet []byte
	for i := 0; i < len(class); i++ {
		switch {
		case class[i] == '\\':
			i++
			members, err := escaped(class[i])
			if err != nil {
				return nil, err
			}
			alphabet = append(alphabet, members...)
		case i+2 < len(class) && class[i+1] == '-':
			from, to := strings.IndexByte(alphanumerics, class[i]), strings.IndexByte(alphanumerics, class[i+2])
			if from < 0 || to < from {
				return nil, fmt.Errorf("%s is not a range in the order a-z, A-Z, 0-9 (a literal - goes last)", class[i:i+3])
			}
			alphabet = append(alphabet, alphanumerics[from:to+1]...)
			i += 2
		default:
			alphabet = append(alphabet, class[i])
		}
	}
	slices.Sort(alphabet)
	return slices.Compact(alphabet), nil
}

func escaped(c byte) (string, error) {
	switch c {
	case 'w':
		return alphanumerics + "_", nil
	case 'd':
		return "0123456789", nil
	case 'a':
		return alphanumerics, nil
	case 'A':
		return punctuation, nil
	}
	if strings.IndexByte(punctuation, c) < 0 {
		return "", fmt.Errorf(`\%c is none of \w, \d, \a and \A`, c)
	}
	return string(c), nil
}
