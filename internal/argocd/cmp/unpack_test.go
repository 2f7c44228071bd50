package cmp

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// tarOf takes "folder/", "link -> target", "pipe|" and "file".
func tarOf(t testing.TB, entries ...string) []byte {
	t.Helper()
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, entry := range append([]string{"./"}, entries...) {
		header := &tar.Header{Name: entry, Typeflag: tar.TypeReg, Mode: 0o4777, Size: int64(len(entry))}
		if name, target, isLink := strings.Cut(entry, " -> "); isLink {
			header = &tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeSymlink}
		} else if strings.HasSuffix(entry, "/") {
			header = &tar.Header{Name: entry, Typeflag: tar.TypeDir}
		} else if strings.HasSuffix(entry, "|") {
			header = &tar.Header{Name: entry, Typeflag: tar.TypeFifo}
		}
		err := writer.WriteHeader(header)
		if _, writeErr := writer.Write([]byte(entry)[:header.Size]); err != nil || writeErr != nil {
			t.Fatal(err, writeErr)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func zipped(data []byte) []byte {
	var archive bytes.Buffer
	writer := gzip.NewWriter(&archive)
	_, _ = writer.Write(data) // a buffer takes all
	_ = writer.Close()
	return archive.Bytes()
}

// unpackBeside returns what is in the folder above the root, where nothing else may appear.
func unpackBeside(t *testing.T, archive []byte) (found []string, err error) {
	t.Helper()
	above := t.TempDir()
	if err := os.Mkdir(filepath.Join(above, "root"), 0o700); err != nil {
		t.Fatal(err)
	}
	_, err = Unpack(t.Context(), bytes.NewReader(archive), filepath.Join(above, "root"), policy.Limits{Repository: 100, RepositoryFiles: 12})
	_ = fs.WalkDir(os.DirFS(above), ".", func(name string, entry fs.DirEntry, _ error) error {
		below, inside := strings.CutPrefix(name, "root/")
		if target, err := os.Readlink(filepath.Join(above, name)); err == nil {
			below += " -> " + target
		}
		info, _ := entry.Info()
		switch {
		case name == "." || name == "root":
		case !inside, info.Mode().IsRegular() && info.Mode()&^0o755 != 0:
			t.Errorf("%s was written, with the mode %v", name, info.Mode())
		default:
			found = append(found, below)
		}
		return nil
	})
	return found, err
}

func TestUnpack(t *testing.T) {
	got, err := unpackBeside(t, zipped(tarOf(t, ".git/", ".git/HEAD", ".gitignore", "a/", "a/b/", "a/b/c", "a/d", "a/up -> ./../e", "dangling -> a/x", "e", "pipe|")))
	if want := []string{".gitignore", "a", "a/b", "a/b/c", "a/d", "a/up -> ../e", "dangling -> a/x", "e"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestUnpack_AbsoluteSymlink(t *testing.T) {
	actual, err := unpackBeside(t, zipped(tarOf(t, "a/", "a/link -> /etc/hosts", "parent -> /../..", "top -> /")))
	if expected := []string{"a", "a/link -> etc/hosts", "parent -> .", "top -> ."}; err != nil || !slices.Equal(actual, expected) {
		t.Errorf("got %q, %v; expected %q", actual, err, expected)
	}
}

func TestUnpack_FileModes(t *testing.T) {
	for name, testCase := range map[string]struct {
		header            tar.Header
		expectedOwnerBits fs.FileMode
	}{
		"regular":                    {tar.Header{Typeflag: tar.TypeReg, Mode: 0o644}, 0o600},
		"executable":                 {tar.Header{Typeflag: tar.TypeReg, Mode: 0o755}, 0o700},
		"setuid and setgid":          {tar.Header{Typeflag: tar.TypeReg, Mode: 0o6777}, 0o700},
		"unreadable":                 {tar.Header{Typeflag: tar.TypeReg}, 0o600},
		"inaccessible directory":     {tar.Header{Typeflag: tar.TypeDir}, 0o700},
		"directory under an fsGroup": {tar.Header{Typeflag: tar.TypeDir, Mode: 0o2775}, 0o700},
	} {
		t.Run(name, func(t *testing.T) {
			var archive bytes.Buffer
			writer, root := tar.NewWriter(&archive), t.TempDir()
			testCase.header.Name = "entry"
			if err := errors.Join(writer.WriteHeader(&testCase.header), writer.Close()); err != nil {
				t.Fatal(err)
			}
			if _, err := Unpack(t.Context(), bytes.NewReader(zipped(archive.Bytes())), root, policy.Default().Limits); err != nil {
				t.Fatal(err)
			}
			info, err := os.Stat(filepath.Join(root, "entry"))
			if err != nil {
				t.Fatal(err)
			}
			if mode := info.Mode(); mode&0o700 != testCase.expectedOwnerBits || mode&^(fs.ModeDir|0o755) != 0 {
				t.Errorf("the mode is %v; expected the owner bits %v and no more than 0755", mode, testCase.expectedOwnerBits)
			}
		})
	}
}

func TestUnpackRefuses(t *testing.T) {
	sound := zipped(tarOf(t, "a"))
	flipped := slices.Clone(sound)
	flipped[len(flipped)-5]++ // in gzip's own checksum
	for name, c := range map[string]struct {
		archive []byte
		kind    fault.Kind
		words   string
	}{
		"no gzip":             {tarOf(t, "a"), fault.Internal, "damaged"},
		"no tar":              {zipped(bytes.Repeat([]byte("x"), 2000)), fault.Internal, "damaged"},
		"half a download":     {sound[:len(sound)/2], fault.Internal, "damaged"},
		"half a file":         {zipped(tarOf(t, "abcdef")[:1027]), fault.Internal, "damaged"},
		"a flipped bit":       {flipped, fault.Internal, "damaged"},
		"a path that climbs":  {zipped(tarOf(t, "../a")), fault.Internal, "in none of its folders"},
		"an absolute path":    {zipped(tarOf(t, "/a")), fault.Internal, "in none of its folders"},
		"a file below a link": {zipped(tarOf(t, "a/", "b -> a", "b/c")), fault.Internal, "in none of its folders"},
		"a file over a link":  {zipped(tarOf(t, "a -> b", "a")), fault.Internal, "holds a twice"},
		"a link that climbs":  {zipped(tarOf(t, "a/", "a/b -> ../../c")), fault.BadInput, "the symlink a/b leads outside"},
		"too many bytes":      {zipped(tarOf(t, strings.Repeat("a", 51), strings.Repeat("b", 50))), fault.Limit, "limits.repository "},
		"too many files":      {zipped(tarOf(t, strings.Split("abcdefghijklm", "")...)), fault.Limit, "limits.repositoryFiles"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := unpackBeside(t, c.archive); err == nil || fault.KindOf(err) != c.kind || !strings.Contains(err.Error(), c.words) {
				t.Errorf("got %v, want %q of the kind %q", err, c.words, c.kind)
			}
		})
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(tarOf(f, "a/", "a/b", "c -> a/b"))
	f.Add(tarOf(f, "a -> .", "b -> a/..", "b/c"))
	f.Fuzz(func(t *testing.T, archive []byte) {
		_, err := unpackBeside(t, zipped(archive))
		if _, worded := errors.AsType[*fault.Error](err); err != nil && !worded {
			t.Errorf("%v has no fix", err)
		}
	})
}
