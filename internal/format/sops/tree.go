package sops

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	getsops "github.com/getsops/sops/v3"
)

// leaf is a scalar or a comment in a SOPS tree, with its position.
type leaf struct {
	// value is a string, int, float64, bool, time.Time, nil or getsops.Comment.
	value any
	// path is for messages: db.hosts[0]. A comment has its parent's.
	path string
	// key is the last map key in path.
	key string
	// document counts from 1.
	document   int
	isListItem bool
}

// text returns a string's or a comment's text, and "" for any other value.
func (l leaf) text() string {
	if comment, ok := l.value.(getsops.Comment); ok {
		return comment.Value
	}
	text, _ := l.value.(string)
	return text
}

// isComment also recognises a comment in a list, which SOPS encrypts to a string item.
func (l leaf) isComment() bool {
	_, isComment := l.value.(getsops.Comment)
	return isComment || l.isListItem && strings.HasPrefix(l.text(), ciphertextPrefix) && strings.HasSuffix(l.text(), ",type:"+commentType+"]")
}

// omitted is what a leafMapper returns to remove a leaf.
type omitted struct{}

// leafMapper returns the replacement for a leaf's value.
type leafMapper func(leaf) any

// mapLeaves returns a deep copy of documents, in which mapper has replaced each leaf, in the order written.
func mapLeaves(documents getsops.TreeBranches, mapper leafMapper) getsops.TreeBranches {
	mapped := make(getsops.TreeBranches, len(documents))
	for i, document := range documents {
		mapped[i] = mapper.mapBranch(document, leaf{document: i + 1})
	}
	return mapped
}

func cloneDocuments(documents getsops.TreeBranches) getsops.TreeBranches {
	return mapLeaves(documents, func(l leaf) any { return l.value })
}

func listLeaves(documents getsops.TreeBranches) (leaves []leaf) {
	mapLeaves(documents, func(l leaf) any {
		leaves = append(leaves, l)
		return omitted{}
	})
	return leaves
}

func (m leafMapper) mapValue(at leaf) any {
	switch value := at.value.(type) {
	case getsops.TreeBranch:
		return m.mapBranch(value, at)
	case []any:
		return m.mapList(value, at)
	}
	return m(at)
}

func (m leafMapper) mapBranch(branch getsops.TreeBranch, parent leaf) getsops.TreeBranch {
	mapped := getsops.TreeBranch{}
	for _, item := range branch {
		child := leaf{value: item.Key, path: parent.path, key: parent.key, document: parent.document}
		if key, isEntry := item.Key.(string); isEntry {
			child.value, child.path, child.key = item.Value, keyPath(parent.path, key), key
			item.Value = m.mapValue(child)
		} else {
			item.Key = m(child) // SOPS stores a comment as a key with no value
		}
		if item.Key != (omitted{}) && item.Value != (omitted{}) {
			mapped = append(mapped, item)
		}
	}
	return mapped
}

func (m leafMapper) mapList(items []any, parent leaf) []any {
	mapped, index := []any{}, 0
	for _, item := range items {
		child := leaf{value: item, path: parent.path, key: parent.key, document: parent.document, isListItem: true}
		if !child.isComment() {
			child.path = itemPath(parent.path, index)
			index++
		}
		if item = m.mapValue(child); item != (omitted{}) {
			mapped = append(mapped, item)
		}
	}
	return mapped
}

// findItem returns the first entry of value with the given key, or nil if value is no map or has none.
func findItem(value any, key string) *getsops.TreeItem {
	branch, _ := value.(getsops.TreeBranch)
	if index := slices.IndexFunc(branch, func(item getsops.TreeItem) bool { return item.Key == key }); index >= 0 {
		return &branch[index]
	}
	return nil
}

// findValue returns the value at a path of map keys, or the zero T if it is missing or of another type.
func findValue[T any](value any, keys ...string) (found T) {
	for _, key := range keys {
		item := findItem(value, key)
		if item == nil {
			return found
		}
		value = item.Value
	}
	found, _ = value.(T)
	return found
}

func isEntry(item getsops.TreeItem) bool {
	_, isComment := item.Key.(getsops.Comment)
	return !isComment
}

func keyPath(parent, key string) string {
	needsQuotes := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	if key == "" || strings.ContainsFunc(key, needsQuotes) {
		return parent + "[" + strconv.Quote(key) + "]"
	}
	if parent == "" {
		return key
	}
	return parent + "." + key
}

func itemPath(parent string, index int) string { return parent + "[" + strconv.Itoa(index) + "]" }
