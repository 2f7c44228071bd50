// Package status follows Applications through Argo CD's REST API. It sends
// only GET requests, and asks for no refresh.
package status

import (
	"errors"
	"strconv"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Kind says what a caller can do about an error of this package. It is the
// error's [fault.Error.Kind].
type Kind int

// The kinds. Their numbers are the exit codes of the status command, and so must stay.
const (
	// Failed is an Application that does not render or whose sync failed.
	Failed Kind = iota + 1
	// Misconfigured is a fault in the caller's settings, found before any request.
	Misconfigured
	// TimedOut is a wait that ran out while the server was answering.
	TimedOut
	// Unreachable is no answer, or one that is not from a working Argo CD API.
	Unreachable
	// Unauthenticated is a missing, wrong or expired token.
	Unauthenticated
	// NotVisible is an Application that is missing or forbidden.
	NotVisible
)

func (k Kind) Error() string { return "status fault " + strconv.Itoa(int(k)) }

// KindOf returns the kind of err, or 0 if it has none.
func KindOf(err error) Kind {
	kind, _ := errors.AsType[Kind](err)
	return kind
}

// unreachable is the kind [Unreachable], with what the server said.
type unreachable struct {
	// transient marks what a restart of the server could explain.
	transient bool
	// answer is the API's own message, if it sent one.
	answer string
}

func (unreachable) Error() string { return Unreachable.Error() }
func (unreachable) Unwrap() error { return Unreachable }

func detailsOf(err *fault.Error) unreachable {
	details, _ := errors.AsType[unreachable](err)
	return details
}
