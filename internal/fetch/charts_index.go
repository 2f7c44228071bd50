package fetch

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/render"
)

// release is an entry of a chart repository's index.yaml.
type release struct {
	Version string
	Digest  string
	URLs    []string
}

// chartFromIndex needs the index only for a range, or for a version whose cache entry is missing or expired.
func (s *Session) chartFromIndex(ctx context.Context, repo *url.URL, ref render.ChartRef, pin string) (*download, error) {
	index := repo.JoinPath("index.yaml")
	index.Path = "/" + strings.TrimPrefix(index.Path, "/")
	w := downloadRequest{kind: chartKind, source: index, login: s.client.credentialFor(index), name: ref.Chart, version: ref.Version, pin: pin,
		lifetime: indexTTL, isUsableOffline: isExact(ref.Version)}
	if !isExact(ref.Version) {
		chosen, _, err := s.findRelease(ctx, index, ref.Chart, ref.Version, indexTTL)
		if err != nil {
			return nil, err
		}
		w.version = chosen.Version
	}
	note := func(version string) { s.noteChart(ref.Chart, version, policy.Printable(repo), ref.Version) }
	fetchListed := func(expired *download, maxIndexAge time.Duration) (*download, error) {
		chosen, indexTime, err := s.findRelease(ctx, index, ref.Chart, w.version, maxIndexAge)
		if err != nil {
			return nil, err
		}
		note(chosen.Version) // so that it explains a failed download too
		archive, err := s.downloadRelease(ctx, index, chosen, expired)
		if err != nil {
			return nil, err
		}
		archive.Version, archive.Started = chosen.Version, indexTime
		return archive, nil
	}
	archive, err := s.cached(ctx, w, func(expired *download) (*download, error) {
		archive, err := fetchListed(expired, indexTTL)
		if err == nil && !w.accepts(archive) && !archive.matchesIndex() {
			// The cached index, or the archive from a mirror, may predate a republication.
			return fetchListed(nil, 0)
		}
		return archive, err
	})
	if err != nil {
		return nil, err
	}
	note(archive.Version)
	if pin != "" || archive.matchesIndex() {
		return archive, nil
	}
	mismatch := archive.URL + " does not match the digest in its repository's index: its SHA-256 is " + sha256Of(archive.Body)
	if !s.AllowDigestMismatch {
		return nil, &fault.Error{Fault: mismatch, Kind: fault.ErrRefused,
			Fix: "ask the repository's owner to update index.yaml; to use this archive, review it, then set the step's sha256 or commit the chart to charts/"}
	}
	s.Warn(mismatch + "; Argo CD does not check it")
	return archive, nil
}

// findRelease also returns when the index was fetched, which is at most maxIndexAge before the render's start.
func (s *Session) findRelease(ctx context.Context, location *url.URL, name, version string, maxIndexAge time.Duration) (chosen release, indexTime time.Time, err error) {
	fetch := func(*download) (*download, error) {
		return s.download(ctx, request{url: location, check: s.checkSource, budget: s.budgetFor(indexKind), indexURL: location})
	}
	w := downloadRequest{source: location, login: s.client.credentialFor(location), lifetime: maxIndexAge}
	err = s.searchIndex(ctx, w, fetch, func(index *download) (err error) {
		indexTime = index.Started
		chosen, err = chooseRelease(index, name, version)
		return err
	})
	return chosen, indexTime, err
}

func chooseRelease(index *download, name, version string) (release, error) {
	releases, ok := releasesOf(index.Body, name)
	switch {
	case !ok && (len(index.Body) == 0 || bytes.Contains(index.Body, []byte("\nentries:"))):
		return release{}, &fault.Error{Fault: index.URL + " is empty, or is not valid YAML in the form of an index", Fix: "tell the repository's owner"}
	case !ok:
		return release{}, &fault.Error{Fault: index.URL + " is not the index of a chart repository", Fix: "correct the repository's URL"}
	}
	releases = slices.DeleteFunc(releases, func(r release) bool { return len(r.URLs) == 0 })
	if len(releases) == 0 {
		return release{}, &fault.Error{Fault: fmt.Sprintf("%s lists no chart %s", index.URL, name), Fix: "correct the chart's name", Kind: fs.ErrNotExist}
	}
	versions := make([]string, len(releases))
	for i, listed := range releases {
		versions[i] = listed.Version
	}
	at, err := chooseVersion(name+" in "+index.URL, versions, version, semver.NewVersion)
	if err != nil {
		return release{}, err
	}
	return releases[at], nil
}

// downloadRelease skips the download if expired, which may be nil, has the listed digest.
func (s *Session) downloadRelease(ctx context.Context, index *url.URL, chosen release, expired *download) (*download, error) {
	link, err := url.Parse(chosen.URLs[0])
	if err != nil {
		return nil, &fault.Error{Fault: "the index gives an invalid URL for version " + chosen.Version, Fix: "tell the repository's owner"}
	}
	if link.Scheme == "oci" {
		return s.pullChart(ctx, ociChart{url: link, version: chosen.Version, parseTag: semver.StrictNewVersion, isListed: true, expired: expired})
	}
	location := index.ResolveReference(link)
	if link.Host == "" && link.RawQuery == "" {
		location.RawQuery = index.RawQuery // a signature for the whole repository
	}
	location.Fragment = ""
	if _, err := s.checkLed(location, false); err != nil {
		return nil, err
	}
	listedDigest := strings.TrimPrefix(chosen.Digest, "sha256:")
	archive := expired.revalidate(listedDigest)
	if archive == nil {
		if archive, err = s.download(ctx, request{url: location, header: asStored(), check: s.checkLed, indexURL: index}); err != nil {
			return nil, err
		}
	}
	archive.ListedDigest = listedDigest
	return archive, nil
}

// releasesOf returns an index's entries for one chart.
func releasesOf(index []byte, name string) (releases []release, ok bool) {
	var section map[string][]release
	if yaml.Unmarshal(sectionOf(index, name), &section) == nil && len(section[name]) > 0 {
		return section[name], true
	}
	// A mistyped name should not cost the memory of parsing it all.
	isKey := func(end string) bool { return bytes.Contains(index, []byte(name+end)) }
	if bytes.Contains(index, []byte("\nentries:")) && !slices.ContainsFunc([]string{":", " :", `"`, "'"}, isKey) {
		return nil, true
	}
	var whole struct{ Entries map[string][]release }
	unmarshal := yaml.Unmarshal
	if json.Valid(index) {
		unmarshal = json.Unmarshal
	}
	err := unmarshal(index, &whole)
	return whole.Entries[name], err == nil && whole.Entries != nil
}

// sectionOf cuts one chart's lines from an index laid out as Helm writes it.
// Public indexes run to tens of megabytes, and parsing one takes seconds.
func sectionOf(index []byte, name string) []byte {
	_, entries, _ := bytes.Cut(index, []byte("\nentries:"))
	key := "\n  " + name + ":\n"
	start := bytes.Index(entries, []byte(key))
	if start < 0 {
		return nil
	}
	end := start + len(key)
	for line := range bytes.Lines(entries[end:]) {
		text := bytes.TrimSpace(line)
		if len(text) > 0 && text[0] != '#' && !bytes.HasPrefix(line, []byte("   ")) && !bytes.HasPrefix(line, []byte("  -")) {
			break
		}
		end += len(line)
	}
	return entries[start:end]
}
