package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

var soakRenders = flag.Int("renders", 600, "the renders of TestServeSoak")

const soakProjects = 20

// soakApps render the value that the request gives them, but for the runaways.
var soakApps = stack.Files{
	"gomplate/a.yaml":     outputting("{{ .Values.WHO }}"),
	"ytt/schema.yaml":     "#@data/values-schema\n---\nwho: nobody\n",
	"ytt/a.yaml":          "#@ load(\"@ytt:data\", \"data\")\n" + outputting("#@ data.values.who"),
	"openshift/a.yaml":    passwordTemplate,
	"kustomize/loom.yaml": "version: 1\nsteps: [{envsubst: {}}, {kustomize: {inline: {namespace: shop}}}]\n",
	"kustomize/a.yaml":    outputting("${WHO}"),
	"granted/a.yaml":      `{{ $_ := getenv "SOAK_SECRET" }}` + outputting("{{ .Values.WHO }}"),

	"memory/a.yaml":    outputting("#@ len(list(range(2000000000)))"),
	"recursion/a.yaml": `{{ define "x" }}{{ tmpl.Exec "x" }}{{ end }}{{ tmpl.Exec "x" }}`,
	"time/a.yaml":      "{{ range 100000000000 }}{{ end }}",
}

// soak sends a server renders of every outcome, and counts them.
type soak struct {
	*served
	// changes is odd while the policy is being changed.
	changes, kills atomic.Int64
	passwords      sync.Map

	mutex    sync.Mutex
	outcomes map[string]int
}

// soakPolicy is in turn one that grants the first project a variable, one that does not, and a broken one.
func soakPolicy(change int64) (text string, grants, isBroken bool) {
	const limits = "limits: {time: 5s, concurrency: 4}\n"
	switch change % 3 {
	case 0:
		return limits + "grants: [{projects: [team-0], env: [SOAK_SECRET]}]", true, false
	case 1:
		return limits, false, false
	}
	return limits + "grnts: []", false, true
}

func (s *soak) changePolicy(t *testing.T) (isBroken bool) {
	text, _, isBroken := soakPolicy((s.changes.Add(1) + 1) / 2)
	s.setPolicy(t, text)
	s.changes.Add(1)
	return isBroken
}

// killOne kills a worker or a supervisor, busy or not.
func (s *soak) killOne(random *rand.Rand) {
	if workers := stack.Family(s.Pid())[1:]; len(workers) > 0 {
		s.kills.Add(1)
		_ = syscall.Kill(workers[random.IntN(len(workers))].Pid, syscall.SIGKILL)
	}
}

// renderOne returns the outcome, or an error if no policy of its time explains it.
func (s *soak) renderOne(ctx context.Context, number int) (outcome string, err error) {
	random := rand.New(rand.NewPCG(uint64(number), 0))
	who, project := fmt.Sprint("render-", number), fmt.Sprint("team-", random.IntN(soakProjects))
	folder := []string{"gomplate", "ytt", "openshift", "kustomize", "granted"}[random.IntN(5)]
	var refusal string
	switch chance := random.IntN(1000); {
	case number%500 == 250:
		folder, refusal = "time", "time limit"
	case chance < 5:
		folder, refusal = "memory", "limit"
	case chance < 15:
		folder, refusal = "recursion", "limit"
	case chance < 35:
		folder = []string{folder, "time"}[chance%2]
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer time.AfterFunc(time.Duration(random.IntN(100))*time.Millisecond, cancel).Stop()
	}
	// Some send the whole folder, whose tree is kept, and the others only their own.
	call := stack.Call{Root: s.root, Dir: folder, Project: project, Env: []string{"ARGOCD_ENV_WHO=" + who}}
	if random.IntN(2) == 0 {
		call.Root, call.Dir = filepath.Join(s.root, folder), "."
	}

	firstPolicy := s.changes.Load() / 2
	objects, err := s.Generate(ctx, call)
	message := fmt.Sprint(err)
	switch {
	case err != nil && ctx.Err() != nil:
		return "cancelled", nil
	case err != nil && !strings.Contains(message, "argocd-loom: "), strings.Contains(message, tenantCanary):
		return "", fmt.Errorf("%s got an error that is not ours, or has a secret: %w", who, err)
	case s.kills.Load() > 0 && strings.Contains(message, "killed"):
		return "killed", nil
	}
	for change := firstPolicy; change <= (s.changes.Load()+1)/2; change++ {
		_, grants, isBroken := soakPolicy(change)
		switch {
		case isBroken:
			if strings.Contains(message, "policy.yaml:") {
				return "broken policy", nil
			}
		case refusal != "":
			if strings.Contains(message, refusal) {
				return "runaway", nil
			}
		case folder == "granted" && (!grants || project != "team-0"):
			if strings.Contains(message, "not granted") {
				return "not granted", nil
			}
		case err == nil:
			return "right", s.checkObjects(objects, who, project)
		}
	}
	return "", fmt.Errorf("%s of %s in %s gave %v, %w", who, folder, project, objects.IDs(), err)
}

