package render

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/random"
)

// Sources is the one way from a render to the world. It enforces the
// operator's policy and records what was read. Its errors are *Error without
// a place; pass them through [At].
//
// Call it, but do not implement it: it gains methods as engines need them.
type Sources interface {
	Files

	// Fetch returns the body of a granted URL, which may end in #sha256=HEX.
	// A 404 is [fs.ErrNotExist]. The header may be nil.
	Fetch(ctx context.Context, url string, header http.Header) (*Response, error)
	// Datasources lists the names of the operator's datasources.
	Datasources() []string
	// RequirePolicy fails while the operator's policy file is missing, when
	// Datasources may lack names. operation describes what depends on them.
	RequirePolicy(operation string) error
	// Datasource reads one of them, at a relative URL if subpath is not empty.
	Datasource(ctx context.Context, name, subpath string) (*Response, error)
	// ClusterTemplate returns the JSON of an OpenShift Template in a granted namespace.
	ClusterTemplate(ctx context.Context, namespace, name string) ([]byte, error)
	// Chart returns a packed Helm chart from a granted repository, registry or
	// URL, checked against every digest that is known for it.
	Chart(ctx context.Context, ref ChartRef) (*Response, error)
	// GitFiles returns the files of a granted https or http repository, from its
	// root, at a branch, tag or full commit ID. An empty ref is its HEAD. A
	// commit ID is a pin.
	GitFiles(ctx context.Context, url, ref string) (Files, error)

	// Environ returns the granted variables of the process. Do not change it.
	Environ() map[string]string
	// CheckEnv refuses a name that the process has but has not granted.
	CheckEnv(name string) error

	// Secret derives a value from the operator's key and the project. Stable
	// is false if a throw-away key stood in for a missing one.
	Secret(id, name, expression string) (value string, stable bool, err error)
	// Random returns what replaces the random and time functions of the built-in engines.
	Random() *random.Generator
	// WithholdsMessages reports whether an engine's error text must not be
	// shown. That is so in the sidecar once a file is decrypted or a secret
	// filter has run: a template could quote a transformed copy of a value,
	// which no redactor would recognise.
	WithholdsMessages() bool

	// Scratch makes an empty folder that is removed after the render, and
	// returns its absolute path. Nowhere else can be written.
	Scratch() (string, error)
	// Run runs a program with no shell and returns its stdout. If the program
	// fails, the error is an *ExitError.
	Run(ctx context.Context, cmd Command) ([]byte, error)
	// Helm returns the Helm that the operator chose for rendering charts.
	Helm(ctx context.Context) (Helm, error)
	// Filter pipes input through a command that the operator declared. In a
	// diff it returns input.
	Filter(ctx context.Context, name string, input []byte) ([]byte, error)

	Limits() Limits
}

// Files reads the repository. Names are slash-separated and relative to the
// Application's folder, and may climb as far as the repository's root.
// Symlinks are followed. A missing name is [fs.ErrNotExist]; one outside the
// repository is [ErrRefused] whether it exists or not.
type Files interface {
	ReadFile(name string) ([]byte, error)
	// ReadDir lists a folder in name order, without .git.
	ReadDir(name string) ([]Entry, error)
	Stat(name string) (fs.FileInfo, error)
}

// Entry is a name in a folder.
type Entry struct {
	Name  string
	IsDir bool // also for a symlink to a folder of the repository
}

// Response is something fetched.
type Response struct {
	Body []byte
	// MediaType is the Content-Type without parameters, or empty.
	MediaType string
	// URL is safe to print: it has no credentials, query or fragment.
	URL string
}

// ChartRef names a remote Helm chart.
type ChartRef struct {
	// Repo is the https, http or oci URL of a repository. It may be empty.
	Repo string
	// Chart is a name in Repo, or else an archive's URL or an oci URL.
	Chart string
	// Version is a version or a constraint. Empty means the newest release.
	Version string
	// SHA256, if set, is the archive's digest in hex.
	SHA256 string
}

// Helm identifies a Helm implementation.
type Helm struct {
	// Path is that of an external binary, or empty for the embedded SDK.
	Path         string
	MajorVersion int
}

// Command is a program to run.
type Command struct {
	// Program is a name on PATH or an absolute path.
	Program string
	Args    []string
	// Dir is absolute, and under a scratch folder.
	Dir string
	// Env is added to PATH and a private HOME and TMPDIR; nothing else is inherited.
	Env   map[string]string
	Stdin []byte
	// RepositoryCode says that the program executes what the author wrote. That
	// needs the exec grant, and adds the granted, proxy and npm variables.
	RepositoryCode bool
}

// ExitError is a program's failure.
type ExitError struct {
	Program string
	Code    int
	// Stderr is the end of what it printed.
	Stderr string
}

func (e *ExitError) Error() string {
	return fmt.Sprintf("%s failed with exit code %d", e.Program, e.Code)
}

// Limits are the operator's bounds on one render, besides time and memory:
// Input, the bytes read from files and URLs, which Sources enforces; Output,
// the bytes that a step may produce; Depth, the levels of maps and lists; and
// Aliases, the values that YAML aliases may add to a document. Its method
// OutputError returns the error for producing more than Output.
type Limits = yamlval.Limits
