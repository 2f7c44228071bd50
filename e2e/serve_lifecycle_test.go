package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v3/cmpserver/apiclient"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// gated is a server whose folder "held" renders only when the test lets it.
type gated struct {
	*served
	arrived chan string // the Application's name
	open    chan struct{}
}

func startGated(t *testing.T, concurrency int) *gated {
	t.Helper()
	g := &gated{arrived: make(chan string, 100), open: make(chan struct{})}
	gate := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		g.arrived <- strings.TrimPrefix(r.URL.Path, "/")
		select {
		case <-g.open:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(gate.Close)
	g.served = startServed(t, fmt.Sprintf("limits: {concurrency: %d, time: 1h, fetchTime: 1h}\ngrants: [{datasources: {gate: {url: %s/}}}]", concurrency, gate.URL), stack.Files{
		"held/a.yaml":  `{{ $_ := include "gate" .Env.ARGOCD_APP_NAME }}` + outputting("x"),
		"quick/a.yaml": outputting("x"),
	})
	return g
}

// send returns once the request runs or waits.
func (g *gated) send(ctx context.Context, t *testing.T, project, name string) <-chan error {
	t.Helper()
	inQueue := func() float64 {
		return g.Metric(t, "argocd_loom_queue_waiting") + g.Metric(t, "argocd_loom_queue_running")
	}
	before, result := inQueue(), make(chan error, 1)
	go func() {
		_, err := g.Generate(ctx, stack.Call{Root: g.root, Dir: "held", Project: project, Env: []string{"ARGOCD_APP_NAME=" + name}})
		result <- err
	}()
	stack.Eventually(t, name+" to come", func() error {
		if inQueue() <= before {
			return errors.New("it has not")
		}
		return nil
	})
	return result
}

func awaitEnd(t *testing.T, processes []stack.Process) {
	t.Helper()
	stack.Eventually(t, "the workers to end", func() error {
		for _, process := range processes {
			if left := stack.Family(process.Pid); len(left) > 0 && !left[0].IsZombie {
				return fmt.Errorf("%d runs on", process.Pid)
			}
		}
		return nil
	})
}

func wantEmpty(t *testing.T, folders ...string) {
	t.Helper()
	for _, folder := range folders {
		if left, err := os.ReadDir(folder); len(left) > 0 || err != nil {
			t.Errorf("%s still has %v, %v", folder, left, err)
		}
	}
}

func TestServeQueuesFairly(t *testing.T) {
	g := startGated(t, 1)
	var results []<-chan error
	for _, name := range []string{"crowd-1", "crowd-2", "crowd-3", "crowd-4", "bank-1", "shop-1", "bank-2"} {
		project, _, _ := strings.Cut(name, "-")
		results = append(results, g.send(t.Context(), t, project, name))
	}

	impatient, giveUp := context.WithCancel(t.Context())
	cancelled := g.send(impatient, t, "web", "web-1")
	giveUp()
	if err := <-cancelled; status.Code(err) != codes.Canceled {
		t.Errorf("the cancelled request got %v", err)
	}
	g.AwaitMetric(t, 6, "argocd_loom_queue_waiting")
	g.AwaitMetric(t, 1, "argocd_loom_renders_total", `result="cancelled"`)

	var order []string
	for range results {
		order = append(order, <-g.arrived)
		g.open <- struct{}{}
	}
	if want := []string{"crowd-1", "crowd-2", "bank-1", "shop-1", "crowd-3", "bank-2", "crowd-4"}; !slices.Equal(order, want) {
		t.Errorf("the order was %v, want %v", order, want)
	}
	for _, result := range results {
		if err := <-result; err != nil {
			t.Error(err)
		}
	}
}

func TestServeSaysWhereArgoCDsTimeWent(t *testing.T) {
	g := startGated(t, 1)
	g.send(t.Context(), t, "shop", "first")
	brief, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()
	if err := <-g.send(brief, t, "shop", "second"); err == nil {
		t.Fatal("it rendered")
	}
	// On a busy machine the client's own deadline can come before the reply.
	g.AwaitMetric(t, 1, "argocd_loom_renders_total", `result="limit"`)
	if got := g.lastRender(t).Error; !strings.Contains(got, "in the sidecar's queue and 0s of rendering") {
		t.Errorf("the error is %q", got)
	}
}

func TestServeDrains(t *testing.T) {
	t.Parallel()
	g := startGated(t, 1)
	running, waiting := g.send(t.Context(), t, "shop", "running"), g.send(t.Context(), t, "bank", "waiting")
	<-g.arrived
	family := stack.Family(g.Pid())
	g.Signal(t, syscall.SIGTERM)
	stack.Eventually(t, "the sockets to go", func() error {
		if left, _ := os.ReadDir(g.Sockets); len(left) > 0 {
			return fmt.Errorf("left: %v", left)
		}
		return nil
	})
	if _, err := g.Get("/readyz"); err == nil || !strings.Contains(err.Error(), "draining") {
		t.Errorf("/readyz gave %v", err)
	}
	if _, err := g.Get("/healthz"); err != nil {
		t.Error(err)
	}
	close(g.open)
	if err := errors.Join(<-running, <-waiting); err != nil {
		t.Error(err)
	}
	if code := g.Wait(); code != 0 {
		t.Errorf("exit code %d", code)
	}
	awaitEnd(t, family)
	wantEmpty(t, g.WorkDir)
}

func TestServeStopsAtASecondSignal(t *testing.T) {
	t.Parallel()
	g := startGated(t, 1)
	running := g.send(t.Context(), t, "shop", "running")
	<-g.arrived
	g.Signal(t, syscall.SIGTERM)
	g.Signal(t, syscall.SIGINT)
	if err := <-running; status.Code(err) != codes.Unavailable {
		t.Errorf("the request got %v", err)
	}
	g.Wait()
	wantEmpty(t, g.WorkDir, g.Sockets)
}

func TestServeStartsAfterAKill(t *testing.T) {
	t.Parallel()
	g := startGated(t, 2)
	running := g.send(t.Context(), t, "shop", "running")
	<-g.arrived
	g.wantValue(t, "x", "bank", "quick")
	family := stack.Family(g.Pid())
	leftovers, _ := filepath.Glob(filepath.Join(g.WorkDir, "*"))
	g.Signal(t, syscall.SIGKILL)
	if err := <-running; err == nil || len(leftovers) != 1 || len(family) < 5 {
		t.Fatalf("the request got %v, with the folders %v and %d processes", err, leftovers, len(family))
	}
	awaitEnd(t, family)

	g.Serve = stack.StartServe(t, g.ServeConfig)
	g.wantValue(t, "x", "shop", "quick")
	if _, err := os.Stat(leftovers[0]); !os.IsNotExist(err) {
		t.Errorf("the killed server's folder: %v", err)
	}
}

// supervisorsAndWorkers waits until each supervisor has started its worker, as
// a new spare's may not have yet.
func (g *gated) supervisorsAndWorkers(t *testing.T) (processes []stack.Process) {
	t.Helper()
	stack.Eventually(t, "each supervisor's worker", func() error {
		processes = stack.Family(g.Pid())[1:]
		for _, process := range processes {
			isItsWorker := func(other stack.Process) bool { return other.Parent == process.Pid }
			if process.Parent == g.Pid() && !process.IsZombie && !slices.ContainsFunc(processes, isItsWorker) {
				return fmt.Errorf("%d has none", process.Pid)
			}
		}
		return nil
	})
	return processes
}

func TestServeOutlivesItsWorkers(t *testing.T) {
	t.Parallel()
	g := startGated(t, 2)
	for _, killsSupervisors := range []bool{false, true} {
		running := g.send(t.Context(), t, "shop", "running")
		<-g.arrived
		g.wantValue(t, "x", "bank", "quick") // leaves an idle worker
		workers := g.supervisorsAndWorkers(t)
		for _, process := range workers {
			if isSupervisor := process.Parent == g.Pid(); isSupervisor == killsSupervisors {
				_ = syscall.Kill(process.Pid, syscall.SIGKILL)
			}
		}
		wantRefusal(t, <-running, "killed")
		awaitEnd(t, workers)
		// Neither the idle worker nor the spare may fail a request.
		g.wantValue(t, "x", "bank", "quick")
		g.wantValue(t, "x", "shop", "quick")
	}
}

func TestServeRefusesABadArchive(t *testing.T) {
	s := startServed(t, "", stack.Files{"app/a.yaml": outputting("x"), "zeros": strings.Repeat("0", 2<<20)})
	s.wantValue(t, "x", "shop", "app")
	// The tree is in the cache by now, and must not get round a new limit.
	for limits, words := range map[string]string{
		"repository: 1Mi":    "passes the size limit of 1Mi",
		"repository: 100":    "passes the size limit of 100",
		"repositoryFiles: 2": "passes the limit of 2 files",
	} {
		s.setPolicy(t, "limits: {"+limits+"}")
		_, err := s.render(t, "shop", "app")
		wantRefusal(t, err, words)
	}
	s.setPolicy(t, "")

	connection, err := apiclient.NewConnection(s.Socket("loom"))
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	const emptySHA256 = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	metadata := func(dir string) *apiclient.AppStreamRequest {
		return &apiclient.AppStreamRequest{Request: &apiclient.AppStreamRequest_Metadata{
			Metadata: &apiclient.ManifestRequestMetadata{AppRelPath: dir, Checksum: emptySHA256}}}
	}
	// Larger than gRPC's buffers, so that the error arrives only if the server reads on.
	chunks := slices.Repeat([]*apiclient.AppStreamRequest{{Request: &apiclient.AppStreamRequest_File{File: &apiclient.File{Chunk: make([]byte, 1<<20)}}}}, 4)
	var senders sync.WaitGroup
	for words, parts := range map[string][]*apiclient.AppStreamRequest{
		"no metadata came":           chunks,
		"does not have the checksum": append([]*apiclient.AppStreamRequest{metadata("app")}, chunks...),
		"archive is damaged: EOF":    {metadata("app")},
		"outside the repository":     append([]*apiclient.AppStreamRequest{metadata("../app")}, chunks...),
	} {
		senders.Go(func() {
			stream, err := apiclient.NewConfigManagementPluginServiceClient(connection).GenerateManifest(t.Context())
			for i := 0; err == nil && i < len(parts); i++ {
				err = stream.Send(parts[i])
			}
			if err == nil {
				_, err = stream.CloseAndRecv()
			}
			wantRefusal(t, err, words)
		})
	}
	senders.Wait()
	s.wantValue(t, "x", "shop", "app")
}
