package preview

import (
	"github.com/argocd-loom/argocd-loom/internal/gitrepo"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
	"github.com/argocd-loom/argocd-loom/render"
)

// Request is what a command on a repository's Applications gets from its user.
type Request struct {
	// Target is a file or a folder, and Root the repository's. Both may be empty.
	Target, Root string
	// FolderOnly says that Target is one Application's own folder, whatever it holds.
	FolderOnly bool
	// ConfigFile, if set, takes the place of .argocd-loom.yaml.
	ConfigFile string
	// Instances, if set, names the configured instances to take.
	Instances []string

	// Config describes the preview of the repository, once its root and its file are known.
	Config func(root string, file *repoconfig.File) (Config, error)
	// StandIn returns the request for a folder that has no Application.
	StandIn func(gitrepo.Folder) (*render.Request, error)
	// Stage announces a part of the work, and returns a function that counts within it.
	Stage func(title string) (count func())
}
