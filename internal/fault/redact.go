package fault

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Hidden stands in a message for a value.
const Hidden = "[hidden]"

const (
	// shortestHidden keeps words such as "on" and "app" readable in messages.
	shortestHidden = 4
	// A shorter secret is spared inside a word, so that "prod" leaves "produced" alone.
	alwaysHidden = 8
)

// Redactor removes the values of one render from its messages. It is a net
// under careful wording, not a licence to quote data. The zero value is ready.
type Redactor struct {
	// values wait here until a message needs their spellings.
	values    []any
	spellings map[string]bool
	spared    []string
}

// Hide marks every string and number in a value, at any depth. It is cheap:
// nothing is looked at until there is a message.
func (r *Redactor) Hide(value any) { r.values = append(r.values, value) }

// Spare marks text that is no secret, such as the name of a file in the
// repository. The value "prod" then leaves prod.yaml whole.
func (r *Redactor) Spare(text string) { r.spared = append(r.spared, text) }

// Error returns a copy of err, of the same kind, that holds no hidden value.
func (r *Redactor) Error(err error) error {
	if err == nil {
		return nil
	}
	redacted := From(err)
	redacted.Fault = r.Text(redacted.Fault)
	if strings.Contains(redacted.At.File, "://") {
		redacted.At.File = r.Text(redacted.At.File)
	}
	// A fix is our own sentence, which a value such as "operator" must not garble.
	redacted.Fix = r.remove(redacted.Fix, func(secret string) bool {
		const longestWord = 12
		return len(secret) > longestWord || strings.ContainsFunc(secret, isNoLetter)
	})
	return redacted
}

// Text returns message without the hidden values, in any of their usual spellings.
func (r *Redactor) Text(message string) string {
	return r.remove(message, func(string) bool { return true })
}

func (r *Redactor) remove(message string, isWanted func(secret string) bool) string {
	r.spellNewValues()
	spared := make([]bool, len(message))
	for _, text := range append(r.spared, Hidden) {
		for start := range occurrences(message, text) {
			fill(spared[start : start+len(text)])
		}
	}
	hidden := make([]bool, len(message))
	for secret := range r.spellings {
		for start := range occurrences(message, secret) {
			end := start + len(secret)
			if isWanted(secret) && slices.Contains(spared[start:end], false) && !isPartOfName(message, start, end) {
				fill(hidden[start:end])
			}
		}
	}
	var out strings.Builder
	for i := range len(message) {
		if !hidden[i] {
			out.WriteByte(message[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(Hidden)
		}
	}
	return out.String()
}

// isPartOfName reports whether a short secret is only a piece of a longer word,
// or a plain word in a path: prod in values/prod.yaml, image in .Values.image.
func isPartOfName(message string, start, end int) bool {
	if end-start >= alwaysHidden {
		return false
	}
	secret := message[start:end]
	first, _ := utf8.DecodeRuneInString(secret)
	last, _ := utf8.DecodeLastRuneInString(secret)
	before, _ := utf8.DecodeLastRuneInString(message[:start])
	after, _ := utf8.DecodeRuneInString(message[end:])
	if unicode.IsLetter(before) && unicode.IsLetter(first) || unicode.IsLetter(last) && unicode.IsLetter(after) {
		return true
	}
	isPlainWord := !strings.ContainsFunc(secret, func(r rune) bool { return !unicode.IsLower(r) })
	return isPlainWord && (before == '/' || before == '.' || after == '/')
}

func (r *Redactor) spellNewValues() {
	if r.spellings == nil {
		r.spellings = map[string]bool{}
	}
	for _, value := range r.values {
		r.spellValue(reflect.ValueOf(value))
	}
	r.values = nil
}

// spellValue uses reflection because each parser has its own maps, lists and numbers.
func (r *Redactor) spellValue(value reflect.Value) {
	switch kind := value.Kind(); {
	case kind == reflect.Interface:
		r.spellValue(value.Elem())
	case kind == reflect.Map:
		for _, entry := range value.Seq2() {
			r.spellValue(entry)
		}
	case kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Uint8:
		r.spellText(string(value.Bytes()))
	case kind == reflect.Slice:
		for _, item := range value.Seq2() {
			r.spellValue(item)
		}
	case kind == reflect.String:
		r.spellText(value.String())
	case value.CanInt():
		r.spellText(strconv.FormatInt(value.Int(), 10))
		r.spellText(fmt.Sprint(float64(value.Int()))) // as Helm prints it
	case value.CanUint():
		r.spellText(strconv.FormatUint(value.Uint(), 10))
	case value.CanFloat():
		r.spellText(fmt.Sprint(value.Float()))
		r.spellText(strconv.FormatFloat(value.Float(), 'f', -1, 64))
	}
}

func (r *Redactor) spellText(text string) {
	if len(text) < shortestHidden || text == "true" || text == "false" {
		return
	}
	// A path that starts with ../ is not a secret, and a refusal must be able to show it.
	if strings.HasPrefix(text, "../") && !strings.Contains(text, "\n") {
		return
	}
	forms := []string{base64.StdEncoding.EncodeToString([]byte(text)), base64.StdEncoding.EncodeToString([]byte(text + "\n"))}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		quoted := strconv.Quote(line)
		inJSON, _ := json.Marshal(line) // strings always encode
		forms = append(forms, line, quoted[1:len(quoted)-1], string(inJSON[1:len(inJSON)-1]),
			url.QueryEscape(line), url.PathEscape(line), (&url.URL{Path: line}).EscapedPath())
	}
	for _, form := range forms {
		if len(form) >= shortestHidden {
			r.spellings[form] = true
		}
	}
}

// occurrences yields the offset of each copy of part in text.
func occurrences(text, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; part != ""; {
			at := strings.Index(text[from:], part)
			if at < 0 || !yield(from+at) {
				return
			}
			from += at + len(part)
		}
	}
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) }

func fill(marks []bool) {
	for i := range marks {
		marks[i] = true
	}
}
