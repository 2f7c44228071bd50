package memo

import (
	"errors"
	"testing"
)

func TestParse(t *testing.T) {
	type call struct{ parser, input string }
	for name, test := range map[string]struct {
		calls              []call
		sizeBytes          int64
		err                error
		expectedParseCount int
	}{
		"repeated input":   {[]call{{"a", "1"}, {"a", "1"}}, 1, nil, 1},
		"other input":      {[]call{{"a", "1"}, {"a", "2"}, {"a", "1"}}, 1, nil, 2},
		"other parser":     {[]call{{"a", "1"}, {"b", "1"}}, 1, nil, 2},
		"error":            {[]call{{"a", "1"}, {"a", "1"}}, 1, errors.ErrUnsupported, 2},
		"full cache":       {[]call{{"a", "1"}, {"a", "2"}, {"a", "1"}}, maxCacheBytes / 2, nil, 3},
		"oversized result": {[]call{{"a", "1"}, {"a", "1"}}, maxCacheBytes, nil, 2},
	} {
		t.Run(name, func(t *testing.T) {
			cache.entries = nil
			parseCount := 0
			for _, c := range test.calls {
				result, err := Parse(c.parser, []byte(c.input), func() (call, int64, error) {
					parseCount++
					return c, test.sizeBytes, test.err
				})
				if result != c || !errors.Is(err, test.err) {
					t.Errorf("%v gave %v and %v", c, result, err)
				}
			}
			if parseCount != test.expectedParseCount {
				t.Errorf("got %d parses, expected %d", parseCount, test.expectedParseCount)
			}
		})
	}
}
