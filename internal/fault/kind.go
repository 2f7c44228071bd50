package fault

import "errors"

// Kind says who can fix a fault. It is an error, so that [errors.Is] finds it.
type Kind string

// The kinds.
const (
	// BadInput is for the author to correct. It is the kind of an [Error] that names no other.
	BadInput Kind = "bad input"
	// NotGranted needs a grant in the operator's policy.
	NotGranted Kind = "not granted"
	// Limit is a bound on time, memory, size or depth.
	Limit Kind = "limit"
	// Unsupported is something that Argo CD may well render, but a preview cannot.
	Unsupported Kind = "unsupported"
	// Internal is ours, or the machine's: a crash, a full disk, a killed program.
	Internal Kind = "internal"
)

// ErrRefused matches every fault that an engine must fail on, even where it
// would go on without a missing input. Used as a kind, it is [BadInput].
var ErrRefused = errors.New("refused")

func (k Kind) Error() string { return string(k) }

// Is makes every kind but BadInput match [ErrRefused].
func (k Kind) Is(target error) bool { return target == ErrRefused && k != BadInput }

// KindOf returns the kind of err. An error that nobody worded for users is [Internal].
func KindOf(err error) Kind {
	if kind, ok := errors.AsType[Kind](err); ok {
		return kind
	}
	if _, worded := errors.AsType[*Error](err); worded {
		return BadInput
	}
	return Internal
}
