package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry"
	orasremote "oras.land/oras-go/v2/registry/remote"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// chartLayerTypes are today's, and the one that Helm wrote before 3.7.
var chartLayerTypes = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// ociChart is a chart in a registry.
type ociChart struct {
	url      *url.URL // oci://host/name[:tag][@digest]
	version  string   // a tag, a constraint or a digest
	pin      string
	parseTag versionParser
	// isListed is set for a chart that an index.yaml lists. It is cached under
	// that index, and expired is then its previous cache entry, or nil.
	isListed bool
	expired  *download
}

// parseReference returns the chart's repository and tag, its digest, and the
// version or constraint. All but the repository are optional.
func (c ociChart) parseReference() (reference registry.Reference, digest, version string, err error) {
	name, digest, hasDigest := strings.Cut(strings.TrimPrefix(c.url.Path, "/"), "@")
	name, tag, _ := strings.Cut(name, ":")
	reference, version = registry.Reference{Registry: c.url.Host, Repository: name, Reference: tagOf(tag)}, c.version
	switch {
	case reference.Validate() != nil || hasDigest && !isDigest(digest) || c.url.User != nil || c.url.RawQuery != "" || c.url.Fragment != "":
		err = &fault.Error{Fault: policy.Printable(c.url) + " is not a valid OCI reference",
			Fix: "write oci://host/name in lower case, with no user; it may end in :tag or @sha256:HEX", Kind: fault.ErrRefused}
	case isDigest(version) && hasDigest && digest != version:
		err = &fault.Error{Fault: policy.Printable(c.url) + " has a digest, and its version is another", Fix: "keep one"}
	case isDigest(version):
		digest, version = version, ""
	case tag != "" && version != "" && tagOf(tag) != tagOf(version):
		err = &fault.Error{Fault: fmt.Sprintf("%s has a tag, and the version %s is set too", policy.Printable(c.url), version), Fix: "keep one"}
	}
	return reference, digest, version, err
}

// pullChart returns a chart's archive.
func (s *Session) pullChart(ctx context.Context, chart ociChart) (*download, error) {
	reference, digest, version, err := chart.parseReference()
	if err != nil {
		return nil, err
	}
	repository, err := s.openOCIRepository(reference, chart.isListed)
	if err != nil {
		return nil, err
	}
	tag := cmp.Or(reference.Reference, tagOf(version))
	// As in Helm and Argo CD, a partial version such as 1.2 is a tag and not a constraint.
	if _, err := semver.NewVersion(version); err != nil && digest == "" && reference.Reference == "" {
		if tag, err = repository.chooseTag(ctx, chart, version); err != nil {
			return nil, err
		}
	}
	pull := func(expired *download) (*download, error) { return repository.pull(ctx, tag, digest, expired) }
	if chart.isListed {
		return pull(chart.expired)
	}
	tagVersion := strings.ReplaceAll(tag, "_", "+")
	s.noteChart(path.Base(reference.Repository), cmp.Or(digest, tagVersion), repository.url.String(), version)
	w := downloadRequest{kind: chartKind, source: repository.url, login: repository.credential, version: strings.Trim(tag+"@"+digest, "@"), pin: chart.pin,
		lifetime: indexTTL, isUsableOffline: digest != "" || isExact(tagVersion)}
	if tag == "" {
		w.lifetime = forever
	}
	return s.cached(ctx, w, pull)
}

// tagOf spells a version as Helm does in a registry, where a tag cannot hold a +.
func tagOf(version string) string { return strings.ReplaceAll(version, "+", "_") }

func (r *ociRepository) chooseTag(ctx context.Context, chart ociChart, constraint string) (tag string, err error) {
	fetch := func(*download) (*download, error) { return r.listTags(ctx) }
	search := func(tags *download) error {
		versions := strings.Fields(strings.ReplaceAll(string(tags.Body), "_", "+"))
		at, err := chooseVersion(r.url.String(), versions, constraint, chart.parseTag)
		if err == nil {
			tag = tagOf(versions[at])
		}
		return err
	}
	if !chart.isListed {
		err = r.session.searchIndex(ctx, downloadRequest{source: r.url, login: r.credential, lifetime: indexTTL}, fetch, search)
		return tag, err
	}
	tags, err := fetch(nil)
	if err == nil {
		err = search(tags)
	}
	return tag, err
}

