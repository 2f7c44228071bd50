package paths

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
)

// annotation is a value of manifest-generate-paths. Paths in this package start
// with a slash, at the repository's root.
type annotation string

func (a annotation) entries(sourceDir string) []string {
	return argocd.WatchedPaths(string(a), sourceDir)
}

// watches reports whether a change to a file makes Argo CD render again.
func watches(entries []string, file string) bool {
	return len(entries) == 0 || slices.ContainsFunc(entries, func(entry string) bool {
		matches, _ := path.Match(entry, file)
		return matches || contains(entry, file)
	})
}

// sentRoot returns the folder that Argo CD sends to a plugin. It is the common
// root of the source's folder and the entries, except that once an entry has
// branched off, one that merely lies higher is passed over.
func (a annotation) sentRoot(tree, sourceDir string) string {
	entries := a.entries(sourceDir)
	if len(entries) == 0 {
		return "/"
	}
	root, branched := sourceDir, false
	for _, entry := range entries {
		resolved, err := securejoin.SecureJoin(tree, filepath.FromSlash(entry))
		if err != nil {
			continue
		}
		entry = path.Join("/", filepath.ToSlash(strings.TrimPrefix(resolved, tree)))
		switch common := commonRoot(root, entry); {
		case common != root && common != entry:
			root, branched = common, true
		case !branched:
			root = common
		}
	}
	return root
}

// contains reports whether name is dir or lies below it.
func contains(dir, name string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (dir == "/" || rest == "" || rest[0] == '/')
}

func commonRoot(a, b string) string {
	for !contains(a, b) {
		a = path.Dir(a)
	}
	return a
}
