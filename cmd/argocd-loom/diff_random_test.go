package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/internal/diff"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
)

var (
	fleetSeeds   = flag.Int("fleets", 9, "how many random fleets to try")
	fleetChanges = flag.Int("fleet-changes", 3, "how many random changes to try on each fleet")
)

// A quick diff renders only what a change can affect. For random changes to random
// fleets, it must give the answer of diff --strict, and name the objects in which
// the output of render differs. Render knows nothing of what is affected.
//
// A subtest's name is its seed: -fleets 500 -run TestQuickDiffMissesNothing/^123$ repeats one.
func TestQuickDiffMissesNothing(t *testing.T) {
	requirePrograms(t, "git")
	charts := serveFleetCharts(t)
	for seed := range *fleetSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c := &fleetCheckout{fleet: newFleet(t, seed, charts), t: t, dir: t.TempDir(), home: t.TempDir()}
			c.git("init", "--quiet", "--initial-branch=main")
			c.git("remote", "add", "origin", fleetRepo)
			c.files.write(t, c.dir)
			c.commit()
			c.git("tag", "base")
			before, failure := c.renderAll(c.files)
			if failure != "" || len(before) == 0 {
				t.Fatalf("the base must render: %s", failure)
			}
			for range *fleetChanges {
				c.tryChange(before)
				c.git("reset", "--quiet", "base")
			}
		})
	}
}

