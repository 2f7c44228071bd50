package stack

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
)

const ownNetworkVariable = "E2E_IN_OWN_NETWORK"

// ArgoCD is a whole Argo CD in the namespace argocd, which deploys to its own
// cluster, https://kubernetes.default.svc.
type ArgoCD struct {
	*Cluster
	RepoServer *RepoServer
	// Server is the API's host and port. It speaks TLS, signed by ServerCAFile.
	Server, ServerCAFile string
	// ReadOnlyToken belongs to an account with role:readonly.
	ReadOnlyToken string

	port      string
	apiServer *server
	client    *http.Client
}

const readOnlyAccount = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm}
data: {accounts.reader: apiKey}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-rbac-cm}
data: {policy.csv: "g, reader, role:readonly"}
`

// StartArgoCD starts a cluster, a repo-server, argocd-server and the
// application controller. Call it within [InOwnNetwork]: the controller
// listens on every address.
func StartArgoCD(t TB, config Config) *ArgoCD {
	t.Helper()
	if os.Getenv(ownNetworkVariable) == "" {
		t.Fatalf("StartArgoCD was called outside InOwnNetwork")
	}
	start := StartCluster
	if config.Hydrator {
		start = startCluster // on older releases too
	}
	a := &ArgoCD{RepoServer: StartRepoServer(t, config), Cluster: start(t), port: freePort(t)}
	a.Server = "localhost:" + a.port
	a.Kubectl(t, "create", "namespace", "argocd")
	a.Apply(t, ArgoManifest(t, "install.yaml"), "--namespace=argocd")
	a.Apply(t, readOnlyAccount, "--namespace=argocd", "--field-manager=test")
	a.AwaitCRDs(t)

	a.StartServer(t)
	var hydrator []string
	if config.Hydrator {
		hydrator = []string{"--hydrator-enabled", "--commit-server", startCommitServer(t)}
	}
	a.startComponent(t, "argocd-application-controller", hydrator...)

	certificate := a.secret(t, "argocd-secret", `tls\.crt`)
	a.ServerCAFile = filepath.Join(Dir(t, Files{"ca.crt": certificate}), "ca.crt")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(certificate))
	a.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	login := map[string]string{"username": "admin", "password": a.secret(t, "argocd-initial-admin-secret", "password")}
	a.apiServer.await(t, func() error {
		admin, err := a.newToken("/api/v1/session", "", login)
		if err == nil {
			a.ReadOnlyToken, err = a.newToken("/api/v1/account/reader/token", admin, map[string]string{})
		}
		return err
	})
	return a
}

// startCommitServer returns the address of the server that pushes hydrated commits.
func startCommitServer(t TB) string {
	t.Helper()
	port := freePort(t)
	startServer(t, "commit-server", "argocd",
		[]string{"--address", "127.0.0.1", "--port", port, "--metrics-address", "127.0.0.1", "--metrics-port", freePort(t), "--loglevel", "warn"},
		[]string{"ARGOCD_BINARY_NAME=argocd-commit-server", "ARGOCD_GPG_ENABLED=false"},
	).await(t, listening("tcp", loopback(port)))
	return loopback(port)
}

// StopServer kills argocd-server.
func (a *ArgoCD) StopServer() { a.apiServer.stop() }

// StartServer starts argocd-server again after StopServer, on the same port.
func (a *ArgoCD) StartServer(t TB) {
	t.Helper()
	a.apiServer = a.startComponent(t, "argocd-server", "--address", "127.0.0.1", "--port", a.port)
	a.apiServer.await(t, listening("tcp", loopback(a.port)))
}

func (a *ArgoCD) startComponent(t TB, name string, args ...string) *server {
	t.Helper()
	return startServer(t, name, "argocd",
		append(args, "--namespace", "argocd", "--loglevel", "warn", "--metrics-port", freePort(t),
			"--redis", a.RepoServer.redis, "--repo-server", a.RepoServer.Address, "--repo-server-plaintext"),
		[]string{"ARGOCD_BINARY_NAME=" + name, "KUBECONFIG=" + a.Kubeconfig, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false"})
}

// Refresh does what a git webhook would, or a hard refresh if kind is "hard"
// and not "normal". It returns once the controller has compared the Application.
func (a *ArgoCD) Refresh(t TB, app, kind string) {
	t.Helper()
	a.Kubectl(t, "annotate", "--namespace=argocd", "--overwrite", "application", app, "argocd.argoproj.io/refresh="+kind)
	Eventually(t, "the refresh of "+app, func() error {
		if a.Kubectl(t, "get", "--namespace=argocd", "application", app, `--output=jsonpath={.metadata.annotations.argocd\.argoproj\.io/refresh}`) != "" {
			return errors.New("the controller has not taken it")
		}
		return nil
	})
}

func (a *ArgoCD) secret(t TB, name, key string) string {
	t.Helper()
	value, err := base64.StdEncoding.DecodeString(a.Kubectl(t, "get", "--namespace=argocd", "secret", name, "--output=jsonpath={.data."+key+"}"))
	check(t, err)
	return string(value)
}

// GetAsReader returns the body of a GET request to the API with [ArgoCD.ReadOnlyToken].
// Any status but 200 is an error that quotes the body.
func (a *ArgoCD) GetAsReader(path string) (string, error) {
	body, err := a.callAPI(http.MethodGet, path, a.ReadOnlyToken, nil)
	return string(body), err
}

func (a *ArgoCD) newToken(path, bearer string, fields map[string]string) (string, error) {
	request, _ := json.Marshal(fields) // strings always encode
	body, err := a.callAPI(http.MethodPost, path, bearer, request)
	if err != nil {
		return "", err
	}
	var response struct{ Token string }
	err = json.Unmarshal(body, &response)
	return response.Token, err
}

func (a *ArgoCD) callAPI(method, path, bearer string, requestBody []byte) ([]byte, error) {
	request, err := http.NewRequest(method, "https://"+a.Server+path, bytes.NewReader(requestBody))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	response, err := a.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, body)
	}
	return body, err
}
