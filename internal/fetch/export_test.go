package fetch

import (
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"
)

// Tests keep Helm's retry count, and shorten its delays.
func init() { retry.DefaultPolicy.(*retry.GenericPolicy).MaxWait = 20 * time.Millisecond }

// Postpone makes the session judge the cache's entries as if it had begun later.
func (s *Session) Postpone(by time.Duration) { s.opened = s.opened.Add(by) }