// serveFleetCharts returns the URL of a chart repository, or "" if there is no Helm.
func serveFleetCharts(t *testing.T) string {
	if found, err := needsProgram("needs:helm"); err != nil {
		t.Fatal(err)
	} else if !found {
		return ""
	}
	dir := t.TempDir()
	rendertest.Write(t, dir, map[string]string{
		"remote/Chart.yaml":        "{apiVersion: v2, name: remote, version: 1.0.0}",
		"remote/templates/a.yaml":  "{apiVersion: v1, kind: ConfigMap, metadata: {name: remote}, data: {values: {{ toJson .Values | quote }} }}",
		"objects/Chart.yaml":       "{apiVersion: v2, name: objects, version: 1.0.0}",
		"objects/templates/a.yaml": objectsTemplate,
		"index.yaml":               "entries: {remote: [{version: 1.0.0, urls: [remote-1.0.0.tgz]}], objects: [{version: 1.0.0, urls: [objects-1.0.0.tgz]}]}",
	})
	if out, err := exec.Command("helm", "package", dir+"/remote", dir+"/objects", "--destination", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	return server.URL
}

type fleetCheckout struct {
	*fleet
	t         *testing.T
	dir, home string
}

func (c *fleetCheckout) tryChange(before deployed) {
	head := maps.Clone(c.files)
	var edits []string
	for range 1 + c.IntN(4) {
		edits = append(edits, head.edit(c.Rand))
	}
	head.write(c.t, c.dir)
	isCommitted := c.IntN(2) == 0
	if isCommitted {
		c.commit()
	}
	report, code := c.diff("base")
	c.t.Logf("exit code %d for: %s", code, strings.Join(edits, "; "))

	after, failure := c.renderAll(head)
	if failure == "" {
		c.wantChanges(report, code, before, after)
		return
	}
	if code != exitDiffError {
		c.t.Errorf("got exit code %d, but render fails: %s", code, failure)
	}
	// The change that mends it has a broken base.
	c.commit()
	c.files.write(c.t, c.dir)
	if _, code := c.diff("HEAD"); code == 0 {
		c.t.Errorf("got exit code 0 for mending this: %s", failure)
	}
}

// diff returns the quick answer, and checks that it is the strict one.
func (c *fleetCheckout) diff(base string) (diff.Report, int) {
	run := func(flags ...string) (report diff.Report, code int) {
		stdout, stderr, code := c.loom("", append([]string{"diff", "--base", base, "--output", "json"}, flags...)...)
		if err := json.Unmarshal([]byte(stdout), &report); err != nil {
			c.t.Errorf("diff %s gives no report: %s", flags, stderr)
		}
		return report, code
	}
	quick, code := run()
	strict, strictCode := run("--strict")
	if code != strictCode || quick.Summary != strict.Summary || !reflect.DeepEqual(quick.Applications, strict.Applications) {
		c.t.Errorf("against %s, got exit code %d and\n%s\nbut --strict gives %d and\n%s", base, code, reportText(quick), strictCode, reportText(strict))
	}
	return quick, code
}

func reportText(report diff.Report) string {
	var text strings.Builder
	_ = report.WriteText(&text, diff.Folding{ShowRepeats: true}, false)
	return text.String()
}

// deployed holds the YAML of each object.
type deployed map[deployedID]string

type deployedID struct{ instance, owner, kind, name string }

// newDeployedID drops the owner of an Application, since a root's name is a matter of how it was found.
func newDeployedID(instance, owner, kind, name string) deployedID {
	if strings.HasPrefix(kind, "Application") || strings.Contains(owner, "root") {
		owner = ""
	}
	return deployedID{instance, owner, kind, name}
}

var ownerComment = regexp.MustCompile(`^# \w+ "(.*)"\n`)

// renderAll renders each root of the checkout and all below it.
func (c *fleetCheckout) renderAll(files fleetFiles) (objects deployed, failure string) {
	objects = deployed{}
	for _, root := range c.roots {
		args := []string{"render", "--recursive", cmp.Or(root.file, "-")}
		if root.instance != "" {
			args = append(args, "--instance", root.instance)
		}
		stdout, stderr, code := c.loom(root.manifest, args...)
		if code != 0 {
			return nil, stderr
		}
		if root.file != "" {
			objects[newDeployedID(root.instance, "", "Application", "root"+root.instance)] = files[root.file].text()
		}
		owner := ""
		for _, text := range strings.Split("\n"+stdout, "\n---\n")[1:] {
			if comment := ownerComment.FindStringSubmatch(text); comment != nil {
				owner, text = comment[1], text[len(comment[0]):]
			}
			var object struct {
				Kind     string
				Metadata struct{ Name string }
			}
			if err := yaml.Unmarshal([]byte(text), &object); err != nil {
				c.t.Fatal(err)
			}
			objects[newDeployedID(root.instance, owner, object.Kind, object.Metadata.Name)] = strings.TrimSpace(text)
		}
	}
	return objects, ""
}

func (c *fleetCheckout) wantChanges(report diff.Report, code int, before, after deployed) {
	var got, want []string
	for id, text := range after {
		if former, ok := before[id]; !ok {
			want = append(want, fmt.Sprint(id, diff.Added))
		} else if former != text {
			want = append(want, fmt.Sprint(id, diff.Changed))
		}
	}
	for id := range before {
		if _, ok := after[id]; !ok {
			want = append(want, fmt.Sprint(id, diff.Removed))
		}
	}
	for _, app := range report.Applications {
		for _, object := range app.Objects {
			id := newDeployedID(app.Instance, app.Name, object.Kind, object.Name)
			if object.FormerName == "" {
				got = append(got, fmt.Sprint(id, object.Status))
				continue
			}
			former := newDeployedID(app.Instance, app.Name, object.Kind, object.FormerName)
			got = append(got, fmt.Sprint(id, diff.Added), fmt.Sprint(former, diff.Removed))
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) || code != min(len(want), exitDifferent) {
		c.t.Errorf("got exit code %d and %q,\nbut the renders differ in %q\n%s", code, got, want, reportText(report))
	}
}

func (c *fleetCheckout) loom(stdin string, args ...string) (stdout, stderr string, code int) {
	if c.charts != "" {
		args = append(args, "--allow-url", c.charts+"/")
	}
	var out, log bytes.Buffer
	cmd := exec.Command("argocd-loom", args...)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), "TEST_CACHE_HOME="+c.home)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &log
	if err := cmd.Run(); cmd.ProcessState == nil {
		c.t.Fatal(err)
	}
	return out.String(), log.String(), cmd.ProcessState.ExitCode()
}

func (c *fleetCheckout) git(args ...string) { runGit(c.t, c.dir, args...) }

func (c *fleetCheckout) commit() {
	c.git("add", "--all")
	c.git("commit", "--quiet", "--allow-empty", "--message=Change")
}
