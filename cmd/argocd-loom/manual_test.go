package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/docgen"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
)

// notRun matches a command that needs a cluster or a server, or would run this test again.
// e2e runs the tutorial's.
var notRun = regexp.MustCompile(`(?m)(^\$|\|) (go test|kubectl|oc|docker|curl|argocd|helm (install|upgrade|uninstall)|argocd-loom (serve|status|install verify))\s`)

// programsOf lists what a page needs besides sh and argocd-loom.
var programsOf = map[string][]string{
	"docs/tutorial.md":         {"git"},
	"docs/diff.md":             {"git"},
	"docs/configuration.md":    {"git"},
	"docs/sops.md":             {"age-keygen", "sops"},
	"docs/engines/helmfile.md": {"helm", "helmfile"},
}

var schemaOf = map[string]string{
	"loom.yaml":         "loom.schema.json",
	"policy.yaml":       "policy.schema.json",
	".argocd-loom.yaml": "argocd-loom.schema.json",
}

// TestManual follows each page as a reader would, outside the checkout but with
// a copy of its examples. It saves each YAML block that starts with "# FILE", and
// runs each console block and compares its output.
func TestManual(t *testing.T) {
	pages, err := docgen.ReadManual("../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages {
		if !slices.ContainsFunc(page.Blocks, func(b docgen.Block) bool { return b.Language == "console" || b.File() != "" }) {
			if page.Name == "README.md" || programsOf[page.Name] != nil {
				t.Errorf("%s has no commands to run", page.Name)
			}
			continue
		}
		t.Run(page.Name, func(t *testing.T) {
			t.Parallel()
			requirePrograms(t, append([]string{"sh"}, programsOf[page.Name]...)...)
			reader := newTerminal(t)
			for _, block := range page.Blocks {
				if name := block.File(); name != "" {
					reader.save(t, name, block.Text)
				} else if block.Language == "console" && !notRun.MatchString(block.Text) {
					reader.follow(t, block.Text)
				}
			}
		})
	}
}

// terminal keeps its working directory between commands.
type terminal struct{ home, dir string }

func newTerminal(t *testing.T) *terminal {
	home := t.TempDir()
	dir := filepath.Join(home, "argocd-loom")
	for _, folder := range []string{"examples", "helm-chart"} {
		if err := os.CopyFS(filepath.Join(dir, folder), os.DirFS("../../"+folder)); err != nil {
			t.Fatal(err)
		}
	}
	return &terminal{home, dir}
}

func (r *terminal) save(t *testing.T, name, text string) {
	if schema := schemaOf[filepath.Base(name)]; schema != "" {
		if err := validate(t, schema, text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	rendertest.Write(t, r.dir, map[string]string{name: text})
}

func (r *terminal) follow(t *testing.T, transcript string) {
	for _, entry := range strings.Split("\n"+strings.ReplaceAll(transcript, "\\\n", ""), "\n$ ")[1:] {
		command, want, _ := strings.Cut(entry, "\n")
		got, err := r.run(t, command)
		if want == "" && err != nil || !isOutput(want, got) {
			t.Fatalf("$ %s\n%s(%v)\nbut the page shows:\n%s", command, got, err, want)
		}
	}
}

func (r *terminal) run(t *testing.T, command string) (string, error) {
	// The argocd-loom on the tests' PATH is this package, already built.
	command = strings.ReplaceAll(command, "go run ./cmd/argocd-loom", "argocd-loom")
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `trap 'printf %s "$PWD" > "$HOME/pwd"' EXIT; `+command)
	cmd.Dir = r.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com"}
	out, err := cmd.CombinedOutput()
	dir, readErr := os.ReadFile(filepath.Join(r.home, "pwd"))
	if readErr != nil {
		t.Fatal(readErr)
	}
	r.dir = string(dir)
	return string(out), err
}

// isOutput compares whole texts. A line "..." stands for any lines, and "..." in a line for any text.
func isOutput(shown, got string) bool {
	pattern := regexp.QuoteMeta(strings.TrimRight(shown, "\n") + "\n")
	pattern = regexp.MustCompile(`(?m)^ *\\\.\\\.\\\.\n`).ReplaceAllString(pattern, `(?:.*\n)*`)
	pattern = strings.ReplaceAll(pattern, `\.\.\.`, `.*`)
	return regexp.MustCompile(`^` + pattern + `$`).MatchString(strings.TrimRight(got, "\n") + "\n")
}

func TestOutputOfTheManualCanDiffer(t *testing.T) {
	for shown, want := range map[string]bool{
		"a\nb c\nd\n": true, "...\nb c\n...\n": true, "a\nb ...\nd": true,
		"": false, "a\nb c\n": false, "...\nb\n...\n": false, "a...d\n": false, "...\nd\n...\na\n": false,
	} {
		if isOutput(shown, "a\nb c\nd\n") != want {
			t.Errorf("isOutput(%q) is not %v", shown, want)
		}
	}
}
