package stack

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"path/filepath"
)

// User is the name of the cluster's unprivileged user, for RoleBindings.
const User = "tenant"

// Cluster is a running kube-apiserver with RBAC. It has no controllers and no
// nodes, so pods are admitted but never run.
type Cluster struct {
	URL    string
	CAFile string
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string
	// UserKubeconfig and UserToken are those of [User], who starts with no rights.
	UserKubeconfig, UserToken string
}

// StartCluster starts etcd and kube-apiserver.
func StartCluster(t TB) *Cluster {
	t.Helper()
	if olderRelease != "" {
		t.Skipf("older releases of Argo CD are tested with a cluster only for the source hydrator")
	}
	return startCluster(t)
}

func startCluster(t TB) *Cluster {
	t.Helper()
	Program(t, "kubectl")
	client, peer := "http://"+loopback(freePort(t)), "http://"+loopback(freePort(t))
	startServer(t, "etcd", "etcd", []string{
		"--data-dir", filepath.Join(TempDir(t), "etcd"), "--unsafe-no-fsync", "--logger", "zap",
		"--listen-client-urls", client, "--advertise-client-urls", client,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer,
	}, nil)

	dir, port, adminToken := TempDir(t), freePort(t), rand.Text()
	c := &Cluster{
		URL:            "https://" + loopback(port),
		CAFile:         filepath.Join(dir, "apiserver.crt"),
		Kubeconfig:     filepath.Join(dir, "admin.yaml"),
		UserKubeconfig: filepath.Join(dir, "user.yaml"),
		UserToken:      rand.Text(),
	}
	Write(t, dir, Files{
		"tokens.csv": fmt.Sprintf("%s,admin,1,system:masters\n%s,%s,2\n", adminToken, c.UserToken, User),
		"sa.key":     newKey(t),
		"admin.yaml": c.kubeconfig(adminToken),
		"user.yaml":  c.kubeconfig(c.UserToken),
	})
	apiServer := startServer(t, "kube-apiserver", "kube-apiserver", []string{
		"--etcd-servers", client, "--cert-dir", dir,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", port,
		"--token-auth-file", filepath.Join(dir, "tokens.csv"), "--authorization-mode", "RBAC",
		"--service-account-issuer", c.URL,
		"--service-account-key-file", filepath.Join(dir, "sa.key"),
		"--service-account-signing-key-file", filepath.Join(dir, "sa.key"),
		"--service-cluster-ip-range", "10.96.0.0/16", "--endpoint-reconciler-type", "none",
		// Nothing here would create each namespace's default service account.
		"--disable-admission-plugins", "ServiceAccount",
		// As in every real cluster.
		"--allow-privileged",
	}, nil)
	apiServer.await(t, listening("tcp", loopback(port)))
	apiServer.await(t, func() error {
		if res := c.Cmd("").Run(t, "kubectl", "get", "--raw", "/readyz"); res.ExitCode != 0 {
			return errors.New(res.Stderr)
		}
		return nil
	})
	return c
}

// Cmd runs a program as the cluster's administrator.
func (c *Cluster) Cmd(stdin string) Cmd {
	cache := filepath.Join(filepath.Dir(c.Kubeconfig), "cache")
	return Cmd{Env: []string{"KUBECONFIG=" + c.Kubeconfig, "KUBECACHEDIR=" + cache}, Stdin: stdin}
}

// Kubectl runs a kubectl command that must succeed, and returns its stdout.
func (c *Cluster) Kubectl(t TB, args ...string) string {
	t.Helper()
	return c.Cmd("").Output(t, "kubectl", args...)
}

// Apply applies manifests, with further kubectl flags such as --namespace.
func (c *Cluster) Apply(t TB, manifests string, flags ...string) {
	t.Helper()
	c.Cmd(manifests).Output(t, "kubectl", append([]string{"apply", "--server-side", "--force-conflicts", "--filename=-"}, flags...)...)
}

// AwaitCRDs waits until every CRD is served. kubectl wait alone fails on one
// that has no conditions yet.
func (c *Cluster) AwaitCRDs(t TB) {
	t.Helper()
	Eventually(t, "the CRDs", func() error {
		if res := c.Cmd("").Run(t, "kubectl", "wait", "--for=condition=Established", "crd", "--all"); res.ExitCode != 0 {
			return errors.New(res.Stderr)
		}
		return nil
	})
}

func (c *Cluster) kubeconfig(token string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
`, c.URL, c.CAFile, token)
}

func newKey(t TB) string {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	check(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
}
