package sandbox

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/render"
)

const embeddedHelmMajorVersion = 4

// helmMajorVersions caches findHelmMajorVersion by path.
var helmMajorVersions sync.Map

// Helm implements render.Sources.
func (s *Sources) Helm(ctx context.Context) (render.Helm, error) {
	embedded := render.Helm{MajorVersion: embeddedHelmMajorVersion}
	if path := s.Policy.ExternalHelm(); path != "" {
		majorVersion, err := s.findHelmMajorVersion(ctx, path)
		if err != nil {
			return render.Helm{}, &fault.Error{Fault: "the external Helm " + path + " does not run: " + fault.From(err).Fault,
				Fix: "correct helmBinary in the policy, or a command's --helm-binary; `" + policy.EmbeddedHelm + "` selects the built-in Helm", Kind: fault.Internal}
		}
		return render.Helm{Path: path, MajorVersion: majorVersion}, nil
	}
	if !s.InSidecar || s.Policy.HelmBinary == policy.EmbeddedHelm {
		return embedded, nil
	}
	// A sidecar on Argo CD's image has that release's Helm, whose results must not change unnoticed.
	if path, err := exec.LookPath("helm"); err == nil {
		if majorVersion, err := s.findHelmMajorVersion(ctx, path); err == nil && majorVersion != embeddedHelmMajorVersion {
			return render.Helm{}, &fault.Error{
				Fault: fmt.Sprintf("this sidecar has Helm %d on PATH, and the embedded Helm %d can render a chart differently", majorVersion, embeddedHelmMajorVersion),
				Fix:   fmt.Sprintf("ask the operator to set `helmBinary: %s` or `helmBinary: %s` in the policy", path, policy.EmbeddedHelm),
				Kind:  fault.NotGranted}
		}
	}
	return embedded, nil
}

// findHelmMajorVersion reads the version from the binary's module path, which
// is much faster than running it. Only a wrapper script has to be run.
func (s *Sources) findHelmMajorVersion(ctx context.Context, path string) (int, error) {
	if cached, ok := helmMajorVersions.Load(path); ok {
		return cached.(int), nil
	}
	var text []byte
	if build, err := buildinfo.ReadFile(path); err == nil {
		text = []byte(build.Path)
	}
	match := regexp.MustCompile(`^helm\.sh/helm/v(\d+)/`).FindSubmatch(text)
	if match == nil {
		output, err := s.Run(ctx, render.Command{Program: path, Args: []string{"version", "--short"}})
		if err != nil {
			return 0, err
		}
		if match = regexp.MustCompile(`\bv(\d+)\.`).FindSubmatch(output); match == nil {
			return 0, &fault.Error{Fault: "`version --short` printed no version"}
		}
	}
	majorVersion, err := strconv.Atoi(string(match[1]))
	if err == nil {
		helmMajorVersions.Store(path, majorVersion)
	}
	return majorVersion, err
}
