package confined

import (
	"io/fs"

	"github.com/argocd-loom/argocd-loom/internal/argocd/appset"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

func (r *rendering) set() error {
	installation, err := r.installation()
	if err != nil {
		return err
	}
	repos := &generatorRepos{rendering: r, opened: map[string]*sandbox.Tree{}}
	defer repos.close()
	set := r.job.App.Object()
	if metadata, ok := set["metadata"].(map[string]any); ok {
		metadata["namespace"] = r.job.App.Namespace // which may be its parent's destination
	}
	applications, err := appset.Expand(set, installation, repos)
	if err != nil {
		r.result.Signs = signsIn([][]byte{r.job.App.Manifest}, false, r.config.RepoNames)
		return err
	}
	objects := make([]render.Object, len(applications))
	for i, application := range applications {
		objects[i].Data = application
	}
	return r.finish(objects, nil)
}

func (r *rendering) installation() (appset.Installation, error) {
	setting := r.job.App.Setting
	secrets, err := r.dataIn(append(r.job.Files, preview.File{Name: repoconfig.Name, Data: []byte(setting.Clusters)}))
	if err != nil {
		return appset.Installation{}, err
	}
	installation := appset.Installation{Release: setting.Release, ClusterSecrets: secrets}
	documents, err := r.decode(preview.File{Name: repoconfig.Name, Data: []byte(setting.Answers)})
	if len(documents) > 0 {
		installation.Answers = yamlval.Get[map[string]any](documents[0].Value)
	}
	return installation, err
}

// generatorRepos implements appset.Repositories.
type generatorRepos struct {
	*rendering
	opened map[string]*sandbox.Tree
	local  string
}

func (g *generatorRepos) Tree(repoURL, revision string) (fs.FS, error) {
	found, err := g.tree(preview.Location{RepoURL: repoURL, Revision: revision})
	if err != nil {
		return nil, err
	}
	if g.opened[found.Dir] == nil {
		opened, err := g.host.OpenTree(found.Dir, ".")
		if err != nil {
			return nil, err
		}
		g.opened[found.Dir] = opened
	}
	if found.Local {
		g.local = found.Dir
	}
	return g.opened[found.Dir].FS(), nil
}

func (g *generatorRepos) close() {
	for dir, opened := range g.opened {
		if dir == g.local {
			g.result.Sources = []preview.SourceResult{{Inputs: opened.Inputs()}}
		}
		_ = opened.Close()
	}
}
