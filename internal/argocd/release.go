package argocd

import (
	"fmt"

	"github.com/Masterminds/semver/v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Release is a minor version of Argo CD, for previews to behave as. The zero
// value is the newest that we know.
type Release struct{ Major, Minor int }

var oldestRelease, newestRelease = Release{2, 14}, Release{3, 6}

// ParseRelease reads a text such as 3.2, v3.2 or 3.2.11.
func ParseRelease(text string) (Release, error) {
	var release Release
	version, err := semver.NewVersion(text)
	if err == nil {
		release = Release{int(version.Major()), int(version.Minor())}
	}
	if release == (Release{}) || release.Before(oldestRelease.Major, oldestRelease.Minor) || newestRelease.Before(release.Major, release.Minor) {
		return Release{}, &fault.Error{Fault: fmt.Sprintf("%q is not a release of Argo CD that argocd-loom knows", text),
			Fix: fmt.Sprintf("write one from %q to %q, or leave it out for the newest", oldestRelease, newestRelease)}
	}
	return release, nil
}

// Before reports whether r is older than major.minor.
func (r Release) Before(major, minor int) bool {
	if r == (Release{}) {
		r = newestRelease
	}
	return r.Major < major || r.Major == major && r.Minor < minor
}

// HelmMajorVersion returns that of the Helm which the release ships.
func (r Release) HelmMajorVersion() int {
	if r.Before(3, 5) {
		return 3
	}
	return 4
}

// KustomizeVersion returns the Kustomize that the release's latest patch ships.
func (r Release) KustomizeVersion() string {
	switch {
	case r.Before(3, 0):
		return "5.4.3"
	case r.Before(3, 1):
		return "5.6.0"
	case r.Before(3, 3):
		return "5.7.0"
	case r.Before(3, 4):
		return "5.8.1"
	}
	return "5.8.3"
}

func (r Release) String() string {
	if r == (Release{}) {
		r = newestRelease
	}
	return fmt.Sprintf("%d.%d", r.Major, r.Minor)
}

// MarshalText writes what UnmarshalText reads.
func (r Release) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads what ParseRelease does.
func (r *Release) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRelease(string(text))
	return err
}
