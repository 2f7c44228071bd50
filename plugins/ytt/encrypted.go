package ytt

import (
	"fmt"
	"slices"
	"strings"

	"carvel.dev/ytt/pkg/files"
	"carvel.dev/ytt/pkg/workspace/datavalues"
	"carvel.dev/ytt/pkg/yamlmeta"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// addEncrypted gives ytt a SOPS file as data values or plain manifests, and
// never as a template. Any other stays closed until data.read asks for it.
func (s *session) addEncrypted(in *input, stored []byte) error {
	if in.file.Type() != files.TypeYAML || s.onlyDeclares {
		in.close()
		return nil
	}
	opener := sops.Of(s.step.Sources)
	marked, err := opener.OpenMarked(in.Name, stored, dataValuesAnnotation)
	if err != nil {
		return err
	}
	isAnnotated := marked != nil
	if !isAnnotated {
		if isAnnotated, err = containsAnnotations(opener, in.Name, stored); err != nil {
			return err
		}
	}
	open := opener.OpenManifest
	if isAnnotated {
		open = opener.Open
	}
	plain, err := open(in.Name, stored)
	if plain == nil {
		in.close()
		return err
	}
	in.text, in.isText, in.isCleaned = yamlval.Text(plain.Text), true, true
	if err := in.checkExpansion(); err != nil {
		return err
	}
	var comments []*yamlmeta.Comment
	// ytt reports a syntax error when it parses the text itself.
	if strings.Contains(in.text, "#") {
		if documents, err := parseYAML(in.Within, in.text); err == nil {
			comments = documents.AllComments
		}
	}
	isValues := marked != nil || hasAnnotation(comments, dataValuesAnnotation)
	if err := checkEncryptedAnnotations(in.Name, comments, isValues); err != nil {
		return err
	}
	if isValues {
		in.hasPlaceholders = opener.HasPlaceholders()
		in.text, err = annotateValuesDocuments(restoreDocumentMarker(escapePlainComments(in.text, comments)))
		return fault.At(fault.Position{File: in.Name}, err)
	}
	in.file.MarkTemplate(false)
	in.file.MarkForOutput(true)
	return nil
}

// containsAnnotations reports whether a SOPS file has a #@ comment. It decrypts
// only a file that starts with an encrypted comment, as an annotated document does.
func containsAnnotations(opener *sops.Opener, name string, stored []byte) (bool, error) {
	text := yamlval.Text(stored)
	if strings.HasPrefix(strings.TrimLeft(text, "-\n "), "#ENC[") {
		plain, err := opener.Peek(name, stored)
		if err != nil {
			return false, err
		} else if plain != nil {
			text = yamlval.Text(plain.Text)
		}
	}
	return holdsAnnotation(name, text), nil
}

// checkEncryptedAnnotations refuses the comments that cannot take effect. SOPS
// moves the code of `key: #@ code` to the line above, where it sets no value,
// and decrypted text must not be run as a text template.
func checkEncryptedAnnotations(file string, comments []*yamlmeta.Comment, isValues bool) error {
	for _, comment := range comments {
		name := annotationName(comment.Data)
		isAllowed := isDocumentAnnotation(name) || name == "@assert/validate" || strings.HasPrefix(name, "@overlay/")
		if name == "" || isValues && isAllowed {
			continue
		}
		return &fault.Error{At: fault.Position{File: file, Line: comment.Position.LineNum()},
			Fault: "an encrypted file is not run as a template, so this #@ annotation would be ignored",
			Fix:   "move the code to a plain template, and keep only the secret values in an encrypted file that starts with #@data/values"}
	}
	return nil
}

func isDocumentAnnotation(name string) bool {
	return name == dataValuesAnnotation || name == libraryRefAnnotation || name == loadStatement
}

// escapePlainComments turns each `# text` into `#! text`, which ytt requires in a file with annotations.
func escapePlainComments(text string, comments []*yamlmeta.Comment) string {
	lines := strings.Split(text, "\n")
	for _, comment := range comments {
		index := comment.Position.LineNum() - 1
		if before, found := strings.CutSuffix(lines[index], "#"+comment.Data); found && annotationName(comment.Data) == "" {
			lines[index] = before + "#!"
		}
	}
	return strings.Join(lines, "\n")
}

// restoreDocumentMarker reinserts the first `---`, which SOPS drops. It goes
// after the last leading comment that can only belong to a document; those that
// follow annotate the first key.
func restoreDocumentMarker(text string) string {
	lines, markerIndex := strings.Split(text, "\n"), 0
	for index, line := range lines {
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "#")
		if strings.HasPrefix(line, "---") {
			return text
		}
		if !isComment && comment != "" {
			break
		}
		if isDocumentAnnotation(annotationName(comment)) {
			markerIndex = index + 1
		}
	}
	return strings.Join(slices.Insert(lines, markerIndex, "---"), "\n")
}

// annotateValuesDocuments makes each document a data values document that may
// add keys. Without a key, the encrypted annotations that say so are unreadable.
func annotateValuesDocuments(text string) (string, error) {
	documents, err := parseYAML("", text)
	if err != nil {
		return "", &fault.Error{Fault: "ytt cannot parse the decrypted values", Fix: "correct the YAML with `sops edit`"}
	}
	lines := strings.Split(text, "\n")
	for _, document := range documents.Items {
		for _, annotation := range []string{dataValuesAnnotation, childDefaultsAnnotation + " missing_ok=True"} {
			if document.Value != nil && !hasAnnotation(document.Comments, annotationName(annotation)) {
				index := document.Position.LineNum() - 1
				lines[index] = "#" + annotation + "\n" + lines[index]
			}
		}
	}
	return strings.Join(lines, "\n"), nil
}

// dropLibraryPlaceholders lets a preview render encrypted values for a private
// library. Without a key their @library/ref is unreadable, so they would go to
// the root library, whose schema refuses them.
func (s *session) dropLibraryPlaceholders(valuesSchema *datavalues.Schema) {
	if valuesSchema.Source.Value == nil || !slices.ContainsFunc(s.inputs, inPrivateLibrary) {
		return
	}
	for _, in := range s.inputs {
		if !in.hasPlaceholders || inPrivateLibrary(in) || strings.Contains(in.text, "#"+libraryRefAnnotation) {
			continue
		}
		documents, err := parseYAML(in.Within, in.text)
		if err != nil {
			continue // ytt reports it
		}
		root := fromSchema("", valuesSchema.DocType.GetValueType())
		lines := strings.Split(in.text, "\n")
		for _, document := range documents.Items {
			entries, _ := document.Value.(*yamlmeta.Map)
			isUndeclared := func(item *yamlmeta.MapItem) bool { return root.exactChild(fmt.Sprint(item.Key)) == nil }
			if entries == nil || !root.isClosed() || !slices.ContainsFunc(entries.Items, isUndeclared) {
				continue
			}
			index := document.Position.LineNum() - 1
			lines[index] = "#@ if/end False:\n" + lines[index]
			s.step.Warn(fault.Position{File: in.Name}, "without a key, these values are assumed to be for a library, which is rendered with its defaults")
		}
		in.text = strings.Join(lines, "\n")
	}
}

func (in *input) close() {
	in.file.MarkType(files.TypeUnknown)
	in.file.MarkTemplate(false)
	in.file.MarkForOutput(false)
}
