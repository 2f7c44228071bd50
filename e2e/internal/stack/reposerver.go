package stack

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/reposerver/apiclient"
	"github.com/argoproj/argo-cd/v3/util/io/files"
	"github.com/argoproj/argo-cd/v3/util/tls"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const trackingLabel = "app.kubernetes.io/instance"

// Config describes a repo-server. The zero value is Argo CD's default.
type Config struct {
	Sidecars []Sidecar
	// Args are further flags, such as --plugin-use-manifest-generate-paths.
	Args []string
	// Env holds further NAME=VALUE entries.
	Env []string
	// Path lists folders to search first, such as Alias(t, "helm", "helm3").
	Path []string
	// Hydrator makes [StartArgoCD] run the source hydrator.
	Hydrator bool
}

// RepoServer is a running argocd-repo-server. Its calls are safe in parallel.
type RepoServer struct {
	Address string
	// Client serves the requests that the methods here do not.
	Client apiclient.RepoServerServiceClient

	redis         string
	sockets       string
	own, sidecars []*server
}

// StartRepoServer starts redis, a repo-server and its sidecars.
func StartRepoServer(t TB, config Config) *RepoServer {
	t.Helper()
	redisPort, port := freePort(t), freePort(t)
	r := &RepoServer{Address: loopback(port), redis: loopback(redisPort), sockets: TempDir(t)}
	if !ArgoCDBefore("3.6") {
		// --disable-tls refuses this flag's default.
		config.Args = append([]string{"--client-ca-path="}, config.Args...)
	}
	redis := startServer(t, "redis", "redis-server",
		[]string{"--bind", "127.0.0.1", "--port", redisPort, "--save", ""}, nil)
	repoServer := startServer(t, "repo-server", "argocd",
		append([]string{
			"--address", "127.0.0.1", "--port", port,
			"--metrics-address", "127.0.0.1", "--metrics-port", freePort(t),
			"--disable-tls", "--redis", r.redis, "--loglevel", "warn",
		}, config.Args...),
		append([]string{
			"ARGOCD_BINARY_NAME=argocd-repo-server",
			"ARGOCD_GPG_ENABLED=false",
			"ARGOCD_PLUGINSOCKFILEPATH=" + r.sockets,
			"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(TempDir(t), "askpass.sock"),
			pathWith(slices.Concat(config.Path, []string{argoScripts(t)})...),
		}, config.Env...))
	r.own = []*server{repoServer, redis}
	for _, sidecar := range config.Sidecars {
		r.StartSidecar(t, sidecar)
	}
	redis.await(t, listening("tcp", r.redis))
	repoServer.await(t, listening("tcp", r.Address))

	conn, err := apiclient.NewConnection(r.Address, 0, &tls.Configuration{DisableTLS: true})
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	r.Client = apiclient.NewRepoServerServiceClient(conn)
	return r
}

// App is what the controller tells the repo-server about an Application.
type App struct {
	Source v1alpha1.ApplicationSource
	// Name defaults to "app"; Namespace, the destination, and Project to "default".
	Name, Namespace, Project string
	KubeVersion              string
	APIVersions              []string
	// Refs are the Application's other sources that have a ref.
	Refs []v1alpha1.ApplicationSource
	// GeneratePaths is the manifest-generate-paths annotation. It needs
	// --plugin-use-manifest-generate-paths.
	GeneratePaths string
	// KustomizeOptions is argocd-cm's kustomize.buildOptions.
	KustomizeOptions string
	// Tracked asks for Argo CD's tracking annotation on each object.
	Tracked bool
	// Cached lets the repo-server answer from its cache. By default each call
	// is a hard refresh.
	Cached bool
}

// Source returns a source for a folder of the repository, of the type that
// Argo CD detects.
func (r *Repo) Source(path string) v1alpha1.ApplicationSource {
	return v1alpha1.ApplicationSource{RepoURL: r.URL, Path: path, TargetRevision: "HEAD"}
}

// PluginSource returns a source that names a plugin, with env as its plugin.env.
func (r *Repo) PluginSource(path, plugin string, env map[string]string) v1alpha1.ApplicationSource {
	source := r.Source(path)
	source.Plugin = &v1alpha1.ApplicationSourcePlugin{Name: plugin}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		source.Plugin.Env = append(source.Plugin.Env, &v1alpha1.EnvEntry{Name: name, Value: env[name]})
	}
	return source
}

