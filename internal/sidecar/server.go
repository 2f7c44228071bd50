package sidecar

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/argocd/cmp"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/internal/worker/pool"
	"github.com/argocd-loom/argocd-loom/internal/worker/watch"
)

// Config is what the operator says on the command line and in the environment.
type Config struct {
	Policy   PolicyFile
	Discover bool
	// Skip lists plugin names that get no socket.
	Skip []string
	// Listen is the address for probes and metrics, or empty for none.
	Listen string
	// SocketDir is the folder that the repo-server looks for plugins in.
	SocketDir string
	// WorkDir is where the server makes its own folder. Empty is the temp folder.
	WorkDir string
	// CacheDir is the absolute path of a folder for charts. Empty is the server's own.
	CacheDir string
}

// Server is a running sidecar.
type Server struct {
	config  Config
	log     *slog.Logger
	metrics *metrics
	health  atomic.Pointer[health]
	// aborted ends when there is no more time to drain.
	aborted context.Context

	work *workDirectory

	policy      *livePolicy
	emptyPolicy *policy.Policy
	// lastValid keeps the policy's plugin names open while it is broken, so that their Applications are told why.
	lastValid atomic.Pointer[policy.Policy]

	sockets *sockets
	queue   *queue
	trees   *trees
	workers *workers
}

const upkeepInterval = time.Second

// Run serves until the first signal, and then drains. A second signal cuts that short.
func Run(config Config, log *slog.Logger, signals <-chan os.Signal) error {
	watch.AdoptOrphans()
	s, err := newServer(config, log)
	if err != nil {
		return err
	}
	defer s.close()
	aborted, abort := context.WithCancel(context.Background())
	defer abort()
	s.aborted = aborted
	if sandbox.IsLandlockAvailable() {
		log.Info(sandbox.LandlockStatus())
	} else {
		log.Warn(sandbox.LandlockStatus())
	}

	s.health.Store(&health{at: time.Now(), notReady: errors.New("starting")})
	if config.Listen != "" {
		stop, err := s.listenForProbes(config.Listen)
		if err != nil {
			return err
		}
		defer stop()
	}
	s.workers.replaceSpare()
	if err := s.upkeep(); err != nil {
		abort()
		<-s.sockets.closeAll()
		return err
	}
	ticks := time.NewTicker(upkeepInterval)
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
			_ = s.upkeep() // the log and the readiness probe tell
		case <-signals:
			s.drain(abort, signals)
			return nil
		}
	}
}

func newServer(config Config, log *slog.Logger) (*Server, error) {
	emptyPolicy, err := PolicyFile{}.Load()
	if err != nil {
		return nil, err
	}
	work := &workDirectory{parent: config.WorkDir, log: log}
	if _, err := work.ensure(); err != nil {
		return nil, err
	}
	s := &Server{config: config, log: log, work: work, emptyPolicy: emptyPolicy,
		queue: newQueue(pool.Concurrency(emptyPolicy.Limits)), trees: newTrees()}
	s.lastValid.Store(emptyPolicy)
	s.metrics = newMetrics(s)
	s.policy = &livePolicy{file: config.Policy, onChange: s.adopt}
	s.workers = newWorkers(func(why exitReason) { s.metrics.workerExits.WithLabelValues(string(why)).Inc() })
	s.sockets = &sockets{dir: config.SocketDir, log: log, open: map[string]*socket{}, reported: map[string]string{},
		plugin: func(name string) cmp.Plugin { return plugin{s, name} }}
	return s, nil
}

// adopt reports a changed policy.
func (s *Server) adopt(rules *policy.Policy, err error) {
	if err != nil {
		s.metrics.policyValid.Set(0)
		s.log.Error("the policy is broken, so every render fails", "error", err.Error())
		return
	}
	slots := pool.Concurrency(rules.Limits)
	s.queue.resize(slots)
	s.lastValid.Store(rules)
	s.metrics.policyValid.Set(1)
	s.log.Info("policy loaded", "grants", len(rules.Grants), "plugins", len(rules.Plugins), "concurrency", slots)
}

// upkeep does what no request would: it follows the policy's plugin names, and frees what has grown old.
func (s *Server) upkeep() error {
	rules, _ := s.policy.get()
	_, workErr := s.work.ensure()
	err := errors.Join(workErr, s.sockets.serve(s.names()))
	s.workers.prune(time.Now(), rules)
	s.trees.prune(time.Now())
	s.health.Store(&health{at: time.Now(), notReady: err})
	return err
}

func (s *Server) names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(argocd.PluginEngines)), maps.Keys(s.lastValid.Load().Plugins))
	if s.config.Discover {
		names = append(names, DiscoveryName)
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(s.config.Skip, name) })
}

func (s *Server) close() {
	s.workers.close()
	s.trees.close()
	s.work.remove()
}
