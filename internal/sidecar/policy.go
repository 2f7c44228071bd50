package sidecar

import (
	"cmp"
	"errors"
	"io/fs"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/policy"
)

const defaultKeyFile = "/etc/argocd-loom/key/key"

// PolicyFile is where a sidecar finds the operator's policy.
type PolicyFile struct {
	// Path is empty for the policy that grants nothing.
	Path string
	// Optional makes a missing file that policy too, and no error.
	Optional bool
}

// Load reads the policy as it is now.
func (f PolicyFile) Load() (*policy.Policy, error) {
	return f.parse(f.read())
}

const emptyPolicyText = "version: 1"

func (f PolicyFile) read() (string, error) {
	if f.Path == "" {
		return emptyPolicyText, nil
	}
	return policy.Read(f.Path)
}

// parse takes the results of read.
func (f PolicyFile) parse(text string, readErr error) (*policy.Policy, error) {
	isMissing := f.Optional && errors.Is(readErr, fs.ErrNotExist)
	if isMissing {
		text = emptyPolicyText
	} else if readErr != nil {
		return nil, readErr
	}
	rules, err := policy.Parse(f.Path, text)
	if err == nil {
		rules.KeyFile, rules.IsMissing = cmp.Or(rules.KeyFile, defaultKeyFile), isMissing
	}
	return rules, err
}

// livePolicy follows a policy file. It is safe for concurrent use.
type livePolicy struct {
	file PolicyFile
	// onChange gets each new policy or new fault, one at a time.
	onChange func(*policy.Policy, error)

	mu    sync.Mutex
	seen  *reading
	rules *policy.Policy
	err   error
}

// reading is a file's text, or why it has none.
type reading struct{ text, failure string }

// get reads the file, and returns the same pointer for as long as it has not changed.
func (l *livePolicy) get() (*policy.Policy, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	text, err := l.file.read()
	now := reading{text: text}
	if err != nil {
		now.failure = err.Error()
	} else {
		// Renders may now depend on the policy, so its deletion must fail them and not change their results.
		l.file.Optional = false
	}
	if l.seen == nil || *l.seen != now {
		l.seen = &now
		l.rules, l.err = l.file.parse(text, err)
		l.onChange(l.rules, l.err)
	}
	return l.rules, l.err
}
