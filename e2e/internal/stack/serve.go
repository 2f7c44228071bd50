package stack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
)

// Serving reports whether SIDECAR=serve asks for `argocd-loom serve` wherever
// a test starts a [Sidecar] that would run `argocd-loom generate`.
func Serving() bool { return os.Getenv("SIDECAR") == "serve" }

// ServeConfig describes one `argocd-loom serve`.
type ServeConfig struct {
	Args []string
	// Env, Path and WorkDir are as in a [Sidecar].
	Env, Path []string
	WorkDir   string
	// Sockets is the folder for its sockets. The default is a new one.
	Sockets string
}

// Serve is a running `argocd-loom serve`.
type Serve struct {
	ServeConfig
	*server
	url string
}

// StartServe returns once the server is ready.
func StartServe(t TB, config ServeConfig) *Serve {
	t.Helper()
	config.WorkDir, config.Sockets = cmp.Or(config.WorkDir, TempDir(t)), cmp.Or(config.Sockets, TempDir(t))
	address := loopback(freePort(t))
	s := &Serve{ServeConfig: config, url: "http://" + address}
	s.server = startServer(t, "serve", "argocd-loom", append([]string{"serve", "--listen", address}, config.Args...),
		append([]string{"ARGOCD_PLUGINSOCKFILEPATH=" + config.Sockets, "ARGOCD_CMP_WORKDIR=" + config.WorkDir, pathWith(config.Path...)}, config.Env...))
	s.hasWorkers = true
	s.await(t, func() error {
		_, err := s.Get("/readyz")
		return err
	})
	return s
}

// StartServe adds `argocd-loom serve` to the repo-server.
func (r *RepoServer) StartServe(t TB, config ServeConfig) *Serve {
	t.Helper()
	config.Sockets = r.sockets
	s := StartServe(t, config)
	r.sidecars = append(r.sidecars, s.server)
	return s
}

// serveInPlaceOf starts a server for one plugin.yaml, whose flags for generate are given.
// The repo-server gets only that plugin's socket, under the plugin's name.
func (r *RepoServer) serveInPlaceOf(t TB, sidecar Sidecar, name string, generateFlags []string, discovers bool) *Serve {
	t.Helper()
	flags := pflag.NewFlagSet("generate", pflag.ContinueOnError)
	policy, optional := flags.String("policy", "", ""), flags.Bool("policy-optional", false, "")
	engine, asPlugin := flags.String("engine", "", ""), flags.String("as-plugin", "", "")
	check(t, flags.Parse(generateFlags))
	own := cmp.Or(*asPlugin, map[string]string{"": "loom", "gomplate": "gomplate", "ytt": "carvel-ytt", "openshift": "oc-template"}[*engine])
	if discovers {
		own = "loom-discover"
	}
	s := StartServe(t, ServeConfig{Env: sidecar.Env, Path: sidecar.Path, WorkDir: sidecar.WorkDir,
		Args: []string{"--policy=" + *policy, fmt.Sprint("--policy-optional=", *optional), fmt.Sprint("--discover=", discovers)}})
	check(t, os.Link(s.Socket(own), filepath.Join(r.sockets, name+".sock")))
	return s
}

// Socket returns the path of a plugin's socket.
func (s *Serve) Socket(plugin string) string { return filepath.Join(s.Sockets, plugin+".sock") }

// Get returns the body of a probe or the metrics. Any status but 200 is an error.
func (s *Serve) Get(path string) (string, error) {
	response, err := http.Get(s.url + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// Metric sums the series of a metric that have all the labels, which are written as name="value".
func (s *Serve) Metric(t TB, name string, labels ...string) (sum float64) {
	t.Helper()
	text, err := s.Get("/metrics")
	check(t, err)
	for line := range strings.Lines(text) {
		series, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		own, ownLabels, _ := strings.Cut(strings.TrimSuffix(series, "}"), "{")
		lacks := func(label string) bool { return !slices.Contains(strings.Split(ownLabels, ","), label) }
		if own == name && !slices.ContainsFunc(labels, lacks) {
			number, err := strconv.ParseFloat(value, 64)
			check(t, err)
			sum += number
		}
	}
	return sum
}

// AwaitMetric waits until [Serve.Metric] is want.
func (s *Serve) AwaitMetric(t TB, want float64, name string, labels ...string) {
	t.Helper()
	Eventually(t, name, func() error {
		if got := s.Metric(t, name, labels...); got != want {
			return fmt.Errorf("it is %v, want %v", got, want)
		}
		return nil
	})
}

// LogLine is a line of the server's log.
type LogLine struct {
	Level, Msg, Application, Project, Revision, Plugin, Engine, Result, Error string

	Objects      int
	Warnings     []string
	TotalMS      float64 `json:"total_ms"`
	RenderMS     float64 `json:"render_ms"`
	ReusedTree   bool    `json:"reused_tree"`
	ReusedWorker bool    `json:"reused_worker"`
}

// Log returns the lines that have this message. Every line must be JSON.
func (s *Serve) Log(t TB, message string) (lines []LogLine) {
	t.Helper()
	for text := range strings.Lines(s.LogText(t)) {
		var line LogLine
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			t.Fatalf("the log has a line that is not JSON: %.300s", text)
		}
		if line.Msg == message {
			lines = append(lines, line)
		}
	}
	return lines
}

// LogText returns all that the server has printed.
func (s *Serve) LogText(t TB) string { return Read(t, s.log) }

// Pid returns the server's process id.
func (s *Serve) Pid() int { return s.pid }

// Signal sends a signal to the server alone.
func (s *Serve) Signal(t TB, signal syscall.Signal) { check(t, syscall.Kill(s.pid, signal)) }

// Wait returns the exit code once the server has ended.
func (s *Serve) Wait() int {
	<-s.exited
	return s.ending.ExitCode()
}
