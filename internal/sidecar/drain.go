package sidecar

import (
	"context"
	"errors"
	"os"
	"time"
)

const (
	// The repo-server gets its signal when we do, and its last requests may not
	// have reached us yet. So the sockets stay until none has come for quietTime.
	quietTime    = time.Second
	longestWait  = 10 * time.Second
	longestDrain = 25 * time.Second // Kubernetes kills a container after 30 s, by default
	// lastWords is how long an aborted request gets to send its error.
	lastWords = 2 * time.Second
)

// drain returns once every request has been answered or aborted.
func (s *Server) drain(abort func(), signals <-chan os.Signal) {
	s.log.Info("draining")
	s.health.Store(&health{at: time.Now(), notReady: errors.New("draining")})
	patience, giveUp := context.WithTimeout(context.Background(), longestDrain)
	defer giveUp()
	go func() {
		select {
		case <-signals:
			giveUp()
		case <-patience.Done():
		}
	}()

	s.awaitQuiet(patience)
	drained := s.sockets.closeAll()
	select {
	case <-drained:
	case <-patience.Done():
		abort()
		defer time.AfterFunc(lastWords, s.sockets.cutOff).Stop()
		<-drained
	}
	s.log.Info("stopped")
}

func (s *Server) awaitQuiet(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	for {
		before := s.queue.state().clock
		select {
		case <-ctx.Done():
			return
		case <-time.After(quietTime):
		}
		if s.queue.state().clock == before {
			return
		}
	}
}
