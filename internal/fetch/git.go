package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/render"
)

// IsCommitID reports whether ref is a full commit ID, and so a pin.
func IsCommitID(ref string) bool {
	return (len(ref) == 40 || len(ref) == 64) && strings.Trim(strings.ToLower(ref), "0123456789abcdef") == ""
}

// CheckOut puts the files of one commit of a granted https or http repository
// into the empty folder dir. It returns the repository's name for messages.
func (s *Session) CheckOut(ctx context.Context, rawURL, ref, dir string) (name string, err error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.RawQuery != "" || u.Fragment != "" {
		return "", &fault.Error{Fault: "a repository's URL is not a plain https or http one", Fix: "correct it", Kind: fault.ErrRefused}
	}
	if _, err := s.access.CheckSource(u, false); err != nil {
		return "", err
	}
	name = policy.Printable(u)
	switch {
	case strings.HasPrefix(ref, "-") || strings.HasPrefix(ref, "+") || strings.ContainsAny(ref, ":*?[\\^~ \t\r\n\x00"):
		return "", &fault.Error{Fault: fmt.Sprintf("%q is not a ref of %s", ref, name), Fix: "name a branch, a tag or a full commit ID", Kind: fault.ErrRefused}
	case s.access.Policy.RequirePins && !IsCommitID(ref):
		return "", &fault.Error{Fault: name + " has no pin, and the policy sets requirePins", Fix: "give a full commit ID as its ref", Kind: fault.NotGranted}
	}
	ctx, cancel := s.withFetchTime(ctx)
	defer cancel()
	remote, err := s.openRemote(ctx, u, rawURL, dir, s.access.CheckSource)
	if err != nil {
		return "", err
	}
	// The scratch folder may be in memory. What is read counts as input too.
	if _, err = remote.checkOut(ctx, cmp.Or(ref, "HEAD"), s.access.Policy.Limits.Memory); err != nil {
		return "", s.checkOutError(ctx, name, err)
	}
	return name, nil
}

func (s *Session) checkOutError(ctx context.Context, name string, err error) error {
	if ctx.Err() != nil {
		return s.fetchError(ctx, name, err)
	}
	problem := fault.From(err)
	if exit, ok := errors.AsType[*render.ExitError](err); ok {
		// Git gives the cause first, and then what followed from it.
		said, _, _ := strings.Cut(exit.Stderr, "\n")
		problem = &fault.Error{Fault: said, Fix: checkServer}
		if lacksRef(exit) {
			problem.Fix = "name a branch, a tag or a full commit ID that the repository has"
		}
	}
	problem.Fault = name + " cannot be fetched: " + problem.Fault
	return problem
}

func lacksRef(exit *render.ExitError) bool {
	return slices.ContainsFunc([]string{"find remote ref", "not our ref", "unadvertised object", "invalid refspec"},
		func(words string) bool { return strings.Contains(exit.Stderr, words) })
}

// remote is a folder whose origin is a granted repository.
type remote struct {
	name   string
	dir    string
	env    map[string]string
	config [][2]string
	run    Runner
}

// openRemote takes ssh too, which uses the user's own keys, and so is only for
// a laptop or CI. Written is u as its author spelled it, which ssh needs:
// host:path starts at the home folder, and ssh://host/path does not.
func (s *Session) openRemote(ctx context.Context, u *url.URL, written, dir string, check checker) (*remote, error) {
	r := &remote{name: policy.Printable(u), dir: dir, run: s.run, env: s.client.variables("PATH", "SYSTEMROOT")}
	r.configure("protocol.allow", "never")
	r.configure("gc.auto", "0")
	r.configure("maintenance.auto", "false")
	switch {
	// Git decodes an ssh URL before it looks for the host, so it could find another one.
	case u.RawQuery != "" || u.Fragment != "" || u.Scheme == "oci" || u.Scheme == "ssh" && strings.ContainsAny(written, "%[ "):
		return nil, &fault.Error{Fault: "its URL is not a plain https, http or ssh one", Fix: "correct it", Kind: fault.ErrRefused}
	case u.Scheme == "ssh":
		r.setOrigin("ssh", written)
		maps.Copy(r.env, s.client.proxyVariables())
		r.env["GIT_SSH_COMMAND"], r.env["SSH_AUTH_SOCK"] = cmp.Or(s.client.environ["GIT_SSH_COMMAND"], "ssh -o BatchMode=yes"), s.client.environ["SSH_AUTH_SOCK"]
	default:
		return r, s.connect(ctx, r, u, check)
	}
	return r, nil
}

