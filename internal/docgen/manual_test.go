package docgen

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

var (
	heading      = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
	markdownLink = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	docsPath     = regexp.MustCompile(`\bdocs/[\w/-]+\.md(#[\w-]+)?`)
)

func readManual(t *testing.T) map[string]Page {
	pages, err := ReadManual(root)
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]Page{}
	for _, page := range pages {
		byName[page.Name] = page
	}
	return byName
}

// exists reports whether a path from the root, with an optional #anchor as GitHub makes them, leads somewhere.
func exists(manual map[string]Page, target string) bool {
	name, anchor, hasAnchor := strings.Cut(target, "#")
	if !hasAnchor {
		_, err := fs.Stat(os.DirFS(root), name)
		return err == nil
	}
	return slices.ContainsFunc(heading.FindAllStringSubmatch(manual[name].Prose, -1), func(match []string) bool {
		return anchor == strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
	})
}

// sources returns the files that users or contributors read besides the manual. Tests make up paths of their own.
func sources(t *testing.T) map[string]string {
	files, texts := os.DirFS(root), map[string]string{}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", ".bin", "dist", "docs", "testdata", "node_modules"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := fs.ReadFile(files, name)
		if strings.HasSuffix(name, "_test.go") {
			text = []byte(strings.Join(regexp.MustCompile(`(?m)^\s*// .*`).FindAllString(string(text), -1), "\n"))
		}
		texts[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

func TestNoLinkIsBroken(t *testing.T) {
	manual := readManual(t)
	if !exists(manual, "README.md#limits") || exists(manual, "README.md#limit") || exists(manual, "docs/none.md") {
		t.Fatal("good and broken links are not told apart")
	}
	linked := map[string]bool{"README.md": true}
	for name, page := range manual {
		for _, match := range markdownLink.FindAllStringSubmatch(page.Prose, -1) {
			target := path.Join(path.Dir(name), match[1])
			if strings.HasPrefix(match[1], "#") {
				target = name + match[1]
			} else {
				linked[strings.Split(target, "#")[0]] = true
			}
			if !strings.HasPrefix(match[1], "https://") && !exists(manual, target) {
				t.Errorf("%s links to %s, which does not exist", name, match[1])
			}
		}
	}
	for name := range manual {
		if !linked[name] {
			t.Errorf("no page links to %s", name)
		}
	}
	for name, text := range sources(t) {
		for _, target := range docsPath.FindAllString(text, -1) {
			if !exists(manual, target) {
				t.Errorf("%s names %s, which does not exist", name, target)
			}
		}
	}
}

// Readers search the page for the message that they see, so it must follow the code's wording.
func TestTroubleshootingQuotesRealMessages(t *testing.T) {
	_, ours, _ := strings.Cut(readManual(t)["docs/troubleshooting.md"].Prose, "## Messages from argocd-loom\n")
	messages := regexp.MustCompile("(?m)^### `(.+)`$").FindAllStringSubmatch(ours, -1)
	if len(messages) == 0 {
		t.Fatal("the page quotes no message")
	}
	var literals strings.Builder
	for name, text := range sources(t) {
		if strings.HasSuffix(name, ".go") {
			literals.WriteString(strings.Join(regexp.MustCompile(`".*"`).FindAllString(text, -1), "\n"))
		}
	}
	for _, message := range messages {
		if !strings.Contains(literals.String(), message[1]) {
			t.Errorf("no message says %q", message[1])
		}
	}
}
