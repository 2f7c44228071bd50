package diff

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A file in a ConfigMap, Helm values or a patch can hold a Secret. Such text is
// often a template, which no parser takes, so it is read by its indentation.

const quotedPattern = `"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'`

var embedded = sync.OnceValue(func() (patterns struct{ kindLine, dataLine, flowKind, flowData, flowEntry *regexp.Regexp }) {
	patterns.kindLine = regexp.MustCompile(`^kind: +["']?Secret["']? *(?:#|$)`)
	patterns.dataLine = regexp.MustCompile(`^(data|stringData):`)
	patterns.flowKind = regexp.MustCompile(`(?:[{,]\s*kind|["']kind["'])\s*:\s*["']?Secret\b`)
	patterns.flowData = regexp.MustCompile(`\b(data|stringData)["']?\s*:\s*(\{(?:` + quotedPattern + `|\{\{.*?\}\}|[^}])*\})`)
	patterns.flowEntry = regexp.MustCompile(`(` + quotedPattern + `|[^\s{,:]+)\s*:\s*(` + quotedPattern + `|(?:\{\{.*?\}\}|[^,}])*)`)
	return patterns
})

// embeddedValue is where a text holds a Secret's value, or all those of a field.
type embeddedValue struct {
	field, key string
	start, end int
}

// replaceEmbedded replaces the values of the Secrets that a text holds as YAML or JSON.
func replaceEmbedded(text string, replace func(secretValue) any) string {
	if !strings.Contains(text, kindSecret) {
		return text
	}
	var values []embeddedValue
	for _, data := range append(blockData(text), flowData(text)...) {
		values = append(values, entriesIn(text, data)...)
	}
	slices.SortStableFunc(values, func(a, b embeddedValue) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	done := 0
	for _, v := range values {
		if v.start >= done && v.start < v.end {
			out.WriteString(text[done:v.start])
			fmt.Fprint(&out, replace(secretValue{field: v.field, key: v.key, value: text[v.start:v.end]}))
			done = v.end
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// blockMap is a map in block style, of which the lines so far have been read.
type blockMap struct {
	indent   int
	isSecret bool
	// data holds its data and stringData. The last may go on.
	data   []embeddedValue
	inData bool
}

// blockData finds the data of Secrets in block style.
func blockData(text string) (found []embeddedValue) {
	var open []*blockMap
	closeFrom := func(indent, offset int) {
		for len(open) > 0 {
			last := open[len(open)-1]
			if last.inData && last.indent >= indent {
				last.data[len(last.data)-1].end, last.inData = offset, false
			}
			if last.indent <= indent {
				return
			}
			if open = open[:len(open)-1]; last.isSecret {
				found = append(found, last.data...)
			}
		}
	}
	offset := 0
	for line := range strings.Lines(text) {
		start := offset
		offset += len(line)
		indent, content := splitIndent(line)
		margin := len(line) - len(strings.TrimLeft(line, " "))
		if content == "" || content[0] == '#' || strings.HasPrefix(content, "{{") {
			continue
		}
		if strings.HasPrefix(content, "---") {
			closeFrom(margin-1, start)
			continue
		}
		if closeFrom(margin, start); len(open) == 0 || open[len(open)-1].indent < indent {
			open = append(open, &blockMap{indent: indent})
		}
		last := open[len(open)-1]
		last.isSecret = last.isSecret || embedded().kindLine.MatchString(content)
		if key := embedded().dataLine.FindStringSubmatch(content); key != nil {
			last.data, last.inData = append(last.data, embeddedValue{field: key[1], start: start + indent + len(key[0])}), true
		}
	}
	closeFrom(-1, len(text))
	return found
}

// flowData finds all data in flow style or JSON, if the text has a Secret in that style.
func flowData(text string) (found []embeddedValue) {
	if !embedded().flowKind.MatchString(text) {
		return nil
	}
	for _, at := range embedded().flowData.FindAllStringSubmatchIndex(text, -1) {
		found = append(found, embeddedValue{field: text[at[2]:at[3]], start: at[4], end: at[5]})
	}
	return found
}

// entriesIn cuts a field into its values, so that the keys stay readable.
func entriesIn(text string, data embeddedValue) (values []embeddedValue) {
	body := text[data.start:data.end]
	if trimmed := strings.TrimSpace(body); strings.HasPrefix(trimmed, "{") && !strings.HasPrefix(trimmed, "{{") {
		for _, at := range embedded().flowEntry.FindAllStringSubmatchIndex(body, -1) {
			values = append(values, embeddedValue{data.field, body[at[2]:at[3]], data.start + at[4], data.start + at[5]})
		}
	} else {
		values = blockEntries(body, data)
	}
	for i, v := range values {
		value := text[v.start:v.end]
		values[i].start += len(value) - len(strings.TrimLeft(value, " \t\r\n"))
		values[i].end -= len(value) - len(strings.TrimRight(value, " \t\r\n"))
	}
	return values
}

// blockEntries takes what comes before the first key for a value too.
func blockEntries(body string, data embeddedValue) []embeddedValue {
	values := []embeddedValue{data}
	offset, keyIndent := data.start, -1
	for line := range strings.Lines(body) {
		indent, content := splitIndent(line)
		key, _, hasKey := strings.Cut(content+" ", ": ")
		isEntry := hasKey && offset > data.start && content[0] != '#'
		if isEntry && (keyIndent < 0 || indent == keyIndent) {
			keyIndent, values[len(values)-1].end = indent, offset
			values = append(values, embeddedValue{data.field, key, offset + indent + len(key) + 1, data.end})
		}
		offset += len(line)
	}
	return values
}
