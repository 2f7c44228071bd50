package preview

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

const testRepo = "https://git.example.com/deploy"

// files maps paths to contents. "-> x" is a symlink, and "" is no file.
type files map[string]string

func openSession(t *testing.T) *Session {
	t.Helper()
	root := t.TempDir()
	session, err := Open(t.Context(), Config{Options: sandbox.Options{Policy: policy.Default()}, Root: root,
		Repos: map[string]string{testRepo: root}, ClusterFiles: []string{filepath.Join(root, "clusters.yaml")}})
	must(t, err)
	t.Cleanup(func() { must(t, session.Close()) })
	return session
}

func (f files) side(t *testing.T, session *Session) *Side {
	t.Helper()
	dir, err := os.MkdirTemp(session.TempDir(), "")
	must(t, err)
	for name, text := range f {
		if text == "" {
			continue
		}
		name = filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			must(t, os.Symlink(target, name))
		} else {
			must(t, os.WriteFile(name, []byte(text), 0o600))
		}
	}
	return session.Side(dir)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func application(name, source string) string {
	return fmt.Sprintf("---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s}\nspec: {destination: {}, source: {repoURL: %s, %s}}\n", name, testRepo, source)
}

func applicationSet(name, generator string) string {
	return fmt.Sprintf("---\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: %s}\nspec: {generators: [%s], template: {metadata: {name: '{{path.basename}}{{name}}'}}}\n", name, generator)
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func cluster(name string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: a, labels: {argocd.argoproj.io/secret-type: cluster}}, stringData: {name: " + name + "}}"
}

func TestChangesAffectWhatWouldRenderOtherwise(t *testing.T) {
	before := files{
		"apps.yaml": application("plain", "path: plain") + application("reader", "path: reader, plugin: {name: gomplate}") +
			application("linked", "path: link") + application("absent", "path: later/app") + application("overlay", "path: overlay") +
			applicationSet("folders", "{git: {repoURL: "+testRepo+", directories: [{path: teams/*}]}}") + applicationSet("clusters", "{clusters: {}}"),
		"plain/a.yaml":               configMap("a"),
		"reader/a.yaml":              configMap(`{{ file.Read "../shared/name" }}-{{ file.Exists "../optional/flag" }}`),
		"shared/name":                "a",
		"link":                       "-> one",
		"one/a.yaml":                 configMap("one"),
		"two/app/a.yaml":             configMap("two"),
		"overlay/kustomization.yaml": "resources: [../base]",
		"base/kustomization.yaml":    "resources: [a.yaml]",
		"base/a.yaml":                configMap("base"),
		"teams/a/file":               "a",
		"clusters.yaml":              cluster("east"),
	}
	session := openSession(t)
	base := before.side(t, session)
	apps, err := base.Find(t.Context(), "apps.yaml", nil)
	must(t, err)
	results := base.Walk(t.Context(), apps, Walk{})

	for name, c := range map[string]struct {
		edit files
		want string
	}{
		"unrelated file":       {files{"README.md": "a", "shared/other": "a"}, ""},
		"edited":               {files{"plain/a.yaml": configMap("b")}, "plain"},
		"added":                {files{"plain/b.yaml": configMap("b")}, "plain"},
		"folder removed":       {files{"plain/a.yaml": ""}, "plain"},
		"override added":       {files{"plain/.argocd-source.yaml": "directory: {exclude: a.yaml}"}, "plain"},
		"shared file":          {files{"shared/name": "b"}, "reader"},
		"optional file":        {files{"optional/flag": "a"}, "reader"},
		"link's target":        {files{"one/a.yaml": configMap("b")}, "linked"},
		"link moved":           {files{"link": "-> plain"}, "linked"},
		"folder appears":       {files{"later/app/a.yaml": configMap("a")}, "absent"},
		"link supplies folder": {files{"later": "-> two"}, "absent"},
		"base":                 {files{"base/a.yaml": configMap("b")}, "overlay"},
		"generator's folder":   {files{"teams/b/file": "b"}, "folders"},
		"cluster renamed":      {files{"clusters.yaml": cluster("west")}, "clusters"},
	} {
		t.Run(name, func(t *testing.T) {
			after := maps.Clone(before)
			maps.Copy(after, c.edit)
			head := after.side(t, session)
			changes := NewChanges(base, head, slices.Collect(maps.Keys(c.edit)))
			var affected []string
			differs := false
			for _, old := range results {
				fresh := head.Render(t.Context(), old.Application)
				same := fresh.Digest == old.Digest && fresh.Failure == old.Failure
				differs = differs || !same
				switch {
				case !changes.Affect(old) && (!same || changes.Affect(fresh)):
					t.Errorf("%s is taken as unaffected", old.Application)
				// A set may be expanded again for nothing, which costs little.
				case changes.Affect(old) && (!same || old.Application.Kind != KindSet):
					affected = append(affected, old.Application.Name)
				}
			}
			if got := strings.Join(affected, " "); got != c.want || differs != (c.want != "") {
				t.Errorf("affected %q, want %q; some result differs: %t", got, c.want, differs)
			}
		})
	}
}

