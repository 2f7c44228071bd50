package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/render"
)

// Chart implements render.Sources.
func (s *Session) Chart(ctx context.Context, ref render.ChartRef) (*render.Response, error) {
	return s.chart(ctx, ref, semver.StrictNewVersion)
}

// SourceChart is Chart for an Application's own source, whose range Argo CD
// resolves itself. Unlike Helm, it takes tags such as v1.2 and 20240101 for versions.
func (s *Session) SourceChart(ctx context.Context, ref render.ChartRef) (*render.Response, error) {
	return s.chart(ctx, ref, semver.NewVersion)
}

func (s *Session) chart(ctx context.Context, ref render.ChartRef, parseTag versionParser) (*render.Response, error) {
	u, err := chartURL(ref)
	if err != nil {
		return nil, err
	}
	pin := strings.TrimPrefix(ref.SHA256, "sha256:")
	if pin != "" && !isSHA256(pin) {
		return nil, &fault.Error{Fault: "the chart's sha256 is invalid", Fix: "write the 64 hex digits that sha256sum prints for its .tgz", Kind: fault.ErrRefused}
	}
	pinnedByURL := u.Scheme == "oci" && (strings.Contains(u.Path, "@") || isDigest(ref.Version)) || u.Scheme != "oci" && ref.Repo == "" && u.Fragment != ""
	if s.access.Policy.RequirePins && pin == "" && !pinnedByURL {
		return nil, &fault.Error{Fault: "the chart from " + policy.Printable(u) + " has no pin, and the policy sets requirePins",
			Fix: "set sha256 to the digest of its .tgz; commit a dependency to charts/, since Chart.lock holds no digests", Kind: fault.NotGranted}
	}
	var archive *download
	switch {
	case u.Scheme == "oci":
		archive, err = s.pullChart(ctx, ociChart{url: u, version: ref.Version, pin: pin, parseTag: parseTag})
	case ref.Repo != "":
		archive, err = s.chartFromIndex(ctx, u, ref, pin)
	default:
		archive, err = s.chartAt(ctx, u, pin)
	}
	if err != nil {
		return nil, err
	}
	if digest := sha256Of(archive.Body); pin != "" && !strings.EqualFold(pin, digest) {
		return nil, &fault.Error{Fault: fmt.Sprintf("%s does not match its pin: its SHA-256 is %s", archive.URL, digest),
			Fix: "review what changed, then update sha256", Kind: fault.ErrRefused}
	}
	return &render.Response{Body: archive.Body, URL: archive.URL}, nil
}

// chartAt returns the archive at a URL. With no pin, nothing says that it will stay the same.
func (s *Session) chartAt(ctx context.Context, u *url.URL, pin string) (*download, error) {
	pinInURL, err := pinOf(u)
	if err != nil {
		return nil, err
	}
	w := downloadRequest{kind: chartKind, source: u, login: s.client.credentialFor(u), pin: cmp.Or(pinInURL, pin), lifetime: indexTTL}
	archive, err := s.cached(ctx, w, func(*download) (*download, error) {
		return s.download(ctx, request{url: u, header: asStored(), check: s.checkSource})
	})
	if err == nil {
		s.noteChart(path.Base(u.Path), "", archive.URL, "")
	}
	return archive, err
}

func (s *Session) download(ctx context.Context, req request) (*download, error) {
	response, err := s.get(ctx, req)
	if err != nil {
		return nil, err
	}
	return &download{Body: response.Body, URL: response.URL}, nil
}

// chartURL returns the URL of a repository with an index, or else of the chart itself.
func chartURL(ref render.ChartRef) (*url.URL, error) {
	text := ref.Repo
	switch {
	case ref.Repo == "":
		text = ref.Chart
	case ref.Chart == "" || ref.Chart == "." || strings.Contains(ref.Chart, "://"):
		return nil, &fault.Error{Fault: "a repo is set, but no name of a chart in it", Fix: "set chart to the name, or to a whole URL with no repo"}
	case strings.HasPrefix(ref.Repo, "oci://"):
		text = strings.TrimSuffix(ref.Repo, "/") + "/" + ref.Chart
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || !slices.Contains([]string{"https", "http", "oci"}, u.Scheme) {
		return nil, &fault.Error{Fault: "a chart's URL is not a valid https, http or oci one", Fix: "correct it", Kind: fault.ErrRefused}
	}
	if ref.Repo == "" && ref.Version != "" && u.Scheme != "oci" {
		return nil, &fault.Error{Fault: "the URL of a chart's archive takes no version", Fix: "remove it, or set repo to the repository's URL and chart to the name"}
	}
	return u, nil
}

// asStored keeps an archive from being decoded, as Helm does: servers label a
// .tgz with Content-Encoding: gzip, and its digest is that of the packed bytes.
func asStored() http.Header { return http.Header{"Accept-Encoding": {"identity"}} }

// checkLed checks a URL that a source named, and so where it redirects.
func (s *Session) checkLed(u *url.URL, _ bool) (policy.Route, error) {
	return s.checkSource(u, true)
}

func sha256Of(data []byte) string {
	digest := sha256.Sum256(data)
	return hex.EncodeToString(digest[:])
}

func isSHA256(text string) bool {
	digest, err := hex.DecodeString(text)
	return err == nil && len(digest) == sha256.Size
}

func isDigest(text string) bool {
	digest, ok := strings.CutPrefix(text, "sha256:")
	return ok && isSHA256(digest)
}
