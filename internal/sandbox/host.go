// Package sandbox implements render.Sources: the one way from a render to
// files, variables, URLs, programs and the key, under the operator's policy.
//
// A process opens one Host, which reads the secrets it needs and then gives up
// its access to them. Each render gets its own Sources from that Host.
package sandbox

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/derive"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/fetch"
	"github.com/argocd-loom/argocd-loom/internal/filetree"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/render"
)

// Options are what the operator decided. They can be serialised as JSON.
type Options struct {
	policy.Requester
	Policy *policy.Policy
	// ThrowAwayKey replaces the operator's key, and lets each request name its project.
	ThrowAwayKey derive.Key
	// PreviewDate, if set, gives every random function a placeholder; see [random.Mode].
	PreviewDate time.Time
	// SkipFilters makes every filter return its input.
	SkipFilters bool
	// Logins are those of --helm-logins.
	Logins []policy.Login
	// CacheDir, if set, is the absolute path of a folder that keeps charts and
	// clones between renders. Whoever can write to it decides what they render.
	CacheDir string
	// CacheIsDefault says that nobody asked for CacheDir, so that it is no error if it cannot be used.
	CacheIsDefault bool
	// Decryption says whether SOPS files are decrypted, or get placeholders.
	Decryption Decryption
	// HasStaticTrees says that no repository changes while the process lives, so
	// that its renders can share what they have read.
	HasStaticTrees bool
	// Overlays are the repositories that hold only the files in which they differ from another.
	Overlays map[string]filetree.Lower
}

// Host is what the renders of one process share.
type Host struct {
	Options
	// OnRun, if set, is called before a program starts.
	OnRun func()
	// ScratchErr says why there is no scratch folder. It fails only the renders that need one.
	ScratchErr error

	access       *policy.Access
	network      *fetch.Client
	cache        fetch.Cache
	staticTrees  *filetree.Set // nil unless HasStaticTrees
	programRules programRules
	environ      map[string]string // the whole process's
	granted      map[string]string
	scratch      string
	key          derive.Key
	keyErr       error
	randomKey    derive.Key
	secretFiles  []fs.FileInfo // may lie in a laptop's repository
	sopsKeyring  sopsKeyring
}

// fileCacheDivisor gives the cached files of static trees 1/32 of limits.memory.
const fileCacheDivisor = 32

// NewHost reads the key and credentials. A fault in one fails only the renders
// that need it. Scratch is an existing folder that the caller removes.
func NewHost(options Options, environ []string, scratch string) *Host {
	h := &Host{Options: options, access: options.Policy.Access(options.Requester), scratch: scratch,
		environ: map[string]string{}, granted: map[string]string{}, randomKey: derive.RandomKey()}
	if h.Untrusted {
		h.ThrowAwayKey = h.randomKey
	} else {
		h.access.Logins = h.Logins
	}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		h.environ[name] = value
		if slices.Contains(h.access.Grant.Env, name) {
			h.granted[name] = value
		}
	}
	if h.HasStaticTrees {
		h.staticTrees = filetree.NewSet(h.Overlays, int64(h.Policy.Limits.Memory)/fileCacheDivisor)
	}
	h.noteSecretFiles()
	if h.ThrowAwayKey == nil && h.Policy.KeyFile != "" {
		h.key, h.keyErr = ReadKey(h.Policy.KeyFile)
	}
	h.cache = h.openCache()
	h.network = fetch.NewClient(h.access, h.environ, h.cache)
	h.sopsKeyring = h.loadSOPSKeyring()
	return h
}

func (h *Host) noteSecretFiles() {
	names := []string{h.Policy.KeyFile}
	for _, grant := range h.Policy.Grants {
		names = append(names, secretFilesOf(grant)...)
	}
	for _, name := range names {
		if info, err := os.Stat(name); err == nil {
			h.secretFiles = append(h.secretFiles, info)
		}
	}
}

func secretFilesOf(grant policy.Grant) []string {
	names := listSOPSKeyFiles(grant)
	for _, declared := range grant.Credentials {
		names = append(names, declared.TokenFile+declared.PasswordFile)
	}
	return names
}

// ReadKey reads a key file. A missing one is fs.ErrNotExist.
func ReadKey(file string) (derive.Key, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	key, err := derive.ParseKey(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return key, nil
}

// Environ implements render.Sources.
func (h *Host) Environ() map[string]string { return h.granted }

// CheckEnv implements render.Sources.
func (h *Host) CheckEnv(name string) error {
	_, present := h.environ[name]
	if _, granted := h.granted[name]; granted || !present {
		return nil
	}
	return h.access.Refuse("the variable "+name+" is set here, but not granted to templates", "`env: ["+name+"]`")
}

// RequirePolicy implements render.Sources.
func (h *Host) RequirePolicy(operation string) error {
	if !h.Policy.IsMissing {
		return nil
	}
	return &fault.Error{
		Kind:  fault.NotGranted,
		Fault: operation + " depends on the operator's policy, and the policy file is missing",
		Fix:   "ask the operator to restore the ConfigMap argocd-loom-policy, or to install one; `version: 1` is a policy that grants nothing",
	}
}

// CheckURL refuses a URL that lies under no granted prefix.
func (h *Host) CheckURL(u *url.URL) error { return h.access.CheckURL(u) }

// Limits implements render.Sources.
func (h *Host) Limits() render.Limits { return h.Policy.Limits.Render() }
