package kubeapi

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Problem is one reason for the API server to refuse an object.
type Problem struct {
	// Rule is the ID of one of [Rules].
	Rule string `json:"rule"`
	// Path names the field, which may be one that the object lacks.
	Path Path `json:"path"`
	// Message says what is wrong, without the path. It never holds a value of a Secret.
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// IsOfKey says that the last key of Path is at fault, whatever its value.
	IsOfKey bool `json:"isOfKey,omitempty"`
}

// Path leads from an object to a field, by map keys (strings) and list indexes (ints).
type Path []any

// String writes a path as spec.ports[0].name, or metadata.labels["example.com/tier"].
func (p Path) String() string {
	var out strings.Builder
	for _, segment := range p {
		key, isKey := segment.(string)
		switch {
		case !isKey:
			fmt.Fprintf(&out, "[%v]", segment)
		case key == "" || strings.ContainsFunc(key, needsQuotes):
			out.WriteString("[" + strconv.Quote(key) + "]")
		case out.Len() == 0:
			out.WriteString(key)
		default:
			out.WriteString("." + key)
		}
	}
	return out.String()
}

func needsQuotes(r rune) bool {
	plain := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
	return !plain
}

// UnmarshalJSON reads indexes back as ints.
func (p *Path) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*[]any)(p)); err != nil {
		return err
	}
	for i, segment := range *p {
		if index, isIndex := segment.(float64); isIndex {
			(*p)[i] = int(index)
		}
	}
	return nil
}
