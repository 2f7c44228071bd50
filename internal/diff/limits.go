package diff

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// Workers render under a limit on memory, and this process compares under none.
// Decoded objects take many times the room of their YAML, so these limits bound it.
const (
	// mostLinesInObject is more than fit in the 1.5 MiB that etcd takes by default.
	mostLinesInObject = 250_000
	// mostObjects is more than fit in an Application's status, which lists them.
	mostObjects = 20_000
	// mostLines is for one side of one Application.
	mostLines = 1_000_000
	// comparingRoom is the weight of the Applications that are compared at once. A heavier one is compared alone.
	comparingRoom = 128 << 20
	// reportRoom is for the diffs of all Applications.
	reportRoom = 128 << 20
)

var errReportTooLarge = &fault.Error{
	Fault: fmt.Sprintf("the diffs are past the limit of %d MiB", reportRoom>>20),
	Fix:   "compare a part at a time, with --app, --cluster or --selector",
	Kind:  fault.Limit,
}

// countLines counts each list item as a line more, since lists in lists share one.
func countLines(yaml []byte) int {
	return bytes.Count(yaml, []byte("\n")) + bytes.Count(yaml, []byte("- "))
}

// weigh estimates the bytes that it takes to compare YAML.
func weigh(yaml []byte) int64 {
	const perByte, perLine = 6, 300
	return perByte*int64(len(yaml)) + perLine*int64(countLines(yaml))
}

// checkSize returns why an Application is not compared, or nil.
func checkSize(r *preview.Result) error {
	tooLarge := func(format string, limit int) error {
		return &fault.Error{Kind: fault.Limit, Fault: fmt.Sprintf(format, limit),
			Fix: "look for a loop in its templates, split it, or leave it out with --skip-app"}
	}
	if r.Count > mostObjects {
		return tooLarge("it is too large to compare: it has over %d objects", mostObjects)
	}
	for object := range bytes.SplitSeq(r.YAML, []byte("\n---\n")) {
		if countLines(object) > mostLinesInObject {
			return tooLarge("an object is too large to compare: it has over %d lines and list items", mostLinesInObject)
		}
	}
	if countLines(r.YAML) > mostLines {
		return tooLarge("the objects are too large to compare: they have over %d lines and list items", mostLines)
	}
	return nil
}

// admit waits until there is room to compare a pair. It returns the pair with
// its YAML, or with a failure for a side that is too large.
func (c *comparison) admit(ctx context.Context, p pair) (admitted pair, release func()) {
	p.base, p.head = withYAML(ctx, c.base, p.base), withYAML(ctx, c.head, p.head)
	var weight int64
	for _, r := range p.sides() {
		weight = min(comparingRoom, weight+weigh(r.YAML))
	}
	// Those that hold the room end soon after ctx does.
	_ = c.room.Acquire(context.WithoutCancel(ctx), weight)
	return p, func() { c.room.Release(weight) }
}

func withYAML(ctx context.Context, side Side, r *preview.Result) *preview.Result {
	if r == nil {
		return nil
	}
	if r.Partial || r.YAML == nil && r.Count > 0 {
		if r = side.Render(ctx, r.Application); r.Failure != "" {
			r.Kind = fault.Internal // the walk saw no failure, so this is none that a change mends
		}
	}
	if err := checkSize(r); err != nil {
		return preview.Failed(r.Application, err)
	}
	return r
}

// size estimates the bytes that an outcome holds until the report is written.
func (o outcome) size() (size int64) {
	const perObject, perField, perSecretByte = 300, 100, 8
	for text := range o.secrets {
		size += perSecretByte * int64(len(text))
	}
	for _, hidden := range slices.Concat(o.hidden, o.random) {
		size += perObject + int64(len(hidden.Field))
	}
	if o.app == nil {
		return size
	}
	for _, file := range o.app.Encrypted {
		for _, key := range file.Keys {
			size += perField + int64(len(key))
		}
	}
	for _, object := range o.app.Objects {
		size += perObject + int64(len(object.Diff)+len(object.before)+len(object.after))
		for _, pointer := range object.Fields {
			size += perField + 2*int64(len(pointer))
		}
	}
	return size
}
