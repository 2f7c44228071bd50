// Package fetch is every way to the network: guarded HTTP, chart repositories,
// OCI registries, git and the cluster. Each checks the operator's grants first.
package fetch

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/render"
)

// Client is what the renders of one process share.
type Client struct {
	access      *policy.Access
	environ     map[string]string
	credentials []credential
	helmLogins  []credential
	cluster     cluster
	cache       Cache

	transportsMutex sync.Mutex
	transports      map[transportKey]*http.Transport
}

// NewClient reads the granted credentials now, since the process is about to
// lose access to them. A fault in one fails only the fetches that need it.
func NewClient(access *policy.Access, environ map[string]string, cache Cache) *Client {
	c := &Client{access: access, environ: environ, cache: cache, transports: map[transportKey]*http.Transport{}}
	for _, declared := range access.Grant.Credentials {
		c.credentials = append(c.credentials, loadCredential(declared))
	}
	// Of two for one prefix, Helm takes the first, and we the last.
	for _, login := range slices.Backward(access.Logins) {
		own := newCredential(policy.Credential{URL: login.URL, Username: login.Username}, login.Password, nil)
		own.isHelms = true
		c.helmLogins = append(c.helmLogins, own)
	}
	if len(access.Grant.TemplateNamespaces) > 0 {
		c.cluster = loadCluster()
	}
	return c
}

// Runner runs a program with exactly the given variables and a private home, and returns its stdout.
type Runner func(ctx context.Context, cmd render.Command, env map[string]string) ([]byte, error)

// Session is the fetches of one render. It is not safe for concurrent use.
type Session struct {
	// AllowDigestMismatch makes a chart that differs from the digest in its index a
	// warning. It is for previews of Argo CD's native sources, which do not check it.
	AllowDigestMismatch bool

	client    *Client
	access    *policy.Access
	budget    *policy.Budget
	run       Runner
	responses map[string]*render.Response
	// Charts and indexes are kept apart, since they may be from hosts that are open to nothing else.
	downloads map[kind]map[string]*download
	grounds   grounds // of the download that is under way
	opened    time.Time

	warnings, resolvedCharts []string
	cacheUse                 CacheUse
}

// Open starts a session whose downloads count against budget.
func (c *Client) Open(budget *policy.Budget, run Runner) *Session {
	return &Session{client: c, access: c.access, budget: budget, run: run, opened: time.Now(),
		responses: map[string]*render.Response{}, downloads: map[kind]map[string]*download{chartKind: {}, indexKind: {}}}
}
