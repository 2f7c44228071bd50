package status

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Follow says how to keep reading.
type Follow struct {
	Interval time.Duration
	// Wait ends the reading once every Application is ready or one has failed.
	Wait bool
	// Timeout bounds a wait. Zero is no bound.
	Timeout time.Duration
	// Changed gets each report that differs from the one before, and the
	// Applications that differ.
	Changed func(report *Report, changed []Application)
	// Retrying is called once for each outage that is being waited out.
	Retrying func(*fault.Error)
}

// maxDenials is how many reads in a row may be denied an Application that was
// visible. Argo CD also answers 403 when it cannot reach Kubernetes.
const maxDenials = 5

// Follow reads until there is an outcome or ctx ends. Even with an error, it
// returns the last report that it got, if any.
func (t *Tracker) Follow(ctx context.Context, how Follow) (*Report, *fault.Error) {
	if how.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, how.Timeout)
		defer cancel()
	}
	var (
		last    *Report
		outage  *fault.Error
		denials int
	)
	for {
		report, err := t.Read(ctx)
		switch {
		case err == nil:
			if !reflect.DeepEqual(report, last) {
				how.Changed(report, report.changedSince(last))
			}
			last, outage, denials = report, nil, 0
			if how.Wait && (report.Failure() != nil || report.reasons(StatePending) == "") {
				return report, report.Failure()
			}
		case ctx.Err() != nil: // the deadline cut this read short
		case detailsOf(err).transient, KindOf(err) == NotVisible && last != nil && denials < maxDenials:
			if KindOf(err) == NotVisible {
				denials++
			}
			if outage == nil || KindOf(outage) != KindOf(err) {
				how.Retrying(err)
			}
			outage = err
		default:
			return last, err
		}
		select {
		case <-ctx.Done():
			return last, t.timedOut(last, outage, how.Timeout)
		case <-time.After(how.Interval):
		}
	}
}

func (t *Tracker) timedOut(last *Report, outage *fault.Error, after time.Duration) *fault.Error {
	switch {
	case outage != nil:
		return outage
	case last == nil:
		return t.Client.noAnswer(fmt.Errorf("no answer in %v", after))
	}
	return &fault.Error{
		Kind:  TimedOut,
		Fault: fmt.Sprintf("timed out after %v: %s", after, last.reasons(StatePending)),
		Fix:   "raise --timeout; without a webhook, Argo CD takes up to 3 minutes to see a push",
	}
}

// Failure returns why Applications have failed, or nil.
func (r *Report) Failure() *fault.Error {
	if reasons := r.reasons(StateFailed); reasons != "" {
		return &fault.Error{Kind: Failed, Fault: reasons}
	}
	return nil
}

func (r *Report) reasons(state State) string {
	var lines []string
	for _, app := range r.Applications {
		if app.State == state {
			lines = append(lines, app.id()+": "+app.Reason)
		}
	}
	return strings.Join(lines, "\n")
}

func (r *Report) changedSince(earlier *Report) (changed []Application) {
	before := map[string]Application{}
	if earlier != nil {
		for _, app := range earlier.Applications {
			before[app.id()] = app
		}
	}
	for _, app := range r.Applications {
		if !reflect.DeepEqual(app, before[app.id()]) {
			changed = append(changed, app)
		}
	}
	return changed
}