func TestFindAndWalk(t *testing.T) {
	for name, c := range map[string]struct {
		repo files
		want string
	}{
		"templates and patches are not Applications": {files{
			"a.YML":                  "\ufeff" + strings.ReplaceAll(application("real", "path: app"), "\n", "\r\n"),
			"chart/Chart.yaml":       "name: a",
			"chart/templates/a.yaml": application("helm", "path: app"),
			"gomplate.yaml":          "{{ range .apps }}\n" + application("{{ .name }}", "path: app") + "{{ end }}",
			"ytt.yaml":               "#@ load(\"@ytt:data\", \"data\")\n" + application("ytt", "path: app"),
			"go.yaml":                application(`"{{ .name }}"`, "path: app"),
			"patch.yaml":             "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: patch}\nspec: {project: a}",
			"app/a.yaml":             configMap("a"),
		}, "real chart!"},
		"a broken file is not passed over": {files{"a.yaml": application("a", "path: [")}, "a.yaml!"},
		"what a parent makes of a file replaces it": {files{
			"root.yaml":               application("root", "path: apps"),
			"apps/kustomization.yaml": "{resources: [a.yaml], namePrefix: prod-}",
			"apps/a.yaml":             application("a", "path: app"),
			"app/a.yaml":              configMap("a"),
		}, "root root>prod-a"},
		"a root among its children": {files{
			"apps/a.yaml":    application("a", "path: app"),
			"apps/root.yaml": application("root", "path: apps"),
			"app/a.yaml":     configMap("a"),
		}, "root root>a"},
		"two that manage each other": {files{"a/b.yaml": application("b", "path: b"), "b/a.yaml": application("a", "path: a")}, "b b>a"},
		"a child with its parent's name": {files{
			"root.yaml":  application("root", "path: hub"),
			"hub/a.yaml": application("root", "path: app"),
			"app/a.yaml": configMap("a"),
		}, "root root>root"},
	} {
		t.Run(name, func(t *testing.T) {
			side := c.repo.side(t, openSession(t))
			apps, err := side.Find(t.Context(), ".", nil)
			must(t, err)
			var got []string
			for _, result := range side.Walk(t.Context(), apps, Walk{Recursive: true}) {
				line := result.Application.Name
				if parent := result.Application.Parent; parent != nil {
					line = parent.Name + ">" + line
				}
				if result.Failure != "" {
					line += "!"
				}
				got = append(got, line)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestKindsSurviveTheWayFromAWorker(t *testing.T) {
	const plugin = ", plugin: {name: gomplate}"
	side := files{
		"apps.yaml": application("bad", "path: bad"+plugin) + application("ungranted", "path: ungranted"+plugin) +
			application("deep", "path: deep"+plugin) + application("endless", "path: endless"+plugin) +
			application("foreign", "path: bad, plugin: {name: another}") + applicationSet("live", "{scmProvider: {}}"),
		"bad/a.yaml":       `{{ fail "argocd-loom: not granted" }}`,
		"ungranted/a.yaml": `{{ include "http://127.0.0.1:1/a" }}`,
		"deep/a.yaml":      `{{ define "x" }}{{ tmpl.Exec "x" }}{{ end }}{{ tmpl.Exec "x" }}`,
		"endless/a.yaml":   `{{ strings.Repeat 10000000000 "x" }}`,
	}.side(t, openSession(t))
	apps, err := side.Find(t.Context(), "apps.yaml", nil)
	must(t, err)
	got := map[string]fault.Kind{}
	for _, result := range side.Walk(t.Context(), apps, Walk{}) {
		got[result.Application.Name] = result.Kind
	}
	want := map[string]fault.Kind{"bad": fault.BadInput, "ungranted": fault.NotGranted, "deep": fault.Limit,
		"endless": fault.Limit, "foreign": fault.Unsupported, "live": fault.Unsupported}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
