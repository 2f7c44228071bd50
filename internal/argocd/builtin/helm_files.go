package builtin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/engine/helmchart"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/render"
)

// helmPath is where an entry of valueFiles or fileParameters leads.
type helmPath struct {
	written string
	// files is nil for a URL, and for a file of a remote chart.
	files render.Files
	// start is "$ref/", "/" for the repository's root, or "" for the chart.
	start string
	name  string
	// isOptional is set by helm-secrets' secrets://?FILE.
	isOptional bool
}

func (p helmPath) String() string { return p.start + p.name }
func (p helmPath) isURL() bool    { return strings.Contains(p.name, "://") }
func (p helmPath) isGlob() bool   { return !p.isURL() && argocd.IsGlob(p.name) }

// locate also reads the URLs of helm-secrets.
func (s *Source) locate(written string) (helmPath, error) {
	ref, err := sops.ParseReference(written)
	at := s.locatePlain(ref.Name)
	at.isOptional = ref.Optional
	if ref.IsSecret {
		sops.Of(s.Sources).Expect(at.String())
	}
	return at, err
}

// locatePlain reads $ref/path, a URL, /path from the repository's root, or a path from the chart.
func (s *Source) locatePlain(written string) helmPath {
	first, rest, _ := strings.Cut(written, "/")
	if root, ok := s.Refs[first]; ok {
		return helmPath{written: written, files: root, start: first + "/", name: path.Join(".", s.expand(rest))}
	}
	switch name := s.expand(written); {
	case strings.Contains(name, "://"):
		return helmPath{written: written, name: name}
	case s.isRemoteChart():
		return helmPath{written: written, name: path.Join(".", name)}
	case path.IsAbs(name):
		return helmPath{written: written, files: s.Root, start: "/", name: path.Join(".", name)}
	default:
		return helmPath{written: written, files: s.Sources, name: path.Clean(name)}
	}
}

func (s *Source) readHelmFile(ctx context.Context, at helmPath) (helmchart.File, error) {
	switch {
	case at.isURL():
		response, err := s.Sources.Fetch(ctx, at.name, nil)
		if err != nil {
			return helmchart.File{}, err
		}
		return helmchart.File{Name: response.URL, Data: response.Body}, nil
	case at.files == nil:
		return helmchart.File{Name: at.name, InChart: true}, nil
	}
	data, err := at.files.ReadFile(at.name)
	first, _, _ := strings.Cut(at.written, "/")
	switch {
	case !errors.Is(err, fs.ErrNotExist):
	case strings.HasPrefix(at.start, "$"):
		err = &fault.Error{Fault: at.String() + " does not exist", Fix: "correct the path, which starts at that repository's root, or commit the file", Kind: fs.ErrNotExist}
	case strings.HasPrefix(first, "$") && s.expand(first) == "":
		err = &fault.Error{Fault: at.written + " does not exist", Fix: "add a source with `ref: " + first[1:] + "`", Kind: fs.ErrNotExist}
	}
	return helmchart.File{Name: at.String(), Data: data}, err
}

// addValueFiles reads valueFiles into options, which must name the chart already.
func (s *Source) addValueFiles(ctx context.Context, given helmOptions, options *helmchart.Options) error {
	paths, err := s.valuePaths(ctx, given, *options)
	if err != nil {
		return err
	}
	for _, at := range paths {
		file, err := s.readHelmFile(ctx, at)
		isMissing := errors.Is(err, fs.ErrNotExist) && !at.isURL()
		switch {
		case isMissing && given.IgnoreMissingValueFiles:
			explain.From(ctx).Skip(at.written, "it is missing, and ignoreMissingValueFiles is set")
			continue
		case isMissing && at.isOptional:
			explain.From(ctx).Skip(at.written, "it is optional, and missing")
			continue
		case err != nil:
			return err
		}
		file.Optional = given.IgnoreMissingValueFiles || at.isOptional
		options.Values = append(options.Values, file)
	}
	return nil
}

// valuePaths returns the value files in Helm's order. From Argo CD 3.4 a glob
// stands for its matches, less those that are also named; and a file is passed
// once, at its first place.
func (s *Source) valuePaths(ctx context.Context, given helmOptions, chart helmchart.Options) ([]helmPath, error) {
	var entries []helmPath
	for _, written := range given.ValueFiles {
		entry, err := s.locate(written)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	if s.Release.Before(3, 4) {
		if at := slices.IndexFunc(entries, helmPath.isGlob); at >= 0 {
			s.Sources.Warn(fmt.Sprintf("helm.valueFiles: Argo CD %s takes %s for one file's name; globs came with 3.4", s.Release, entries[at].written))
		}
		return entries, nil
	}
	entries = s.withoutRepeats(entries)
	taken := map[string]bool{}
	for _, entry := range entries {
		taken[s.identity(entry)] = !entry.isGlob()
	}
	var paths []helmPath
	for _, entry := range entries {
		if !entry.isGlob() {
			paths = append(paths, entry)
			continue
		}
		matches, err := s.matches(ctx, entry, chart)
		switch {
		case err != nil:
			return nil, err
		case len(matches) == 0 && !given.IgnoreMissingValueFiles:
			return nil, &fault.Error{Fault: "no file matches " + entry.written, Fix: "correct the pattern, or set ignoreMissingValueFiles", Kind: fs.ErrNotExist}
		case len(matches) == 0:
			explain.From(ctx).Skip(entry.written, "no file matches it, and ignoreMissingValueFiles is set")
		}
		for _, match := range matches {
			if !taken[s.identity(match)] {
				taken[s.identity(match)], paths = true, append(paths, match)
			}
		}
	}
	return paths, nil
}

// identity is the same for two spellings of a path.
func (s *Source) identity(at helmPath) string {
	if at.files != nil && at.start == "" {
		return path.Join("/", s.Sources.Folder(), at.name)
	}
	return at.String()
}

// withoutRepeats also knows a file by a symlink to it, or through another ref.
func (s *Source) withoutRepeats(entries []helmPath) []helmPath {
	named := map[string]bool{}
	var found []fs.FileInfo
	return slices.DeleteFunc(entries, func(entry helmPath) bool {
		isRepeat := named[s.identity(entry)]
		named[s.identity(entry)] = true
		if isRepeat || entry.files == nil || entry.isGlob() {
			return isRepeat
		}
		info, err := entry.files.Stat(entry.name)
		if err != nil {
			return false // reading it will say why
		}
		isRepeat = slices.ContainsFunc(found, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
		found = append(found, info)
		return isRepeat
	})
}

func (s *Source) matches(ctx context.Context, glob helmPath, chart helmchart.Options) (matches []helmPath, err error) {
	var list argocd.Lister
	if glob.files != nil {
		list = glob.files.ReadDir
	} else if list, err = helmchart.Listing(ctx, s.Sources, chart); err != nil {
		return nil, err
	}
	names, err := argocd.Glob(list, glob.name)
	for _, name := range names {
		match := glob
		match.name = name
		matches = append(matches, match)
	}
	return matches, err
}
