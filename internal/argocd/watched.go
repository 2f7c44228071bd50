package argocd

import (
	"path"
	"strings"
)

// WatchedPaths reads a value of the manifest-generate-paths annotation as Argo CD
// does: split at semicolons, with nothing trimmed. SourceDir and the results
// start with a slash, at the repository's root.
func WatchedPaths(annotation, sourceDir string) (entries []string) {
	for entry := range strings.SplitSeq(annotation, ";") {
		if path.IsAbs(entry) {
			entries = append(entries, path.Clean(entry))
		} else if entry != "" {
			entries = append(entries, path.Join(sourceDir, entry))
		}
	}
	return entries
}