func (s *soak) checkObjects(objects stack.Objects, who, project string) error {
	if len(objects) != 1 {
		return fmt.Errorf("%s got %v", who, objects.IDs())
	}
	data, _ := objects[0].Object["data"].(map[string]any)
	if data["value"] != who {
		return fmt.Errorf("%s got %v", who, data)
	}
	if password := data["password"]; password != nil {
		first, _ := s.passwords.LoadOrStore(project, password)
		owner, _ := s.passwords.LoadOrStore(password, project)
		if first != password || owner != project {
			return fmt.Errorf("%s in %s got a new password, or that of %v", who, project, owner)
		}
	}
	return nil
}

func (s *soak) run(t *testing.T, from, to int) {
	random := rand.New(rand.NewPCG(uint64(from), 1))
	var renders errgroup.Group
	renders.SetLimit(8)
	isBroken := false
	for number := from; number < to && !t.Failed(); number++ {
		if number%200 == 50 || isBroken && number%10 == 0 {
			isBroken = s.changePolicy(t)
		}
		if number%50 == 25 {
			s.killOne(random)
		}
		renders.Go(func() error {
			outcome, err := s.renderOne(t.Context(), number)
			if err != nil {
				t.Error(err)
			}
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.outcomes[outcome]++
			return nil
		})
	}
	_ = renders.Wait() // they report through t
}

// usage is what the server holds between requests.
type usage struct {
	ServerMiB, AllMiB, LargestWorkerMiB int64
	Files, Goroutines                   int
	// Descriptors and Processes leave out those of the workers that the server counts.
	Descriptors, Processes, IdleWorkers int
}

func (s *soak) usage(t *testing.T) (u usage) {
	s.AwaitMetric(t, 0, "argocd_loom_queue_running")
	s.AwaitMetric(t, 0, "argocd_loom_workers_busy")
	time.Sleep(2 * time.Second) // for a round of upkeep, and the removals
	family := stack.Family(s.Pid())
	u.IdleWorkers, u.Goroutines = int(s.Metric(t, "argocd_loom_workers_idle")), int(s.Metric(t, "go_goroutines"))
	const processesEach, descriptorsEach = 2, 3
	u.Processes, u.Descriptors = len(family)-processesEach*u.IdleWorkers, family[0].Descriptors-descriptorsEach*u.IdleWorkers
	u.ServerMiB = family[0].Memory >> 20
	for _, process := range family {
		u.AllMiB += process.Memory >> 20
	}
	for _, process := range family[1:] {
		u.LargestWorkerMiB = max(u.LargestWorkerMiB, process.Memory>>20)
	}
	err := filepath.WalkDir(s.WorkDir, func(string, fs.DirEntry, error) error {
		u.Files++
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	return u
}

func TestServeSoak(t *testing.T) {
	first, _, _ := soakPolicy(0)
	s := &soak{served: startServed(t, first, soakApps, "SOAK_SECRET="+tenantCanary), outcomes: map[string]int{}}
	atStart := s.usage(t)
	t.Logf("at the start: %+v", atStart)
	rounds := min(10, max(1, *soakRenders/300))
	var seen []usage
	for round := range rounds {
		s.run(t, *soakRenders*round/rounds, *soakRenders*(round+1)/rounds)
		seen = append(seen, s.usage(t))
		t.Logf("after %d: %+v", *soakRenders*(round+1)/rounds, seen[round])
	}
	t.Logf("outcomes: %v, with %d kills and %d changes of the policy", s.outcomes, s.kills.Load(), s.changes.Load()/2)
	for _, outcome := range []string{"right", "runaway", "cancelled", "not granted", "broken policy"} {
		if s.outcomes[outcome] == 0 {
			t.Errorf("no render ended as %q", outcome)
		}
	}
	if s.outcomes["killed"] > int(s.kills.Load()) {
		t.Error("one kill failed several renders")
	}

	// A leak of one descriptor, process, goroutine or file for each kill would break these bounds.
	last, warm := seen[len(seen)-1], seen[0]
	if last.Processes > atStart.Processes || last.Descriptors > atStart.Descriptors+2 || last.Goroutines > atStart.Goroutines+4 ||
		last.Files > warm.Files*3/2 || last.ServerMiB > warm.ServerMiB*3/2+8 {
		t.Errorf("it went from %+v by way of %+v to %+v", atStart, warm, last)
	}
	if slices.ContainsFunc(seen, func(u usage) bool { return u.AllMiB-u.ServerMiB > 512+64 }) {
		t.Error("the idle workers and the spare hold more than half of limits.memory")
	}
	family := stack.Family(s.Pid())
	s.Signal(t, syscall.SIGTERM)
	s.Wait()
	awaitEnd(t, family)
	wantEmpty(t, s.WorkDir, s.Sockets)
}
