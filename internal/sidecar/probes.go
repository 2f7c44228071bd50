package sidecar

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// stuckAfter is how long the server's upkeep may stand still before it counts as dead.
const stuckAfter = time.Minute

// health is the outcome of the last round of upkeep.
type health struct {
	at time.Time
	// notReady is nil while requests are welcome.
	notReady error
}

// listenForProbes serves the probes and the metrics until stop is called.
//
// A broken policy fails neither probe. A sidecar that is not ready takes its
// whole repo-server out of service, with the Applications that do not use it.
func (s *Server) listenForProbes(address string) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, &fault.Error{Fault: fmt.Sprintf("--listen: %v", err), Fix: "give a free port, like :8085"}
	}
	paths := http.NewServeMux()
	paths.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	paths.Handle("GET /healthz", s.probe(func(h *health) error {
		if since := time.Since(h.at); since > stuckAfter {
			return fmt.Errorf("stuck for %s", since.Round(time.Second))
		}
		return nil
	}))
	paths.Handle("GET /readyz", s.probe(func(h *health) error { return h.notReady }))
	server := &http.Server{Handler: paths, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelError)}
	go func() { _ = server.Serve(listener) }() // it ends only when it is closed
	s.log.Info("listening", "address", listener.Addr().String())
	return func() { _ = server.Close() }, nil
}

func (s *Server) probe(check func(*health) error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(s.health.Load()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	}
}
