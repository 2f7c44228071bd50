package yamlval

import "github.com/argocd-loom/argocd-loom/internal/format/memo"

// DecodeShared is [Decode] for text that the process is likely to meet again.
// The documents are shared with later calls, so [Clone] a value before modifying it.
func DecodeShared(text string, limits Limits) ([]Document, error) {
	return memo.Parse(limits, []byte(text), func() ([]Document, int64, error) {
		documents, err := Decode(text, limits)
		sizeBytes := int64(len(text))
		for _, document := range documents {
			sizeBytes += EstimateMemoryBytes(document.Value)
		}
		return documents, sizeBytes, err
	})
}

// EstimateMemoryBytes returns the approximate size of a value.
func EstimateMemoryBytes(value any) int64 {
	total := int64(32)
	switch value := value.(type) {
	case string:
		total += int64(len(value))
	case []any:
		for _, item := range value {
			total += EstimateMemoryBytes(item)
		}
	case map[string]any:
		total += 300 // the smallest map
		for key, item := range value {
			total += int64(len(key)) + EstimateMemoryBytes(item)
		}
	}
	return total
}
