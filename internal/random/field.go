package random

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Object is one document of the templates' output.
type Object struct {
	Data map[string]any
	At   fault.Position
}

// DecodeYAML returns the documents in text, which is the output of the template in file.
func DecodeYAML(file, text string, limits yamlval.Limits) (objects []Object, err error) {
	documents, err := yamlval.DecodeFile(file, text, limits)
	for _, document := range documents {
		objects = append(objects, Object{Data: yamlval.Get[map[string]any](document.Value), At: fault.Position{File: file}})
	}
	return objects, err
}

// Field names a field of an object. A * stands for the random end of Name.
type Field struct {
	Kind, Namespace, Name string
	// Pointer is a JSON pointer.
	Pointer string
}

// leaf is a value that differs between two executions. It is a scalar, a map
// whose keys differ, or a list whose length does.
type leaf struct {
	Field
	objectIndex int
	at          fault.Position
	// path holds map keys and list indexes.
	path []any
	// namedPath is Pointer with each list index replaced by the item's name, or by *.
	namedPath string
	// secret is nil outside the entries of a Secret.
	secret     *secretEntry
	isBase64   bool
	isChecksum bool
	// labels has one entry for each segment of the value; see splitSegments.
	labels []string
}

type secretEntry struct {
	namespace, name, key string
	// isRandom says that the namespace, the name or the key differs between executions.
	isRandom bool
	// isInput marks a value of a templated input, whose path is key.
	isInput bool
}

// seedName is part of the stored format.
func (s *secretEntry) seedName() string {
	switch {
	case s.isInput:
		return "value " + s.key
	case s.namespace != "":
		return "Secret " + s.namespace + "/" + s.name + ", key " + s.key
	}
	return "Secret " + s.name + ", key " + s.key
}

// site is a segment of a leaf: what a call can reach.
type site struct {
	*leaf
	label string
}

// sortKey puts the entries of Secrets first, and those that a seed can name before the others.
func (s *site) sortKey() []string {
	switch {
	case s.secret == nil:
		return []string{"2", s.Kind, s.Namespace, s.Name, s.namedPath, s.label}
	case s.secret.isRandom:
		return []string{"1", s.secret.namespace, s.secret.name, s.secret.key, s.label}
	}
	return []string{"0", s.secret.namespace, s.secret.name, s.secret.key, s.label}
}

// id is the same for the site in another version of the templates. It is empty for nil.
func (s *site) id() string {
	if s == nil {
		return ""
	}
	return strings.Join(s.sortKey(), "\x00")
}

// leafFinder compares the output of two executions.
type leafFinder struct {
	defaultNamespace string
	isInput          bool
	leaves           []*leaf
}

func (f *leafFinder) compareObjects(before, after []Object) {
	for i, object := range before {
		if reflect.DeepEqual(object.Data, after[i].Data) {
			continue
		}
		namespace, name, _ := f.identify(object.Data, after[i].Data)
		field := Field{Kind: yamlval.Get[string](object.Data, "kind"), Namespace: namespace, Name: name}
		f.compare(leaf{Field: field, objectIndex: i, at: object.At}, object.Data, after[i].Data)
	}
}

// identify returns an object's namespace and name, each cut where it turns random.
func (f *leafFinder) identify(before, after map[string]any) (namespace, name string, isRandom bool) {
	readPrefix := func(key string) string {
		a, b := yamlval.Get[string](before, "metadata", key), yamlval.Get[string](after, "metadata", key)
		if a == b {
			return a
		}
		length := 0
		for length < min(len(a), len(b)) && a[length] == b[length] {
			length++
		}
		isRandom = true
		return a[:length] + "*"
	}
	if namespace = readPrefix("namespace"); namespace == f.defaultNamespace {
		namespace = ""
	}
	if name = readPrefix("name"); name == "" {
		name, isRandom = strings.TrimSuffix(readPrefix("generateName"), "*")+"*", true
	}
	return namespace, name, isRandom
}

