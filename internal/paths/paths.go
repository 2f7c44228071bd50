// Package paths works out an Application's manifest-generate-paths annotation
// from what its render read, and checks the one that it has.
//
// Argo CD uses the annotation twice. It skips the render after a commit that
// changes none of the paths, and it can send a plugin only their common root.
package paths

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// rootMarker is not a real file. As an entry, it only makes Argo CD send the folder that it is in.
const rootMarker = ".loom-root"

// Advice is the outcome for one Application.
type Advice struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	// File holds the Application, or its topmost parent.
	File string `json:"file"`
	// Annotation is what it should have. It is empty if no source is in git.
	Annotation string `json:"annotation"`
	// Sent has an entry for each source that Argo CD sends to the sidecar.
	Sent []Share `json:"sent"`

	// Current is the annotation that it has.
	Current string `json:"current,omitempty"`
	// Missed are the files that it reads and that Current does not cover.
	Missed []string `json:"missed,omitempty"`
	// Unsent are the folders that it needs and that Current keeps from the sidecar.
	Unsent []string `json:"unsent,omitempty"`

	// set is the ApplicationSet whose template has the annotation, if there is one.
	set *preview.Application
	// slips explain some of Missed. With them corrected, stillMissed and stillUnsent remain.
	slips                    []slip
	stillMissed, stillUnsent []string
}

// Share is the part of a repository that Argo CD sends.
type Share struct {
	// Root is the folder that is sent.
	Root string `json:"root"`
	Size
	// Repository is the size of all of it, without .git and the files that git ignores.
	Repository Size `json:"repository"`
}

// advise takes a successful result, from a session that is still open. Repos keeps
// the inventories by folder, so that each repository is measured once.
func advise(ctx context.Context, result *preview.Result, repos map[string]*inventory) (_ Advice, err error) {
	app := result.Application
	advice := Advice{Name: app.Name, Namespace: app.Namespace, File: app.At.File, Sent: []Share{},
		Current: yamlval.Get[string](app.Object(), "metadata", "annotations", argocd.GeneratePathsAnnotation)}
	var sources []source
	for i, read := range result.Sources {
		if read.Tree == "" {
			continue
		}
		if repos[read.Tree] == nil {
			if repos[read.Tree], err = takeInventory(ctx, read.Tree); err != nil {
				return advice, err
			}
		}
		sources = append(sources, newSource(repos[read.Tree], app.Sources[i].Path, read))
	}
	suggested := suggest(sources, len(result.Sources) == 1)
	advice.Annotation = string(suggested)
	for _, s := range sources {
		if s.isPlugin {
			root := suggested.sentRoot(s.repo.dir, s.dir)
			advice.Sent = append(advice.Sent, Share{root, s.repo.folders[root], s.repo.folders["/"]})
		}
	}
	current := annotation(advice.Current)
	advice.Missed, advice.Unsent = unwatched(sources, current), unsent(sources, current)
	meant, slips := findSlips(sources, current)
	advice.slips, advice.stillMissed, advice.stillUnsent = slips, unwatched(sources, meant), unsent(sources, meant)
	if app.Parent != nil && app.Parent.Kind == preview.KindSet {
		advice.set = app.Parent
	}
	return advice, nil
}

func unwatched(sources []source, a annotation) (missed []string) {
	for _, s := range sources {
		missed = append(missed, s.unwatched(a)...)
	}
	slices.Sort(missed)
	return slices.Compact(missed)
}

func unsent(sources []source, a annotation) (folders []string) {
	for _, s := range sources {
		if folder := s.unsent(a); folder != "" {
			folders = append(folders, folder)
		}
	}
	return folders
}

// suggest writes "." only for a sole source, since every source reads the one
// annotation from its own folder.
func suggest(sources []source, isSole bool) annotation {
	wanted := map[string]bool{}
	for _, s := range sources {
		for _, name := range s.wanted() {
			wanted[name] = true
		}
	}
	var entries []string
	for name := range wanted {
		switch {
		case hasAbove(wanted, name):
		case isSole && name == sources[0].dir:
			entries = append(entries, ".")
		default:
			entries = append(entries, name)
		}
	}
	slices.Sort(entries)
	// A higher root for one source is also sent for the others, and may hold a symlink that points out of it.
	for settled := false; !settled; {
		settled = true
		for _, s := range sources {
			folder := s.unsent(annotation(strings.Join(entries, ";")))
			for strings.Contains(folder, ";") {
				folder = path.Dir(folder)
			}
			if marker := path.Join(folder, rootMarker); folder != "" && !slices.Contains(entries, marker) {
				entries, settled = append(entries, marker), false
			}
		}
	}
	return annotation(strings.Join(entries, ";"))
}

func hasAbove(names map[string]bool, name string) bool {
	for name != "/" {
		if name = path.Dir(name); names[name] {
			return true
		}
	}
	return false
}
