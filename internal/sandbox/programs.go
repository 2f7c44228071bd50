package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
	"github.com/argocd-loom/argocd-loom/render"
)

// Run implements render.Sources.
func (s *Sources) Run(ctx context.Context, cmd render.Command) ([]byte, error) {
	if cmd.RepositoryCode && !s.access.Grant.Exec {
		return nil, s.access.Refuse("this step runs the repository's code, which is not granted", "`exec: true`, which is full trust,")
	}
	if cmd.RepositoryCode {
		if err := s.requireLandlock("cannot run " + cmd.Program); err != nil {
			return nil, err
		}
	}
	s.ranProgram = true
	env := map[string]string{}
	for name, value := range s.environ {
		if name == "PATH" || strings.EqualFold(name, "SYSTEMROOT") || cmd.RepositoryCode && s.reachesRepositoryCode(name) {
			env[name] = value
		}
	}
	if cmd.Program == s.Policy.ExternalHelm() {
		// Collecting less saves a tenth of its start, and the soft limit keeps a large chart within ours.
		env["GOGC"], env["GOMEMLIMIT"] = "400", fmt.Sprint(int64(s.Policy.Limits.Memory/3))
	}
	return s.run(ctx, cmd, env)
}

func (s *Sources) reachesRepositoryCode(name string) bool {
	_, granted := s.granted[name]
	name = strings.ToUpper(name)
	return granted || strings.HasPrefix(name, "NPM_CONFIG_") ||
		slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"}, name)
}

// Filter implements render.Sources. The command is the operator's, so it gets
// the sidecar's environment, but nothing that an author can set: with
// ARGOCD_ENV_VAULT_ADDR, argocd-vault-plugin would send its token anywhere.
func (s *Sources) Filter(ctx context.Context, name string, input []byte) ([]byte, error) {
	if s.SkipFilters {
		s.skippedFilters = append(s.skippedFilters, name)
		return input, nil
	}
	filter, ok := s.access.Grant.Filters[name]
	if !ok {
		return nil, s.access.Refuse(fmt.Sprintf("there is no filter %q", name), "it under `filters`")
	}
	operation := fmt.Sprintf("cannot run the filter %q", name)
	if err := s.requireLandlock(operation); err != nil {
		return nil, err
	}
	if filter.IsSecret() {
		if err := s.authorizeSecretUse(operation); err != nil {
			return nil, err
		}
	}
	env := maps.Clone(s.environ)
	maps.DeleteFunc(env, func(name, _ string) bool {
		return strings.HasPrefix(name, "ARGOCD_ENV_") || strings.HasPrefix(name, "PARAM_") || name == "ARGOCD_APP_PARAMETERS"
	})
	if s.InSidecar {
		maps.Copy(env, s.request.Build) // a server's own environment lacks them
	}
	output, err := s.run(ctx, render.Command{Program: filter.Command[0], Args: filter.Command[1:], Stdin: input}, env)
	s.ranSecretFilter = s.ranSecretFilter || err == nil && filter.IsSecret()
	return output, err
}

func (s *Sources) run(ctx context.Context, cmd render.Command, env map[string]string) ([]byte, error) {
	home, err := s.Scratch()
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"HOME", "USERPROFILE", "TMPDIR", "TEMP"} {
		env[name] = home
	}
	maps.Copy(env, cmd.Env)

	running, cancel := context.WithCancel(ctx)
	defer cancel()
	stdout := boundedBuffer{limit: s.Limits().Output, overflow: cancel}
	var stderr tailBuffer
	process := exec.CommandContext(running, cmd.Program, cmd.Args...)
	process.Dir, process.Stdin, process.Stdout, process.Stderr = cmp.Or(cmd.Dir, home), bytes.NewReader(cmd.Stdin), &stdout, &stderr
	process.SysProcAttr = endWithParent()
	process.WaitDelay = time.Second // for a child of the program that keeps the pipes open
	process.Cancel = func() error {
		process.WaitDelay = time.Millisecond // its output is of no use now, and the supervisor will not wait
		return process.Process.Kill()
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		process.Env = append(process.Env, name+"="+env[name])
	}
	if s.OnRun != nil {
		s.OnRun()
	}
	err = s.programRules.run(process)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case stdout.overflowed:
		return nil, s.Limits().OutputError()
	case err != nil && ctx.Err() != nil:
		return nil, cutShort(ctx, cmd.Program)
	case exited && !exit.Exited():
		return nil, &fault.Error{Fault: fmt.Sprintf("%s was killed (%s)", cmd.Program, exit), Kind: fault.Internal,
			Fix: "if the container ran out of memory, raise its limit or lower limits.concurrency in the policy"}
	case exited:
		if full := tempdir.CheckDiskSpace(home, string(stderr)); full != nil {
			return nil, fault.From(fmt.Errorf("%s failed, since %w", cmd.Program, full))
		}
		return nil, &render.ExitError{Program: cmd.Program, Code: exit.ExitCode(), Stderr: strings.TrimSpace(string(stderr))}
	case errors.Is(err, exec.ErrNotFound):
		return nil, &fault.Error{Fault: cmd.Program + " is not on PATH", Fix: "install it, or run the sidecar from an image that has it", Kind: fault.Internal}
	case err != nil:
		return nil, &fault.Error{Fault: fmt.Sprintf("%s could not be run to its end: %v", cmd.Program, fault.WithoutPath(err)), Fix: "check that it is installed and executable"}
	}
	return stdout.data, nil
}

// cutShort names the program that was running when the time ran out.
func cutShort(ctx context.Context, program string) error {
	limit, ok := errors.AsType[*fault.Error](context.Cause(ctx))
	if !ok {
		return fmt.Errorf("%s was stopped: %w", program, ctx.Err())
	}
	return &fault.Error{Fault: limit.Fault + " while " + program + " ran", Fix: limit.Fix, Kind: limit.Kind}
}

type boundedBuffer struct {
	data       []byte
	limit      int64
	overflow   func()
	overflowed bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if int64(len(b.data)+len(p)) > b.limit {
		b.overflowed = true
		b.overflow()
		return 0, errors.New("past the output limit")
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// tailBuffer keeps the end of a stream, where programs say why they failed.
type tailBuffer []byte

func (b *tailBuffer) Write(p []byte) (int, error) {
	const kept = 4096
	*b = append(*b, p...)
	*b = (*b)[max(0, len(*b)-kept):]
	return len(p), nil
}
