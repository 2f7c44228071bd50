package sops

import (
	"slices"

	getsops "github.com/getsops/sops/v3"
)

// OpenMarked opens a YAML file that holds no objects and starts with a certain
// comment, such as ytt's #@data/values. It returns each document without
// comments, or nil for any other file. Without keys, it goes by the comment's length.
func (o *Opener) OpenMarked(name string, data []byte, mark string) (documents []string, err error) {
	plain, err := o.openIf(name, data, func(f *File) bool {
		return f.Format == YAML && !f.mayHoldObjects() && startsWithComment(f.tree.Branches[0], mark)
	})
	if plain == nil || o.Keys != nil && !startsWithComment(plain.documents[0], mark) {
		return nil, err
	}
	withoutComments := mapLeaves(plain.documents, func(l leaf) any {
		if l.isComment() {
			return omitted{}
		}
		return l.value
	})
	for _, document := range withoutComments {
		text, err := emitDocuments(YAML, getsops.TreeBranches{document})
		if err != nil {
			return nil, inFile(name, err)
		}
		documents = append(documents, string(text))
	}
	return documents, nil
}

func startsWithComment(document getsops.TreeBranch, text string) bool {
	for _, item := range document {
		comment, isComment := item.Key.(getsops.Comment)
		if !isComment {
			return false
		}
		if parsed, isEncrypted := parseEnvelope(comment.Value); isEncrypted && parsed.length == len(text) || comment.Value == text {
			return true
		}
	}
	return false
}

// mayHoldObjects goes by the keys, which SOPS does not encrypt.
func (f *File) mayHoldObjects() bool {
	return f.Format == Binary || slices.ContainsFunc(f.tree.Branches, func(document getsops.TreeBranch) bool {
		return findItem(document, "apiVersion") != nil || findItem(document, "kind") != nil || findItem(document, "metadata") != nil
	})
}