func (f *leafFinder) compare(current leaf, before, after any) {
	switch before := before.(type) {
	case map[string]any:
		after, isMap := after.(map[string]any)
		if isMap && maps.EqualFunc(before, after, func(any, any) bool { return true }) {
			for _, key := range slices.Sorted(maps.Keys(before)) {
				f.compare(f.enterMap(current, key, before, after), before[key], after[key])
			}
			return
		}
	case []any:
		after, isList := after.([]any)
		if isList && len(before) == len(after) {
			for i := range before {
				name := yamlval.Get[string](before[i], "name")
				if name == "" || name != yamlval.Get[string](after[i], "name") {
					name = "*"
				}
				f.compare(current.child(i, strconv.Itoa(i), name), before[i], after[i])
			}
			return
		}
	default:
		if before == after {
			return
		}
	}
	f.addLeaf(current, before, after)
}

func (f *leafFinder) enterMap(parent leaf, key string, before, after map[string]any) leaf {
	child := parent.child(key, yamlval.EscapePointerKey(key), key)
	switch {
	case f.isInput:
	case parent.secret != nil && parent.secret.key == "":
		child.secret = new(*parent.secret)
		child.secret.key = key
	case before["apiVersion"] == "v1" && before["kind"] == "Secret" && (key == "data" || key == "stringData"):
		// The Secret may be inside another object, such as an OpenShift Template.
		child.secret, child.isBase64 = &secretEntry{}, key == "data"
		child.secret.namespace, child.secret.name, child.secret.isRandom = f.identify(before, after)
	case strings.HasSuffix(parent.Pointer, "/annotations") && parent.secret == nil:
		child.isChecksum = strings.Contains(strings.ToLower(key), "checksum") || sha256Pattern().MatchString(yamlval.Get[string](before, key))
	}
	return child
}

func (l leaf) child(step any, pointerStep, name string) leaf {
	l.path, l.Pointer, l.namedPath = append(slices.Clip(l.path), step), l.Pointer+"/"+pointerStep, l.namedPath+"/"+name
	return l
}

func (f *leafFinder) addLeaf(l leaf, before, after any) {
	if _, hasRandomKeys := before.(map[string]any); f.isInput {
		l.secret = &secretEntry{key: l.namedPath, isInput: true, isRandom: hasRandomKeys}
	} else if l.secret != nil && l.secret.key == "" {
		l.secret.key, l.secret.isRandom = "*", true
	}
	beforeText, afterText := l.format(before), l.format(after)
	if beforeText == afterText {
		return // NaN
	}
	labels, _ := splitSegments(beforeText)
	otherLabels, _ := splitSegments(afterText)
	if !slices.Equal(labels, otherLabels) {
		labels = []string{""}
	}
	l.labels = labels
	f.leaves = append(f.leaves, &l)
}

// format returns a value as the text that its consumer reads.
func (l *leaf) format(value any) string {
	text := fmt.Sprint(value)
	if l.isBase64 {
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			return string(decoded)
		}
	}
	return text
}

// readSegments returns the text of each of the leaf's segments in one execution's output.
func (l *leaf) readSegments(objects []Object) []string {
	var value any = objects[l.objectIndex].Data
	for _, step := range l.path {
		list, _ := value.([]any)
		if index, isIndex := step.(int); isIndex && index < len(list) {
			value = list[index]
		} else {
			value = yamlval.Get[any](value, fmt.Sprint(step))
		}
	}
	if len(l.labels) == 1 {
		return []string{l.format(value)}
	}
	_, segments := splitSegments(l.format(value))
	return segments
}

var sha256Pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{64}$`) })

// labelPattern is part of the stored format. It matches neither the user name in
// a URL, whose change must not rotate the password, nor base64's padding.
var labelPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w.-]+)(?:["']?: +|["']:| *= *)["']?[^\s="'\\,;]`)
})

// splitSegments tells apart the entries of a configuration file. A segment runs
// from its label to the next label or the end of the line. The first segment
// has no label, and holds all the remaining text.
func splitSegments(text string) (labels, segments []string) {
	labels, segments = []string{""}, []string{""}
	var unlabelled strings.Builder
	for line := range strings.Lines(text) {
		matches := labelPattern().FindAllStringSubmatchIndex(line, -1)
		end := len(line)
		for _, match := range slices.Backward(matches) {
			labels, segments = append(labels, line[match[2]:match[3]]), append(segments, line[match[0]:end])
			end = match[0]
		}
		unlabelled.WriteString(line[:end])
	}
	segments[0] = unlabelled.String()
	return labels, segments
}

func compareFields(a, b Field) int {
	return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name),
		strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Pointer, b.Pointer))
}
