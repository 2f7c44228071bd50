package helmchart

import (
	"io/fs"
	"strings"

	"helm.sh/helm/v4/pkg/ignore"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// ignoreRules are those of a .helmignore, with Helm's defaults.
type ignoreRules struct{ rules *ignore.Rules }

func parseIgnore(file string, data []byte) (ignoreRules, error) {
	text := yamlval.Text(data)
	rules, err := ignore.Parse(strings.NewReader(text))
	if err == nil {
		rules.AddDefaults()
		return ignoreRules{rules}, nil
	}
	at := fault.Position{File: file}
	for line := range strings.Lines(text) { // Helm's error has no line number
		at.Line++
		if _, err := ignore.Parse(strings.NewReader(line)); err != nil {
			break
		}
	}
	return ignoreRules{}, &fault.Error{At: at, Fault: "Helm cannot read this pattern", Fix: "close each [, and use no **"}
}

func (r ignoreRules) ignores(name string, isDir bool) bool {
	return r.rules != nil && r.rules.Ignore(name, entryInfo{isDir: isDir})
}

// entryInfo implements the one method of fs.FileInfo that Helm's rules call.
type entryInfo struct {
	fs.FileInfo
	isDir bool
}

func (e entryInfo) IsDir() bool { return e.isDir }