// Request returns the request that [RepoServer.Generate] sends.
func (a App) Request() *apiclient.ManifestRequest {
	request := &apiclient.ManifestRequest{
		Repo:                            &v1alpha1.Repository{Repo: a.Source.RepoURL},
		Revision:                        a.Source.TargetRevision,
		ApplicationSource:               &a.Source,
		AppName:                         cmp.Or(a.Name, "app"),
		Namespace:                       cmp.Or(a.Namespace, "default"),
		ProjectName:                     cmp.Or(a.Project, "default"),
		ProjectSourceRepos:              []string{"*"},
		KubeVersion:                     a.KubeVersion,
		ApiVersions:                     a.APIVersions,
		HasMultipleSources:              len(a.Refs) > 0,
		RefSources:                      map[string]*v1alpha1.RefTarget{},
		AnnotationManifestGeneratePaths: a.GeneratePaths,
		KustomizeOptions:                &v1alpha1.KustomizeOptions{BuildOptions: a.KustomizeOptions},
		NoCache:                         !a.Cached,
		NoRevisionCache:                 !a.Cached,
	}
	if a.KubeVersion == "" && len(a.APIVersions) == 0 {
		request.ApiVersions = []string{"v1"} // only the source hydrator sends neither
	}
	if a.Tracked {
		request.AppLabelKey = trackingLabel
		request.TrackingMethod = string(v1alpha1.TrackingMethodAnnotation)
	}
	for _, ref := range a.Refs {
		request.RefSources["$"+ref.Ref] = &v1alpha1.RefTarget{
			Repo:           v1alpha1.Repository{Repo: ref.RepoURL},
			TargetRevision: ref.TargetRevision,
			Chart:          ref.Chart,
		}
	}
	return request
}

// Generate returns the objects that Argo CD would deploy, or the error that
// it would show.
func (r *RepoServer) Generate(app App) (Objects, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return objectsOf(r.Client.GenerateManifest(ctx, app.Request()))
}

// MustGenerate is Generate for an Application that must render.
func (r *RepoServer) MustGenerate(t TB, app App) Objects {
	t.Helper()
	objects, err := r.Generate(app)
	check(t, err)
	return objects
}

// GenerateStreamed renders the files in dir as app, the way
// `argocd app diff --server-side-generate` does.
func (r *RepoServer) GenerateStreamed(app App, dir string) (Objects, error) {
	var archive bytes.Buffer
	sum := sha256.New()
	if _, err := files.Tgz(dir, nil, []string{".git"}, io.MultiWriter(&archive, sum)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	stream, err := r.Client.GenerateManifestWithFiles(ctx)
	if err != nil {
		return nil, err
	}
	for _, part := range []*apiclient.ManifestRequestWithFiles{
		{Part: &apiclient.ManifestRequestWithFiles_Request{Request: app.Request()}},
		{Part: &apiclient.ManifestRequestWithFiles_Metadata{Metadata: &apiclient.ManifestFileMetadata{Checksum: hex.EncodeToString(sum.Sum(nil))}}},
		{Part: &apiclient.ManifestRequestWithFiles_Chunk{Chunk: &apiclient.ManifestFileChunk{Chunk: archive.Bytes()}}},
	} {
		if stream.Send(part) != nil {
			break // CloseAndRecv has the cause
		}
	}
	return objectsOf(stream.CloseAndRecv())
}

func objectsOf(response *apiclient.ManifestResponse, err error) (Objects, error) {
	if err != nil {
		return nil, err
	}
	objects := make(Objects, len(response.Manifests))
	for i, manifest := range response.Manifests {
		objects[i] = &unstructured.Unstructured{}
		if err := objects[i].UnmarshalJSON([]byte(manifest)); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// Parameters returns what a plugin announces to Argo CD's UI for app.
func (r *RepoServer) Parameters(app App) ([]*apiclient.ParameterAnnouncement, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	request := app.Request()
	details, err := r.Client.GetAppDetails(ctx, &apiclient.RepoServerAppDetailsQuery{
		Repo:            request.Repo,
		Source:          request.ApplicationSource,
		AppName:         request.AppName,
		RefSources:      request.RefSources,
		NoCache:         request.NoCache,
		NoRevisionCache: request.NoRevisionCache,
	})
	return details.GetPlugin().GetParametersAnnouncement(), err
}
