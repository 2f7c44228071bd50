package kubeapi

import (
	"fmt"
	"strings"
)

// checkMetadata applies the rules that the server has for every kind.
func checkMetadata(metadata *field, name syntax, namespaced bool) {
	// The server names a LimitRange itself.
	if metadata.get("generateName").isEmpty() && metadata.parent.get("kind").text() != "LimitRange" {
		metadata.require("name")
	}
	metadata.get("name").is(name)
	metadata.with("generateName", func(prefix *field) { prefix.isPrefixOf(name) })
	// The server drops the namespace of an object that has none.
	if namespaced {
		metadata.get("namespace").is(dnsLabel)
	}
	checkLabelsAndAnnotations(metadata)
	metadata.eachIs("finalizers", qualifiedName)
	metadata.each("ownerReferences", func(owner *field) { owner.require("apiVersion", "kind", "name", "uid") })
}

// checkFinalizers has a further rule of the oldest API groups.
func checkFinalizers(metadata *field) {
	metadata.each("finalizers", func(finalizer *field) {
		if name := finalizer.text(); !strings.Contains(name, "/") && name != "kubernetes" && name != "orphan" && name != "foregroundDeletion" {
			finalizer.fail(InvalidName, "has no prefix", "write it as example.com/name")
		}
	})
}

// isPrefixOf checks the start of a name, which may end in a dash.
func (f *field) isPrefixOf(name syntax) {
	text := f.text()
	// The server puts one letter in place of the last two.
	if len(text) > 1 && strings.HasSuffix(text, "-") {
		text = text[:len(text)-2] + "a"
	}
	if text != "" {
		f.textIs(text, name)
	}
}

func checkLabelsAndAnnotations(metadata *field) {
	metadata.with("labels", checkLabels)
	metadata.with("annotations", checkAnnotations)
}

func checkLabels(labels *field) {
	for label := range labels.entries() {
		label.keyIs(labelKey)
		label.is(labelValue)
	}
}

func checkAnnotations(annotations *field) {
	const limit = 256 << 10
	size := 0
	for annotation := range annotations.entries() {
		annotation.keyOnly().textIs(strings.ToLower(annotation.key), labelKey)
		size += len(annotation.key) + len(annotation.text())
	}
	if size > limit {
		annotations.fail(InvalidValue, fmt.Sprintf("take %d bytes, and the limit is %d", size, limit), "move the data to a ConfigMap")
	}
}

func (f *field) notLongerThan(limit int, reason string) {
	if len(f.text()) > limit {
		f.fail(InvalidName, "is too long "+reason, fmt.Sprintf("use at most %d characters", limit))
	}
}