// listTags returns one tag on each line. All pages together count against limits.input.
func (r *ociRepository) listTags(ctx context.Context) (*download, error) {
	name := "the list of tags of " + r.url.String()
	tags, err := registry.Tags(ctx, r.newRemote(name, r.session.budgetFor(indexKind)))
	if err != nil {
		return nil, convertRegistryError(name, err)
	}
	return &download{Body: []byte(strings.Join(tags, "\n")), URL: name}, nil
}

// pull downloads the chart with digest or, if that is empty, with tag. It skips
// the archive if expired, which may be nil, still has the right content.
func (r *ociRepository) pull(ctx context.Context, tag, digest string, expired *download) (*download, error) {
	name := r.url.String() + ":" + tag
	if digest != "" {
		name = r.url.String() + "@" + digest
	}
	remote := r.newRemote(name, r.session.budget)
	if digest != "" && tag != "" {
		// As in Helm, the tag need not exist, but must not name another manifest.
		switch tagged, err := remote.Resolve(ctx, tag); {
		case errors.Is(err, errUnavailable):
			return nil, err
		case err == nil && tagged.Digest.String() != digest:
			return nil, &fault.Error{Fault: fmt.Sprintf("%s does not match the tag %s, whose digest is %s", name, tag, tagged.Digest),
				Fix: "update the digest, or remove the version or tag", Kind: fault.ErrRefused}
		}
	}
	layer, err := findChartLayer(ctx, remote, name, cmp.Or(digest, tag))
	if errors.Is(err, fs.ErrNotExist) && digest == "" {
		problem := fault.From(err)
		problem.Fix = "correct the chart's name or version; in a registry, a version such as 1.2 is a tag, and ~1.2 is a range"
		return nil, problem
	} else if err != nil {
		return nil, convertRegistryError(name, err)
	}
	if archive := expired.revalidate(layer.Digest.Encoded()); archive != nil {
		return archive, nil
	}
	archive, err := content.FetchAll(ctx, remote.Blobs(), layer)
	if err != nil {
		return nil, convertRegistryError(name, err)
	}
	return &download{Body: archive, URL: name}, nil
}

// findChartLayer finds the chart in a manifest, or under an index, where images and signatures may lie beside it.
func findChartLayer(ctx context.Context, remote *orasremote.Repository, name, reference string) (layer ocispec.Descriptor, err error) {
	const maxManifests = 64
	chartDigests := map[string]bool{}
	references := []string{reference}
	for i := 0; i < len(references); i++ {
		if len(references) > maxManifests {
			return layer, &fault.Error{Fault: fmt.Sprintf("the index %s passes the limit of %d manifests", name, maxManifests),
				Fix: "give the digest of the chart's own manifest", Kind: fault.Limit}
		}
		_, body, err := oras.FetchBytes(ctx, remote, references[i], oras.DefaultFetchBytesOptions)
		if err != nil {
			return layer, err
		}
		var manifest struct{ Layers, Manifests []ocispec.Descriptor }
		if err := json.Unmarshal(body, &manifest); err != nil {
			return layer, err
		}
		for _, child := range slices.Concat(manifest.Manifests, manifest.Layers) {
			switch digest := child.Digest.String(); {
			case !isDigest(digest):
			case child.MediaType == ocispec.MediaTypeImageManifest, child.MediaType == ocispec.MediaTypeImageIndex:
				references = append(references, digest)
			case slices.Contains(chartLayerTypes, child.MediaType):
				layer, chartDigests[digest] = child, true
			}
		}
	}
	switch len(chartDigests) {
	case 0:
		return layer, &fault.Error{Fault: name + " is not a Helm chart", Fix: "name one that was pushed with helm push"}
	case 1:
		return layer, nil
	}
	// Helm takes whichever it happens to download last.
	return layer, &fault.Error{Fault: fmt.Sprintf("%s holds %d charts", name, len(chartDigests)), Fix: "give the digest of a manifest with one chart"}
}

// convertRegistryError adds name and a fix to an error from oras-go's own checks, such as a digest mismatch.
func convertRegistryError(name string, err error) error {
	if problem, ok := errors.AsType[*fault.Error](err); ok {
		return problem
	}
	return &fault.Error{Fault: fmt.Sprintf("the registry's response for %s is invalid: %v", name, err),
		Fix: "correct the registry's URL, or tell its owner", Kind: fault.ErrRefused}
}
