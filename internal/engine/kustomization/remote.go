package kustomization

import (
	"cmp"
	"context"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// remoteBase is a folder of a git repository.
type remoteBase struct {
	url       *url.URL
	ref, path string
	// certain is false if the reference could also be the URL of a file.
	certain bool
	// isFile says that it is not certain, and is spelt like one.
	isFile bool
}

// String has no credentials.
func (r *remoteBase) String() string { return r.url.Scheme + "://" + r.url.Host + r.url.Path }

// isRemote knows the spellings that Kustomize takes for a URL or a repository.
func isRemote(reference string) bool {
	lower := strings.ToLower(reference)
	first, _, _ := strings.Cut(lower, "/")
	user, host, hasUser := strings.Cut(first, "@")
	return strings.Contains(first, ":") || first == "github.com" || hasUser && user == "git" && host != ""
}

// parseRemoteBase splits REPOSITORY[//FOLDER][?ref=REF]. Without the //, the
// repository ends at .git, after _git/NAME, or after two segments.
func parseRemoteBase(reference string) (*remoteBase, error) {
	plain := strings.TrimPrefix(reference, "git::")
	if lower := strings.ToLower(plain); strings.HasPrefix(lower, "github.com/") || strings.HasPrefix(lower, "github.com:") {
		plain = "https://github.com/" + plain[len("github.com/"):]
	}
	u, err := url.Parse(plain)
	if err != nil || !isURL(plain) || u.Host == "" {
		return nil, &fault.Error{Fault: "a remote base is not a valid https or http URL, and ssh and file are not used",
			Fix: "write https://HOST/REPOSITORY//FOLDER?ref=REF; the policy can hold a token for it", Kind: fault.ErrRefused}
	}
	segments := strings.Split(strings.TrimPrefix(u.Path, "/"), "/")
	end, marked := min(2, len(segments)), true
	if at := slices.Index(segments[:len(segments)-1], "_git"); at >= 0 {
		end = at + 2
	} else if at := slices.Index(segments[:len(segments)-1], ""); at >= 0 {
		end = at
	} else if at := slices.IndexFunc(segments, func(segment string) bool { return strings.HasSuffix(segment, ".git") }); at >= 0 {
		end = at + 1
	} else {
		marked = false
	}
	base := &remoteBase{
		url:     &url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host, Path: "/" + strings.Join(segments[:end], "/")},
		ref:     cmp.Or(u.Query().Get("ref"), u.Query().Get("version")),
		path:    path.Join(".", strings.Join(segments[end:], "/")),
		certain: marked && !render.IsManifestName(u.Path) || plain != reference,
	}
	base.isFile = !base.certain && (strings.Contains(reference, "#") || render.IsManifestName(base.url.Path+"/"+base.path) || render.IsManifestName(base.url.Path))
	return base, nil
}

func (b *build) resolveRemote(ctx context.Context, f *folder, reference string) (target, error) {
	base, err := parseRemoteBase(reference)
	if err == nil && !base.isFile && b.opts.Checkout != nil {
		if files := b.opts.Checkout(base.url, base.ref); files != nil {
			return target{folder: f.inBase(base, files, reference)}, nil
		}
	}
	if skipsRemote(ctx) {
		return target{}, errRemote
	}
	if err != nil && !isURL(reference) { // such as ssh
		refused := fault.From(err)
		refused.Kind, err = b.refusal(), refused
	}
	if err != nil {
		return target{}, err
	}
	if !base.certain {
		// As Kustomize does, take it for a repository if it gives no objects.
		found, err := f.read(ctx, reference)
		if base.isFile {
			return target{file: found}, err
		}
		if _, objects, _ := b.decodeObjects(found); err == nil && len(objects) > 0 {
			return target{file: found}, nil
		}
	}
	files, err := f.sources.GitFiles(ctx, base.url.String(), base.ref)
	if err != nil {
		return target{}, err
	}
	return target{folder: f.inBase(base, files, reference)}, nil
}

func (f *folder) inBase(base *remoteBase, files render.Files, reference string) *folder {
	return &folder{sources: inRepository{f.sources, files}, repo: base, name: base.path, parent: f, reference: reference, namespace: f.namespace}
}

// inRepository is Sources with the files of a remote base, which cannot reach the Application's.
type inRepository struct {
	render.Sources
	files render.Files
}

func (r inRepository) ReadFile(name string) ([]byte, error)        { return r.files.ReadFile(name) }
func (r inRepository) ReadDir(name string) ([]render.Entry, error) { return r.files.ReadDir(name) }
func (r inRepository) Stat(name string) (fs.FileInfo, error)       { return r.files.Stat(name) }
