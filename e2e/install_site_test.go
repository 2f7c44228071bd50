package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// privateHost resolves nowhere, so only the proxy can reach it.
const privateHost = "templates.invalid"

// privateSite is an https server behind a proxy, whose authority nobody trusts yet.
type privateSite struct {
	cluster   *stack.Cluster
	namespace string
	authority string
}

// startPrivateSite must come before the pod, which reads its variables when it starts.
func startPrivateSite(t *testing.T, cluster *stack.Cluster, namespace string) *privateSite {
	public, key, _ := ed25519.GenerateKey(rand.Reader)
	authority := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().Add(time.Hour), PublicKey: public}
	authority.Subject.CommonName = "private authority"
	sign := func(certificate *x509.Certificate) []byte {
		der, err := x509.CreateCertificate(rand.Reader, certificate, authority, public, key)
		if err != nil {
			t.Fatal(err)
		}
		return der
	}
	site := httptest.NewUnstartedServer(http.FileServer(http.Dir("testdata/install/repo/template")))
	leaf := sign(&x509.Certificate{DNSNames: []string{privateHost}, NotAfter: authority.NotAfter})
	site.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{leaf}, PrivateKey: key}}}
	site.Config.ErrorLog = log.New(io.Discard, "", 0) // the first handshake is meant to fail
	site.StartTLS()
	t.Cleanup(site.Close)

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server, err := net.Dial("tcp", site.Listener.Addr().String())
		if err != nil || r.Method != http.MethodConnect {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client) }()
		_, _ = io.Copy(client, server)
	}))
	t.Cleanup(proxy.Close)
	cluster.Kubectl(t, "--namespace", namespace, "create", "secret", "generic", "argocd-loom-env", "--from-literal=HTTPS_PROXY="+proxy.URL)
	return &privateSite{cluster, namespace, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: sign(authority)}))}
}

// checkFetch gives the authority to Argo CD, as `argocd cert add-tls` does, while the pod runs.
func (s *privateSite) checkFetch(t *testing.T, pod *stack.Pod, repo *stack.Repo) {
	s.cluster.Cmd("").Output(t, "helm", "upgrade", "argocd-loom", stack.Root(t, "helm-chart"), "--namespace", s.namespace,
		"--set", "policy.grants[0].urls={https://"+privateHost+"/}")
	pod.SyncVolumes(t)
	source := repo.PluginSource("template", "loom", map[string]string{"TEMPLATE_NAME": "https://" + privateHost + "/template.yaml", "OWNER": "me"})
	if _, err := pod.Generate(stack.App{Source: source}); err == nil || !strings.Contains(err.Error(), "unknown authority") {
		t.Fatalf("before Argo CD has the authority, got %v", err)
	}
	s.cluster.Kubectl(t, "--namespace", s.namespace, "patch", "configmap", "argocd-tls-certs-cm", "--type=merge",
		"--patch", asDocument(t, map[string]any{"data": map[string]string{privateHost: s.authority}}))
	pod.SyncVolumes(t)
	wantMadeBy(t, pod, source, "openshift")
}
