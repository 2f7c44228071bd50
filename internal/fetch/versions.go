package fetch

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// versionParser decides which names count as versions.
type versionParser func(name string) (*semver.Version, error)

// chooseVersion returns the version that equals wanted, or else the highest
// that meets it as a constraint.
func chooseVersion(chart string, versions []string, wanted string, parse versionParser) (int, error) {
	if at := slices.Index(versions, wanted); at >= 0 && wanted != "" {
		return at, nil
	}
	if wanted == "" {
		wanted = "*"
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return 0, &fault.Error{Fault: fmt.Sprintf("%q is not a version or a constraint", wanted), Fix: "write it like 1.2.3, ~1.2 or \">=1.2 <2\""}
	}
	if chosen := newest(versions, parse, constraint.Check); chosen >= 0 {
		return chosen, nil
	}
	problem := &fault.Error{Fault: fmt.Sprintf("%s has no version that matches %s", chart, wanted), Fix: "correct the version", Kind: fs.ErrNotExist}
	if loose := newest(versions, semver.NewVersion, constraint.Check); loose >= 0 {
		problem.Fix = "give an exact version: Helm matches ranges only with tags written like 1.2.3, and so not with " + versions[loose]
	} else if latest := newest(versions, parse, func(*semver.Version) bool { return true }); latest >= 0 {
		problem.Fix += "; the newest is " + versions[latest]
	}
	return 0, problem
}

// NewestTag returns the newest git tag that a constraint such as 1.2.* allows,
// among those that are a prefix and a version. An exact version gets the
// prefix, and any other revision is returned as it is.
func NewestTag(revision, prefix string, tags []string) string {
	if _, err := semver.NewVersion(revision); err == nil {
		return prefix + revision
	}
	constraint, err := semver.NewConstraint(revision)
	if err != nil {
		return revision
	}
	var versions []string
	for _, tag := range tags {
		if version, ok := strings.CutPrefix(tag, prefix); ok {
			versions = append(versions, version)
		}
	}
	if chosen := newest(versions, semver.NewVersion, constraint.Check); chosen >= 0 {
		return prefix + versions[chosen]
	}
	return revision
}

// newest returns the index of the highest allowed version among names, or -1.
func newest(names []string, parse versionParser, isAllowed func(*semver.Version) bool) int {
	var best *semver.Version
	chosen := -1
	for i, name := range names {
		if version, err := parse(name); err == nil && isAllowed(version) && (best == nil || version.GreaterThan(best)) {
			best, chosen = version, i
		}
	}
	return chosen
}
