package sandbox

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/fetch"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// systemPaths let programs start, and fetches resolve names and check
// certificates. /proc, /tmp, /home, /run and the rest of /etc are not here.
var systemPaths = []string{
	"/usr", "/bin", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/etc/alternatives",
	"/etc/ssl", "/etc/pki", "/etc/ca-certificates", "/etc/crypto-policies",
	"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/services", "/etc/gai.conf", "/etc/passwd",
	"/dev/urandom",
}

// enginePrograms may be installed outside the system's folders.
var enginePrograms = []string{"helm", "git"}

// IsLandlockAvailable reports whether the kernel and the seccomp profile let this process use Landlock.
func IsLandlockAvailable() bool {
	version, _ := landlocksys.LandlockGetABIVersion()
	return version > 0
}

// LandlockStatus describes the result of [IsLandlockAvailable] to an operator.
func LandlockStatus() string {
	if IsLandlockAvailable() {
		return "Landlock is active"
	}
	return "Landlock is not active, so the sidecar refuses exec and filters"
}

// requireLandlock refuses, in the sidecar, a program that only Landlock would
// keep from the operator's keys and from other projects' repositories.
func (h *Host) requireLandlock(operation string) error {
	if !h.InSidecar || IsLandlockAvailable() {
		return nil
	}
	return &fault.Error{
		Kind:  fault.NotGranted,
		Fault: operation + ": Landlock is not active in the sidecar, so the program could read the operator's keys",
		Fix:   "ask the operator to run the repo-server on Linux 5.13 or later with Landlock enabled, under a seccomp profile that allows its system calls",
	}
}

// Restrict is the second wall. On Linux it leaves this process and its
// children, for good, able to read only the given repositories and what the
// grants need, and to write only the scratch folder. The chart cache is open
// to this process, but not to its programs. Where the kernel has no Landlock
// it does nothing, and only the checks in Sources apply; see requireLandlock.
func (h *Host) Restrict(roots ...string) error {
	scratch := landlock.RWDirs(h.scratch).IgnoreIfMissing()
	// Programs move files between folders. Asking for that where the kernel
	// cannot grant it (Linux 5.13 to 5.18) would turn the whole wall off.
	version, _ := landlocksys.LandlockGetABIVersion()
	if version > 1 {
		scratch = scratch.WithRefer()
	}
	rules := []landlock.Rule{scratch, landlock.RWFiles(os.DevNull)}
	readable := slices.Concat(roots, systemPaths, h.grantedPaths())
	cacheDir := h.cache.Dir()
	if cacheDir != "" {
		access := landlock.RODirs
		if h.cache.IsWritable() {
			access = landlock.RWDirs
		}
		rules = append(rules, access(cacheDir).IgnoreIfMissing())
	}
	// A nested Landlock domain also stops a program from tracing this process, whose memory holds the keys.
	if grant := h.access.Grant; version > 0 && (cacheDir != "" || grant.Exec || len(grant.Filters) > 0) {
		var err error
		if h.programRules, err = newProgramRules(version, h.scratch, readable); err != nil {
			return fmt.Errorf("cannot confine programs with Landlock: %w", err)
		}
	}
	for _, path := range readable {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			rules = append(rules, landlock.RODirs(path))
		} else if err == nil {
			rules = append(rules, landlock.ROFiles(path))
		}
	}
	if err := landlock.V3.BestEffort().RestrictPaths(rules...); err != nil {
		return fmt.Errorf("cannot confine the render with Landlock: %w", err)
	}
	return nil
}

// dataPaths are the operator's certificates and datasources, which a render reads as it goes.
func dataPaths(rules *policy.Policy, grant policy.Grant, getenv func(string) string) []string {
	paths := append(filepath.SplitList(getenv("SSL_CERT_DIR")), getenv("SSL_CERT_FILE"), rules.CAFile)
	paths = append(paths, filepath.SplitList(getenv(fetch.HostCertificatesVariable))...)
	for _, name := range slices.Sorted(maps.Keys(grant.Datasources)) {
		if u, err := url.Parse(grant.Datasources[name].URL); err == nil && u.Scheme == "file" {
			paths = append(paths, u.Path)
		}
	}
	return paths
}

func (h *Host) grantedPaths() []string {
	paths := dataPaths(h.Policy, h.access.Grant, func(name string) string { return h.environ[name] })
	programs := append(slices.Clone(enginePrograms), h.Policy.ExternalHelm())
	for _, filter := range h.access.Grant.Filters {
		programs = append(programs, filter.Command[0])
		paths = append(append(paths, filter.Paths...), "/var/run/secrets")
	}
	if h.access.Grant.Exec {
		programs = append(programs, "node", "npm", "helmfile", "kustomize")
		paths = append(paths, "/proc", "/sys/fs/cgroup", h.environ["NODE_EXTRA_CA_CERTS"])
		paths = append(paths, filepath.SplitList(h.granted["HELM_PLUGINS"])...)
	}
	for _, program := range programs {
		paths = append(paths, installation(program)...)
	}
	return paths
}

// installation returns a program's file, and the folders beside its bin that
// hold what it loads.
func installation(program string) []string {
	found, err := exec.LookPath(program)
	if err != nil {
		return nil
	}
	file, err := filepath.EvalSymlinks(found)
	if err != nil {
		return nil
	}
	paths := []string{file}
	if bin := filepath.Dir(file); filepath.Base(bin) == "bin" && bin != "/bin" && bin != "/usr/bin" {
		for _, sibling := range []string{"bin", "lib", "libexec", "ssl"} {
			paths = append(paths, filepath.Join(bin, "..", sibling))
		}
	}
	return paths
}
