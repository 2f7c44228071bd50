package kustomization

import (
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// stage is all that Kustomize can read: numbered files, and numbered folders
// that hold only a kustomization whose references are such numbers.
type stage struct {
	// Kustomize's builder calls only ReadFile and CleanedAbs. The rest stay empty.
	filesys.FileSystem
	entries []entry
}

type entry struct {
	name string // as the author knows it
	data []byte
	// folder is set if data is its kustomization.
	folder *folder
	// provenance is set if data holds objects or plugins.
	provenance provenance
	// isInternal marks a component that the author did not write, and that buildMetadata omits.
	isInternal bool
}

var stagedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:/|(?:\.\./)*)(?:loom~\d+~/)*loom~(\d+)~(/?)`) })

func newStage() *stage { return &stage{FileSystem: filesys.MakeFsInMemory()} }

// add returns the reference by which any staged kustomization reaches e.
func (s *stage) add(e entry) string {
	s.entries = append(s.entries, e)
	return "../loom~" + strconv.Itoa(len(s.entries)-1) + "~"
}

// find returns the entry that a staged path starts in, and the rest of the path.
func (s *stage) find(name string) (found *entry, rest string) {
	first, rest, _ := strings.Cut(path.Clean("/" + filepath.ToSlash(name))[1:], "/")
	number, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimPrefix(first, "loom~"), "~"), 10, 31)
	if err != nil || int(number) >= len(s.entries) {
		return nil, ""
	}
	return &s.entries[number], rest
}

func (s *stage) ReadFile(name string) ([]byte, error) {
	found, rest := s.find(name)
	if found == nil || found.folder == nil && rest != "" || found.folder != nil && rest != found.folder.stagedFile() {
		return nil, fs.ErrNotExist
	}
	return found.data, nil
}

func (s *stage) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	if found, rest := s.find(name); found != nil && found.folder != nil && rest == "" {
		return filesys.ConfirmedDir(filepath.Clean(name)), "", nil
	}
	return "", "", fs.ErrNotExist
}

// restore replaces staged names in text with real ones, as the author knows them.
func (s *stage) restore(text string) string {
	return stagedName().ReplaceAllStringFunc(text, func(match string) string {
		parts := stagedName().FindStringSubmatch(match)
		found, _ := s.find(parts[1])
		if found == nil {
			return match
		}
		name := found.name
		if !strings.Contains(name, "://") {
			name = path.Clean(name)
		}
		return strings.TrimPrefix(name+parts[2], "./")
	})
}
