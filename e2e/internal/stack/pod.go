package stack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const socketsPath = "/home/argocd/cmp-server/plugins"

// Pod plays the kubelet for a repo-server's pod. Each sidecar runs its own
// command under bubblewrap, on a read-only root that holds only argocd-loom,
// Argo CD's binary and the container's mounts, so a wrong path fails as it
// would on a node. Pods share the test's network, so the address in a --listen
// flag is mapped to a free port on loopback.
type Pod struct {
	*RepoServer
	cluster *Cluster
	pod     corev1.Pod
	user    int
	folders map[string]string // by volume
	ports   map[string]string // addresses on loopback, by the pod's port
}

// StartPod runs a pod whose ConfigMaps and Secrets are in the cluster. Of the
// first container, the repo-server, it takes only the settings for plugins.
func StartPod(t TB, cluster *Cluster, pod corev1.Pod, user int) *Pod {
	t.Helper()
	p := &Pod{cluster: cluster, pod: pod, user: user, folders: map[string]string{}, ports: map[string]string{}}
	repoServer, stored := pod.Spec.Containers[0], p.stored(t)
	var config Config
	for _, arg := range repoServer.Args {
		if strings.HasPrefix(arg, "--plugin-") {
			config.Args = append(config.Args, arg)
		}
	}
	for _, env := range repoServer.Env {
		if strings.Contains(env.Name, "_SERVER_PLUGIN_") {
			from := env.ValueFrom.ConfigMapKeyRef
			config.Env = append(config.Env, env.Name+"="+stored["ConfigMap/"+from.Name][from.Key])
		}
	}
	p.RepoServer = StartRepoServer(t, config)

	for _, volume := range pod.Spec.Volumes {
		p.folders[volume.Name] = TempDir(t)
	}
	p.folders[volumeAt(t, repoServer, socketsPath)] = p.sockets
	// The init container copies Argo CD's binary; a link is quicker.
	copied := p.folders[volumeAt(t, pod.Spec.InitContainers[0], "/var/run/argocd")]
	check(t, os.Symlink("/argocd", filepath.Join(copied, "argocd-cmp-server")))
	p.fillVolumes(t, stored)

	var sidecars []*server
	for _, container := range pod.Spec.Containers[1:] {
		command := slices.Concat(container.Command, container.Args)
		for i, arg := range command {
			if port, ok := strings.CutPrefix(arg, "--listen=:"); ok {
				p.ports[port] = loopback(freePort(t))
				command[i] = "--listen=" + p.ports[port]
			}
		}
		sidecars = append(sidecars, startServer(t, container.Name, "bwrap", append(p.sandbox(t, container, stored), command...), nil))
	}
	for i, sidecar := range sidecars {
		ready := listening("unix", filepath.Join(p.sockets, sidecar.name+".sock"))
		if container := pod.Spec.Containers[i+1]; container.StartupProbe != nil {
			// Argo CD's requests come as soon as this passes.
			ready = func() error {
				_, err := p.Get(container, *container.StartupProbe.HTTPGet)
				return err
			}
		}
		sidecar.await(t, ready)
	}
	return p
}

// Get makes a probe's request to a container, and returns the body of a success.
func (p *Pod) Get(container corev1.Container, get corev1.HTTPGetAction) (string, error) {
	port := get.Port.String()
	for _, declared := range container.Ports {
		if declared.Name == port {
			port = strconv.Itoa(int(declared.ContainerPort))
		}
	}
	if p.ports[port] == "" {
		return "", fmt.Errorf("%s does not listen on port %s", container.Name, port)
	}
	response, err := http.Get("http://" + p.ports[port] + get.Path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answers %s: %s", get.Path, response.Status, body)
	}
	return string(body), err
}

// Exec runs a command with the first sidecar's files and variables, as kubectl exec does.
func (p *Pod) Exec(t TB, command ...string) Result {
	t.Helper()
	return Cmd{}.Run(t, "bwrap", append(p.sandbox(t, p.pod.Spec.Containers[1], p.stored(t)), command...)...)
}

func volumeAt(t TB, container corev1.Container, path string) string {
	t.Helper()
	at := slices.IndexFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.MountPath == path })
	if at < 0 {
		t.Fatalf("%s mounts nothing at %s", container.Name, path)
	}
	return container.VolumeMounts[at].Name
}

