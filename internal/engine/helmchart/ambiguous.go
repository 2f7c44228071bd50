package helmchart

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/yaml"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// removeDuplicateSubcharts keeps one of the subcharts that share a name and a
// version, and fails if they differ, since Helm would pick one at random.
func (c *chart) removeDuplicateSubcharts() error {
	var unique []*chart
	for _, subchart := range c.subcharts {
		index := slices.IndexFunc(unique, subchart.hasSameNameAndVersion)
		if index < 0 {
			unique = append(unique, subchart)
		} else if name := unique[index].findDifference(subchart); name != "" {
			return &fault.Error{
				Fault: fmt.Sprintf("%s and %s are both %s %s but differ in %s, and Helm would pick one at random", unique[index].origin, subchart.origin, subchart.Name, subchart.Version, name),
				Fix:   "remove one"}
		}
	}
	c.subcharts = unique
	return nil
}

func (c *chart) hasSameNameAndVersion(other *chart) bool {
	return c.Name == other.Name && c.Version == other.Version
}

// findDifference returns the name of a file in which two copies of a chart
// differ, or "". It allows for `helm package`, which reformats Chart.yaml and
// Chart.lock, and omits what .helmignore lists, such as documentation.
func (c *chart) findDifference(other *chart) string {
	own, ownErr := c.loadMetadata()
	others, otherErr := other.loadMetadata()
	if ownErr != nil || otherErr != nil || !reflect.DeepEqual(own, others) {
		return "Chart.yaml"
	}
	for _, name := range slices.Concat(sortedKeys(c.files), sortedKeys(other.files)) {
		ownData, inOwn := c.files[name]
		otherData, inOther := other.files[name]
		isRendered := name == "values.yaml" || name == schemaFile || strings.HasPrefix(name, "templates/") || strings.HasPrefix(name, "crds/")
		if name != "Chart.yaml" && name != "Chart.lock" && (isRendered || inOwn && inOther) && !bytes.Equal(ownData, otherData) {
			return name
		}
	}
	for _, subchart := range slices.Concat(c.subcharts, other.subcharts) {
		ownIndex, otherIndex := slices.IndexFunc(c.subcharts, subchart.hasSameNameAndVersion), slices.IndexFunc(other.subcharts, subchart.hasSameNameAndVersion)
		if ownIndex < 0 || otherIndex < 0 || slices.Contains(c.subcharts, subchart) && subchart.findDifference(other.subcharts[otherIndex]) != "" {
			return "charts/" + subchart.entry
		}
	}
	return ""
}

// pinAmbiguous gives an exact version to each dependency that several
// subcharts satisfy: the locked one, or else the highest. Helm would take any
// of them, and not the same on each run.
func (c *chart) pinAmbiguous() error {
	for i, declared := range c.Dependencies {
		var fitting []*semver.Version
		for _, subchart := range c.subcharts {
			if !subchart.fits(declared) {
				continue
			}
			if version, err := semver.NewVersion(subchart.Version); err == nil {
				fitting = append(fitting, version)
			}
		}
		if len(fitting) < 2 {
			continue
		}
		chosen := slices.MaxFunc(fitting, (*semver.Version).Compare).Original()
		// With every dependency in charts/, Helm does not mind a stale lock.
		if locked, err := c.lockedDependencies(); err == nil && slices.ContainsFunc(fitting, func(v *semver.Version) bool { return v.Original() == locked[i].Version }) {
			chosen = locked[i].Version
		}
		c.Dependencies[i].pinned = chosen
		if err := c.setDependencyVersion(i, chosen); err != nil {
			return err
		}
	}
	// Helm would take the versions that lost for undeclared subcharts, and render them too.
	c.subcharts = slices.DeleteFunc(c.subcharts, func(subchart *chart) bool {
		return slices.ContainsFunc(c.Dependencies, subchart.fits) && !slices.ContainsFunc(c.Dependencies, subchart.isChosenFor)
	})
	return nil
}

func (c *chart) fits(declared dependency) bool {
	return c.Name == declared.Name && satisfies(c.Version, declared.Version)
}

func (c *chart) isChosenFor(declared dependency) bool {
	return c.fits(declared) && satisfies(c.Version, declared.pinned)
}

// checkRivals refuses versions of one subchart that no dependency tells apart.
// Helm lays their files over each other, in another order on each run. It reads
// dependencies only down to the first chart that lists none, which is unlisted.
func (c *chart) checkRivals(unlisted *chart) error {
	if unlisted == nil && c.Dependencies == nil {
		unlisted = c
	}
	seen := map[string]*chart{}
	for _, subchart := range c.subcharts {
		if err := subchart.checkRivals(unlisted); err != nil {
			return err
		}
		// One that is declared under the same name is always laid on top.
		if unlisted == nil && slices.ContainsFunc(c.Dependencies, func(declared dependency) bool {
			return subchart.fits(declared) || declared.renderedName() == subchart.Name
		}) {
			continue
		}
		if rival := seen[subchart.Name]; rival != nil && rival.Version != subchart.Version {
			return &fault.Error{
				Fault: fmt.Sprintf("%s and %s are versions of one chart, and Helm would pick one at random", rival.origin, subchart.origin),
				Fix:   "remove one, or list the subcharts under dependencies in " + cmp.Or(unlisted, c).place("Chart.yaml")}
		}
		seen[subchart.Name] = subchart
	}
	return nil
}

func (c *chart) setDependencyVersion(index int, version string) error {
	file := c.firstOf("requirements.yaml", "Chart.yaml")
	var fields map[string]any
	if err := yaml.Unmarshal([]byte(yamlval.Text(c.files[file])), &fields); err != nil {
		return err
	}
	if entries := yamlval.Get[[]any](fields, "dependencies"); index < len(entries) {
		entries[index] = yamlval.Merge(entries[index], map[string]any{"version": version})
	}
	c.files[file] = yamlval.Encode(fields)
	return nil
}
