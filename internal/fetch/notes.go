package fetch

import (
	"slices"
	"strings"
)

// Warnings returns what was amiss in fetches that succeeded, once each.
func (s *Session) Warnings() []string { return slices.Clone(s.warnings) }

// ResolvedCharts returns a line for each chart that was fetched, such as
// "db 1.2.3 from https://host/charts, for ~1.2".
func (s *Session) ResolvedCharts() []string { return slices.Clone(s.resolvedCharts) }

// CacheUse counts the charts and indexes that came from the cache, and those that did not.
type CacheUse struct{ Hits, Misses int }

// CacheUse returns the session's counts.
func (s *Session) CacheUse() CacheUse { return s.cacheUse }

// Warn adds to Warnings.
func (s *Session) Warn(text string) { s.warnings = appendOnce(s.warnings, text) }

// noteChart records which version of a chart was taken. An archive's URL has none.
func (s *Session) noteChart(name, version, from, wanted string) {
	line := strings.TrimSpace(name+" "+version) + " from " + from
	if wanted != "" && wanted != version {
		line += ", for " + wanted
	}
	s.resolvedCharts = appendOnce(s.resolvedCharts, line)
}

func appendOnce[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