// sandbox returns bubblewrap's arguments for a container, up to its command.
func (p *Pod) sandbox(t TB, container corev1.Container, stored map[string]Files) []string {
	t.Helper()
	api, err := url.Parse(p.cluster.URL)
	check(t, err)
	args := []string{
		"--unshare-user", "--unshare-pid", "--as-pid-1", "--die-with-parent", "--uid", strconv.Itoa(p.user), "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev",
		"--ro-bind", Loom(t), "/usr/local/bin/argocd-loom", "--ro-bind", Program(t, "argocd"), "/argocd",
		"--clearenv", "--setenv", "PATH", "/usr/local/bin", "--setenv", "HOME", "/", "--setenv", "ARGOCD_CMP_SERVER_LOGLEVEL", "warn",
		"--setenv", "KUBERNETES_SERVICE_HOST", api.Hostname(), "--setenv", "KUBERNETES_SERVICE_PORT", api.Port(),
	}
	for _, from := range container.EnvFrom {
		for name, value := range lookUp(t, stored, "Secret/"+from.SecretRef.Name, from.SecretRef.Optional) {
			args = append(args, "--setenv", name, value)
		}
	}
	var references []string
	for _, env := range container.Env {
		args = append(args, "--setenv", env.Name, env.Value)
		references = append(references, "$("+env.Name+")", env.Value)
	}
	for _, mount := range container.VolumeMounts {
		source := filepath.Join(p.folders[mount.Name], cmp.Or(mount.SubPath, strings.NewReplacer(references...).Replace(mount.SubPathExpr)))
		if _, err := os.Stat(source); err != nil {
			check(t, os.MkdirAll(source, 0o755))
		}
		bind := "--bind"
		if mount.ReadOnly {
			bind = "--ro-bind"
		}
		args = append(args, bind, source, mount.MountPath)
	}
	return append(args, "--remount-ro", "/", "--chdir", "/")
}

// SyncVolumes brings the volumes up to date with the cluster, as the kubelet
// does about once a minute.
func (p *Pod) SyncVolumes(t TB) {
	t.Helper()
	p.fillVolumes(t, p.stored(t))
}

// stored returns the data of the namespace's ConfigMaps and Secrets, by "Kind/name".
func (p *Pod) stored(t TB) map[string]Files {
	t.Helper()
	stored := map[string]Files{}
	for _, object := range Parse(t, p.cluster.Kubectl(t, "get", "configmaps,secrets", "--namespace", p.pod.Namespace, "--output=json")) {
		var configMap corev1.ConfigMap
		if object.GetKind() == "ConfigMap" {
			Convert(t, object.Object, &configMap)
			stored["ConfigMap/"+configMap.Name] = configMap.Data
			continue
		}
		var secret corev1.Secret
		Convert(t, object.Object, &secret)
		files := Files{}
		for key, value := range secret.Data {
			files[key] = string(value)
		}
		stored["Secret/"+secret.Name] = files
	}
	return stored
}

func lookUp(t TB, stored map[string]Files, id string, optional *bool) Files {
	t.Helper()
	files, found := stored[id]
	if !found && (optional == nil || !*optional) {
		t.Fatalf("the pod would wait for %s", id)
	}
	return files
}

func (p *Pod) fillVolumes(t TB, stored map[string]Files) {
	t.Helper()
	for _, volume := range p.pod.Spec.Volumes {
		switch {
		case volume.ConfigMap != nil:
			project(t, p.folders[volume.Name], lookUp(t, stored, "ConfigMap/"+volume.ConfigMap.Name, volume.ConfigMap.Optional))
		case volume.Secret != nil:
			project(t, p.folders[volume.Name], lookUp(t, stored, "Secret/"+volume.Secret.SecretName, volume.Secret.Optional))
		case volume.Projected != nil:
			files := Files{}
			for _, source := range volume.Projected.Sources {
				if token := source.ServiceAccountToken; token != nil {
					files[token.Path] = strings.TrimSpace(p.cluster.Kubectl(t, "create", "token", p.pod.Spec.ServiceAccountName, "--namespace", p.pod.Namespace))
					continue
				}
				for _, item := range source.ConfigMap.Items {
					files[item.Path] = lookUp(t, stored, "ConfigMap/"+source.ConfigMap.Name, source.ConfigMap.Optional)[item.Key]
				}
			}
			project(t, p.folders[volume.Name], files)
		}
	}
}

// project lays files out as the kubelet does: behind links to a new folder, so
// that a mount of the volume sees them and a mount of a subPath does not.
func project(t TB, dir string, files Files) {
	t.Helper()
	generation, err := os.MkdirTemp(dir, "..")
	check(t, err)
	Write(t, generation, files)
	links := map[string]string{"..data": filepath.Base(generation)}
	for name := range files {
		links[name] = filepath.Join("..data", name)
	}
	for name, target := range links {
		check(t, os.Symlink(target, filepath.Join(dir, "..new")))
		check(t, os.Rename(filepath.Join(dir, "..new"), filepath.Join(dir, name)))
	}
}

// Convert fills into, a pointer, from another form of the same JSON.
func Convert(t TB, from, into any) {
	t.Helper()
	data, err := json.Marshal(from)
	check(t, err)
	check(t, json.Unmarshal(data, into))
}
