package helmchart

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

var (
	filesCallPattern       = regexp.MustCompile(`\.Files\.(?:Get|GetBytes|Lines|Glob)\s+"([^"]+)"`)
	schemaViolationPattern = regexp.MustCompile(`(?m)^- at '([^']*)':`)
)

// runDecrypted runs Helm again while its output holds one of the chart's SOPS
// files. Those that it does not use may be for other environments, and stay closed.
func (r release) runDecrypted(ctx context.Context) ([]byte, error) {
	for {
		output, err := r.runHelm(ctx)
		if err != nil {
			return output, err
		}
		// Only the output tells of a file whose name a template computes.
		count, err := r.openFiles(func(c *chart, name string) bool { return sops.AppearsIn(output, c.files[name]) })
		if count == 0 || err != nil {
			return output, err
		}
	}
}

// isPlainlyUsed picks a chart's values.yaml, its manifests, and the files that a template names to .Files.
func (c *chart) isPlainlyUsed(name string) bool {
	if name == "values.yaml" || strings.HasPrefix(name, "templates/") {
		return true
	}
	return slices.ContainsFunc(c.namedFiles(), func(pattern string) bool {
		matched, _ := doublestar.Match(pattern, name)
		return matched
	})
}

// openFiles decrypts some SOPS files of a chart and its subcharts, and counts them.
func (r release) openFiles(isWanted func(c *chart, name string) bool) (count int, err error) {
	opener := sops.Of(r.sources)
	for _, c := range r.root.all() {
		for _, name := range sortedKeys(c.files) {
			if !opener.Opens(c.place(name), c.files[name]) || !isWanted(c, name) {
				continue
			}
			data, err := opener.Bytes(c.place(name), c.files[name])
			if err != nil {
				return 0, err
			}
			if strings.HasPrefix(name, "templates/") {
				data = bytes.ReplaceAll(data, []byte("{"), []byte(`{{"{"}}`))
			}
			c.files[name] = data
			count++
		}
	}
	return count, nil
}

func (c *chart) namedFiles() (patterns []string) {
	for name, data := range c.files {
		if strings.HasPrefix(name, "templates/") {
			for _, match := range filesCallPattern.FindAllSubmatch(data, -1) {
				patterns = append(patterns, string(match[1]))
			}
		}
	}
	return patterns
}

// blamesOnlyPlaceholders reports whether every violation in a schema validation
// message is that of a SOPS placeholder, whose real value may well be valid.
func (r release) blamesOnlyPlaceholders(message string) bool {
	if !sops.Of(r.sources).HasPlaceholders() {
		return false
	}
	var paths []string
	for _, file := range append([]File{{Data: r.root.files["values.yaml"]}}, r.opts.Values...) {
		docs, _ := yamlval.Decode(string(file.Data), r.sources.Limits()) // Helm has read it
		for _, doc := range docs {
			paths = append(paths, sops.PlaceholderPointers(doc.Value)...)
		}
	}
	complaints := schemaViolationPattern.FindAllStringSubmatch(message, -1)
	return len(complaints) > 0 && !slices.ContainsFunc(complaints, func(match []string) bool {
		pointer := match[1]
		// A subchart's paths start at its own values.
		return pointer == "" || !slices.ContainsFunc(paths, func(path string) bool { return strings.HasSuffix(path, pointer) })
	})
}
