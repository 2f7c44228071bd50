package sidecar

import (
	"cmp"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

// Metric describes one of the server's metrics.
type Metric struct {
	Name string
	// Type is counter, gauge or histogram.
	Type   string
	Labels []string
	Help   string
}

// Metrics lists the server's own, for the reference. It also has Prometheus' usual go_* and process_*.
func Metrics() []Metric { return newMetrics(nil).described }

type metrics struct {
	registry  *prometheus.Registry
	described []Metric

	renders, caches, workerExits *prometheus.CounterVec
	renderTimes, stageTimes      *prometheus.HistogramVec
	policyValid                  prometheus.Gauge
}

// newMetrics calls the server only when the metrics are read.
func newMetrics(s *Server) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	m.renders = m.counter("renders_total", "Renders. The engine is pipeline for several steps, and none for a render that failed before one was chosen. "+
		"The result is ok, cancelled, bad_input, not_granted, limit or internal.", "engine", "result")
	m.renderTimes = m.histogram("render_duration_seconds", "Time from a render's arrival to its reply.", "engine")
	m.stageTimes = m.histogram("stage_duration_seconds", "Time that renders spent in a stage: queue, receive, unpack or render.", "stage")
	m.gauge("queue_waiting", "Requests that wait for their turn.", func() int64 { return int64(s.queue.state().waiting) })
	m.gauge("queue_running", "Requests that have their turn.", func() int64 { return int64(s.queue.state().running) })
	m.gauge("queue_slots", "Requests that may run at once.", func() int64 { return int64(s.queue.state().slots) })
	m.caches = m.counter("cache_lookups_total", "Looks into a cache: tree (unpacked repositories), worker or chart. The result is hit or miss.", "cache", "result")
	m.gauge("tree_cache_bytes", "Disk that the unpacked repositories in the cache take.", func() int64 { return s.trees.size() })
	m.gauge("workers_busy", "Workers that are rendering.", func() int64 { return s.workers.busy.Load() })
	m.gauge("workers_idle", "Workers that wait for their project's next request.", func() int64 { return s.workers.countIdle() })
	m.workerExits = m.counter("worker_exits_total", "Workers that ended. The reason is used_once, outdated (the policy or a key changed), old, "+
		"large, crowded (too many were idle) or failed (a limit, a crash or a cancelled request).", "reason")
	m.policyValid = prometheus.NewGauge(prometheus.GaugeOpts(m.describe("policy_valid", "gauge", "1 if the policy is valid. While it is 0, every render fails.")))
	m.registry.MustRegister(m.policyValid)
	m.gauge("landlock_active", "1 if the kernel confines each render with Landlock. While it is 0, exec and filters are refused.", func() int64 {
		if sandbox.IsLandlockAvailable() {
			return 1
		}
		return 0
	})
	return m
}

func (m *metrics) describe(name, kind, help string, labels ...string) prometheus.Opts {
	name = "argocd_loom_" + name
	m.described = append(m.described, Metric{Name: name, Type: kind, Labels: labels, Help: help})
	return prometheus.Opts{Name: name, Help: help}
}

func (m *metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	counter := prometheus.NewCounterVec(prometheus.CounterOpts(m.describe(name, "counter", help, labels...)), labels)
	m.registry.MustRegister(counter)
	return counter
}

func (m *metrics) gauge(name, help string, read func() int64) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts(m.describe(name, "gauge", help)), func() float64 { return float64(read()) }))
}

func (m *metrics) histogram(name, help string, labels ...string) *prometheus.HistogramVec {
	described := m.describe(name, "histogram", help, labels...)
	upToArgoCDsTimeout := []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60}
	histogram := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: described.Name, Help: help, Buckets: upToArgoCDsTimeout}, labels)
	m.registry.MustRegister(histogram)
	return histogram
}

// count has no label that a tenant can choose, so the series stay few.
func (m *metrics) count(r *record) {
	if r.reached(unpackStage) {
		m.lookedUp("tree", r.reusedTree)
	}
	if r.reached(renderStage) {
		m.lookedUp("worker", r.reusedWorker)
	}
	m.caches.WithLabelValues("chart", "hit").Add(float64(r.reply.Charts.Hits))
	m.caches.WithLabelValues("chart", "miss").Add(float64(r.reply.Charts.Misses))
	if r.call != Generate {
		return
	}
	engine := cmp.Or(r.reply.Engines, "none")
	if strings.Contains(engine, "+") {
		engine = "pipeline"
	}
	m.renders.WithLabelValues(engine, r.result()).Inc()
	m.renderTimes.WithLabelValues(engine).Observe(r.total.Seconds())
	for stage, took := range r.times {
		m.stageTimes.WithLabelValues(string(stage)).Observe(took.Seconds())
	}
}

func (m *metrics) lookedUp(cache string, isHit bool) {
	result := "miss"
	if isHit {
		result = "hit"
	}
	m.caches.WithLabelValues(cache, result).Inc()
}
