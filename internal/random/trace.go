package random

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxProbeCount bounds the executions that find the calls' targets.
const maxProbeCount = 128

// minVerbatimLength keeps a result from matching other text by chance.
const minVerbatimLength = 5

var (
	errControlFlow = errors.New("a random value decides which calls or objects the templates make")
	errProbeLimit  = fmt.Errorf("%d executions of the templates did not find the target of every random call", maxProbeCount)
)

// snapshot is an execution in which the first variedCount calls had their results
// varied. A site differs between two snapshots if a call between their variedCounts reaches it.
type snapshot struct {
	variedCount int
	calls       []call
	objects     []Object
	// texts has an entry for each of the tracer's sites.
	texts []string
}

// tracer finds the sites that each call reaches, by bisection.
type tracer struct {
	leafFinder
	probe      func(variedCount int) (*snapshot, error)
	probeCount int
	baseline   *snapshot
	sites      []*site
	// reached has an entry for each call. It leaves out checksum annotations.
	reached [][]*site
}

func (t *tracer) trace() error {
	t.reached = make([][]*site, len(t.baseline.calls))
	varied, err := t.takeSnapshot(len(t.baseline.calls))
	if err != nil {
		return err
	}
	t.compareObjects(t.baseline.objects, varied.objects)
	for _, l := range t.leaves {
		for _, label := range l.labels {
			t.sites = append(t.sites, &site{l, label})
		}
	}
	if err := errors.Join(t.readTexts(t.baseline), t.readTexts(varied)); err != nil {
		return err
	}
	return t.bisect(t.baseline, varied)
}

func (t *tracer) takeSnapshot(variedCount int) (*snapshot, error) {
	if t.probeCount++; t.probeCount > maxProbeCount {
		return nil, errProbeLimit
	}
	s, err := t.probe(variedCount)
	if err != nil || len(s.objects) != len(t.baseline.objects) || !t.matchesBaseline(s.calls) {
		return nil, errControlFlow
	}
	return s, nil
}

func (t *tracer) matchesBaseline(calls []call) bool {
	return slices.EqualFunc(calls, t.baseline.calls, func(a, b call) bool { return a.Function == b.Function })
}

func (t *tracer) readTexts(s *snapshot) error {
	for _, l := range t.leaves {
		segments := l.readSegments(s.objects)
		if len(segments) != len(l.labels) {
			return errControlFlow
		}
		s.texts = append(s.texts, segments...)
	}
	return nil
}

// bisect fills reached for the calls between two snapshots, from left to right.
func (t *tracer) bisect(before, after *snapshot) error {
	start, end := before.variedCount, after.variedCount
	var changed []int
	for i, s := range t.sites {
		if !s.isChecksum && before.texts[i] != after.texts[i] {
			changed = append(changed, i)
		}
	}
	// The second case is a loop that builds one value from many calls.
	if end-start == 1 || len(changed) == 1 && t.findPreviousTarget(start) == t.sites[changed[0]] {
		for index := start; index < end; index++ {
			for _, i := range changed {
				t.reached[index] = append(t.reached[index], t.sites[i])
			}
		}
		return nil
	}
	if len(changed) == 0 || t.matchVerbatim(before, after, changed) {
		return nil
	}
	middle, err := t.takeSnapshot((start + end) / 2)
	if err == nil {
		err = t.readTexts(middle)
	}
	if err == nil {
		err = t.bisect(before, middle)
	}
	if err == nil {
		err = t.bisect(middle, after)
	}
	return err
}

// matchVerbatim fills reached with no further execution if the changed sites
// differ only in unmodified copies of the calls' results.
func (t *tracer) matchVerbatim(before, after *snapshot, changed []int) bool {
	const separator = "\x00call\x00"
	var beforePairs, afterPairs []string
	seen := map[string]bool{}
	for index := before.variedCount; index < after.variedCount; index++ {
		a, b := before.calls[index], after.calls[index]
		// A copy of a result whose arguments differ would hide the calls behind those arguments.
		if len(a.result) < minVerbatimLength || len(b.result) < minVerbatimLength || !slices.Equal(a.arguments, b.arguments) {
			continue
		}
		if seen[a.result] {
			return false
		}
		seen[a.result] = true
		marker := separator + strconv.Itoa(index) + separator
		beforePairs, afterPairs = append(beforePairs, a.result, marker), append(afterPairs, b.result, marker)
	}
	beforeReplacer, afterReplacer := strings.NewReplacer(beforePairs...), strings.NewReplacer(afterPairs...)
	marked := make([]string, len(changed))
	for n, i := range changed {
		marked[n] = beforeReplacer.Replace(before.texts[i])
		if marked[n] != afterReplacer.Replace(after.texts[i]) || strings.Contains(before.texts[i], separator) {
			return false
		}
	}
	for n, i := range changed {
		parts := strings.Split(marked[n], separator)
		for part := 1; part < len(parts); part += 2 {
			index, _ := strconv.Atoi(parts[part]) // written above
			t.reached[index] = append(t.reached[index], t.sites[i])
		}
	}
	return true
}

// findTarget returns the first site that the call at index reaches, or nil.
func (t *tracer) findTarget(index int) *site {
	if len(t.reached[index]) == 0 {
		return nil
	}
	return slices.MinFunc(t.reached[index], func(a, b *site) int { return slices.Compare(a.sortKey(), b.sortKey()) })
}

// findPreviousTarget returns the target of the last call before index that has one.
func (t *tracer) findPreviousTarget(index int) (target *site) {
	for ; index > 0 && target == nil; index-- {
		target = t.findTarget(index - 1)
	}
	return target
}

// mayReachSecret is for a trace that failed.
func (t *tracer) mayReachSecret() bool {
	if t.sites != nil {
		return slices.ContainsFunc(t.leaves, func(l *leaf) bool { return l.secret != nil })
	}
	return t.isInput || slices.ContainsFunc(t.baseline.objects, func(o Object) bool { return o.Data["kind"] == "Secret" })
}