// variables returns those of the process that have one of the names, in any case.
func (c *Client) variables(names ...string) map[string]string {
	env := map[string]string{}
	for name, value := range c.environ {
		if slices.Contains(names, strings.ToUpper(name)) {
			env[name] = value
		}
	}
	return env
}

func (c *Client) proxyVariables() map[string]string {
	return c.variables("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
}

func (r *remote) configure(key, value string) { r.config = append(r.config, [2]string{key, value}) }

func (r *remote) setOrigin(scheme, origin string) {
	r.configure("remote.origin.url", origin)
	r.configure("protocol."+scheme+".allow", "always")
}

// git passes the configuration in variables, which keeps credentials off the command line and the disk.
func (r *remote) git(ctx context.Context, args ...string) (string, error) {
	env := map[string]string{"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": strconv.Itoa(len(r.config))}
	maps.Copy(env, r.env)
	// Before `git init`, git would use a repository above the folder, with its origin and its settings.
	env["GIT_DIR"] = ".git"
	for i, entry := range r.config {
		env["GIT_CONFIG_KEY_"+strconv.Itoa(i)], env["GIT_CONFIG_VALUE_"+strconv.Itoa(i)] = entry[0], entry[1]
	}
	out, err := r.run(ctx, render.Command{Program: "git", Args: args, Dir: r.dir}, env)
	return strings.TrimSpace(string(out)), err
}

// transfer is git for a command that talks to the server, which may fail once and then work.
func (r *remote) transfer(ctx context.Context, args ...string) (string, error) {
	for _, delay := range []time.Duration{200 * time.Millisecond, 800 * time.Millisecond} {
		out, err := r.git(ctx, args...)
		if exit, failed := errors.AsType[*render.ExitError](err); !failed || lacksRef(exit) {
			return out, err
		}
		select {
		case <-ctx.Done():
			return out, err
		case <-time.After(delay):
		}
	}
	return r.git(ctx, args...)
}

// checkOut fetches one ref with no history, and returns its commit. A
// maxSize above zero bounds the files, before any is written.
func (r *remote) checkOut(ctx context.Context, ref string, maxSize policy.Size) (commit string, err error) {
	if _, err := r.git(ctx, "init", "--quiet", "--template="); err != nil {
		return "", err
	}
	if _, err := r.transfer(ctx, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", "origin", ref); err != nil {
		return "", err
	}
	if maxSize > 0 {
		if err := r.checkSize(ctx, maxSize); err != nil {
			return "", err
		}
	}
	if _, err := r.git(ctx, "checkout", "--quiet", "--detach", "FETCH_HEAD"); err != nil {
		return "", err
	}
	return r.git(ctx, "rev-parse", "HEAD")
}

func (r *remote) checkSize(ctx context.Context, maxSize policy.Size) error {
	listing, err := r.git(ctx, "ls-tree", "-r", "--long", "FETCH_HEAD")
	var size int64
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) > 3 {
			bytes, _ := strconv.ParseInt(fields[3], 10, 64) // a submodule has no size
			size += bytes
		}
	}
	if size > int64(maxSize) {
		return &fault.Error{Fault: fmt.Sprintf("its files pass the memory limit of %s", maxSize),
			Fix: "copy the base into the repository, or ask the operator to raise limits.memory in the policy", Kind: fault.Limit}
	}
	return err
}
