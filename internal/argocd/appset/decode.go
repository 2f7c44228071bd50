package appset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// decode fills target with a copy of a YAML value. Numbers become float64.
func decode(value, target any) error {
	err := yamlval.Into(value, target)
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	wanted, fix := "a map", "check the indentation"
	switch mismatch.Type.Kind() {
	case reflect.String:
		wanted, fix = "text", "quote it"
	case reflect.Bool:
		wanted, fix = "true or false", "write it without quotes"
	case reflect.Slice:
		wanted, fix = "a list", "start each entry with a dash"
	}
	return &fault.Error{Fault: fmt.Sprintf("%s holds a value that is not %s", cmp.Or(mismatch.Field, "it"), wanted), Fix: fix}
}

// firstDocument returns what Argo CD reads of YAML or JSON text, or nil if it
// is empty. Name is for messages.
func firstDocument(name, text string) (any, error) {
	documents, err := yamlval.Decode(text[:endOfFirstDocument(text)], yamlval.DefaultLimits)
	if err != nil || len(documents) == 0 {
		return nil, fault.At(fault.Position{File: name}, err)
	}
	return documents[0].Value, nil
}

// endOfFirstDocument finds the marker that ends the first document, which may be empty.
func endOfFirstDocument(text string) int {
	offset, begun := 0, false
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) > 0 && !strings.HasPrefix(words[0], "#") && line[0] != '%' {
			isMarker := strings.HasPrefix(line, words[0]) && (words[0] == "---" || words[0] == "...")
			if isMarker && begun {
				break
			}
			begun = true
		}
		offset += len(line)
	}
	return offset
}

// decodeText fills target from YAML or JSON text.
func decodeText(name, text string, target any) error {
	value, err := firstDocument(name, text)
	if err != nil {
		return err
	}
	return fault.At(fault.Position{File: name}, decode(value, target))
}
