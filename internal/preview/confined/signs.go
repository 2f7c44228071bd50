package confined

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/preview"
)

var (
	argoVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`argoproj\.io/(v1alpha1|\{\{|\$)`) })
	argoKind    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`kind\b.*\bApplication(Set)?\b`) })
	gitURL      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\w+://|\w+@)[^\s"'\\,{}\[\]]+`) })
	// namedPaths match a path field, the same as a Helm parameter or in a JSON patch, and
	// a lent value file. Each starts with fixed text, which makes the search many times faster.
	namedPaths = sync.OnceValue(func() (patterns []*regexp.Regexp) {
		const (
			field   = `["']?(?::|\s+value:)[ \t]*[\\"']*`
			patched = `["',\s]+value["']?:[ \t]*["']*`
			value   = `([^\s"'\\,}\]]+)`
		)
		for _, start := range []string{"path" + field, "Path" + field, "/path" + patched, `\$\w+/`} {
			patterns = append(patterns, regexp.MustCompile(start+value))
		}
		return patterns
	})
)

// signsIn looks through templates and values without running them. Unseen says
// that they go to templates which are not among them.
func signsIn(texts [][]byte, unseen bool, repoNames []string) (signs preview.Signs) {
	var hasVersion, hasKind, hasRepoURL bool
	for _, text := range texts {
		hasVersion = hasVersion || argoVersion().Match(text)
		hasRepoURL = hasRepoURL || bytes.Contains(text, []byte("repoURL")) || bytes.Contains(text, []byte("repoUrl"))
	}
	for _, text := range texts {
		hasKind = hasKind || hasVersion && namesApplicationKind(text)
		if unseen && hasRepoURL && bytes.Contains(text, []byte("repoU")) {
			signs.URLs = append(signs.URLs, findURLs(text)...)
		}
	}
	if signs.Applications = hasKind; hasKind || signs.URLs != nil {
		for _, text := range texts {
			isNamed := preview.NamesRepository(string(text), repoNames)
			signs.Paths, signs.NamesRepository = append(signs.Paths, pathsIn(text, isNamed)...), signs.NamesRepository || isNamed
		}
	}
	slices.Sort(signs.URLs)
	slices.Sort(signs.Paths)
	signs.URLs, signs.Paths = slices.Compact(signs.URLs), slices.Compact(signs.Paths)
	return signs
}

// namesApplicationKind runs argoKind only on the lines that can match, since a text may be megabytes of CRDs.
func namesApplicationKind(text []byte) bool {
	for line := range bytes.Lines(text) {
		if bytes.Contains(line, []byte("Application")) && argoKind().Match(line) {
			return true
		}
	}
	return false
}

// findURLs runs gitURL, which starts with no fixed text and so is slow, only on the words that can match.
func findURLs(text []byte) (urls []string) {
	for word := range bytes.FieldsSeq(text) {
		if bytes.Contains(word, []byte("://")) || bytes.ContainsRune(word, '@') {
			urls = append(urls, gitURL().FindAllString(string(word), -1)...)
		}
	}
	return urls
}

// pathsIn takes of a templated path the folder that is certain. A lone dot counts
// only beside the repository's name, since it stands for every file.
func pathsIn(text []byte, namesRepository bool) (paths []string) {
	var matches [][][]byte
	for _, pattern := range namedPaths() {
		matches = append(matches, pattern.FindAllSubmatch(text, -1)...)
	}
	for _, match := range matches {
		name := string(match[1])
		if at := strings.IndexAny(name, "{$*"); at >= 0 {
			name = name[:strings.LastIndexByte(name[:at], '/')+1]
		}
		if name != "" && !path.IsAbs(name) && (namesRepository || path.Clean(name) != ".") {
			paths = append(paths, path.Clean(name))
		}
	}
	return paths
}
