package kustomization

import (
	"fmt"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// decode holds YAML to the limits, which Kustomize lacks, and gives its errors a position.
// The documents are shared with later builds, so clone one before modifying it.
func (b *build) decode(found file) (text string, documents []yamlval.Document, err error) {
	text = yamlval.Text(found.data)
	if documents, err = yamlval.DecodeShared(text, b.limits); err != nil {
		return "", nil, fault.At(fault.Position{File: found.name}, err)
	}
	if err := checkSeparators(found.name, text, documents); err != nil {
		return "", nil, err
	}
	for _, document := range documents {
		b.hideIn(document.Value)
	}
	return text, documents, nil
}

// checkSeparators refuses a document that no line of --- separates from the one
// before it. Kustomize splits a file only there, and would drop that document.
func checkSeparators(name, text string, documents []yamlval.Document) error {
	next, lineNumber, isSeparated := 0, 0, true
	for line := range strings.Lines(text) {
		lineNumber++
		isSeparated = isSeparated || strings.HasPrefix(line, "---")
		for ; next < len(documents) && documents[next].Line <= lineNumber; next++ {
			if !isSeparated {
				return &fault.Error{At: fault.Position{File: name, Line: lineNumber},
					Fault: fmt.Sprintf("Kustomize would read only %d of its %d documents", next, len(documents)), Fix: "put a line of --- between them"}
			}
			isSeparated = false
		}
	}
	return nil
}
