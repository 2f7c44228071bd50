package random

import (
	"fmt"
	"strconv"
)

// Function describes a template function whose result differs on each call.
type Function struct {
	Name string
	// IsDerivable says that the sidecar may deploy a result made from a [Stream].
	// It is false for keys, certificates, salted hashes and times.
	IsDerivable bool
}

// Execution is one execution of the templates.
type Execution struct {
	calls []call
	// selectStream returns the stream for the call at index, or nil for the original function.
	selectStream func(index int, c call) *Stream
	// hide, if set, receives each result that was derived from the key.
	hide func(value any)
}

type call struct {
	Function
	arguments []string
	// result is empty unless the function returned a string.
	result string
}

// Call returns the result of one call from a template: that of original, or
// one that generate makes from a stream.
func Call[T any](e *Execution, function Function, arguments []any, original func() (T, error), generate func(*Stream) (T, error)) (T, error) {
	c := call{Function: function}
	for _, argument := range arguments {
		c.arguments = append(c.arguments, fmt.Sprint(argument))
	}
	index := len(e.calls)
	e.calls = append(e.calls, c)
	stream := e.selectStream(index, c)
	if stream == nil {
		return original()
	}
	result, err := generate(stream)
	e.calls[index].result, _ = any(result).(string)
	if stream.isDeployed && e.hide != nil {
		e.hide(result)
	}
	return result, err
}

// ordinals counts the calls that share a site, a function and arguments.
type ordinals map[string]int

// next returns the fields that identify c among the calls of site.
func (o ordinals) next(site string, c call) []string {
	key := fmt.Sprintf("%q %q %q", site, c.Name, c.arguments)
	o[key]++
	return append([]string{c.Name, strconv.Itoa(o[key] - 1)}, c.arguments...)
}
