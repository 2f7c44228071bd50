package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/filetree"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
	"github.com/argocd-loom/argocd-loom/render"
)

// Tree is render.Files on one repository.
//
// Package filetree keeps each read below the root. Symlinks are resolved here,
// because none may lead into .git, and because Inputs must name what was really read.
type Tree struct {
	host     *Host
	rootPath string
	files    filetree.Reader
	// ownSet holds files, unless the host shares them between renders.
	ownSet   *filetree.Set
	dir      string
	contents map[string][]byte
	inputs   map[Input]bool
	climbed  []string
	budget   *policy.Budget
	// overLimit says that a file was too large for the budget.
	overLimit bool
}

// OpenTree returns the files of the repository at root, as seen from its
// slash-separated folder dir. Close it after use.
func (h *Host) OpenTree(root, dir string) (*Tree, error) {
	t := &Tree{host: h, budget: &policy.Budget{Limit: h.Policy.Limits.Input},
		rootPath: root, ownSet: filetree.NewSet(nil, 0), dir: ".", contents: map[string][]byte{}, inputs: map[Input]bool{}}
	t.files = cmp.Or(h.staticTrees, t.ownSet).Open(root)
	if _, err := t.files.Lstat("."); err != nil {
		t.ownSet.Close()
		return nil, err
	}
	resolved, info, err := t.resolve(dir)
	if err == nil && !info.IsDir() {
		err = &fault.Error{Fault: dir + " is not a folder", Fix: "give the folder that holds the Application's files"}
	}
	if err != nil {
		t.ownSet.Close()
		return nil, err
	}
	t.dir = resolved
	return t, nil
}

// Close releases the root.
func (t *Tree) Close() error {
	t.ownSet.Close()
	return nil
}

// Stat implements render.Files.
func (t *Tree) Stat(name string) (fs.FileInfo, error) {
	_, info, err := t.resolve(name)
	return info, err
}

// ReadFile implements render.Files. Do not change the bytes.
func (t *Tree) ReadFile(name string) ([]byte, error) {
	resolved, info, err := t.resolve(name)
	if err != nil {
		return nil, err
	}
	if data, ok := t.contents[resolved]; ok {
		return data, nil
	}
	if !info.Mode().IsRegular() {
		return nil, &fault.Error{Fault: name + " is not a regular file", Fix: "name a file"}
	}
	if slices.ContainsFunc(t.host.secretFiles, func(secret fs.FileInfo) bool { return os.SameFile(secret, info) }) {
		return nil, &fault.Error{Fault: name + " is the operator's key or credential", Fix: "keep it outside the repository", Kind: fault.ErrRefused}
	}
	if err := t.budget.Spend(info.Size(), name); err != nil {
		t.overLimit = true
		return nil, err
	}
	data, err := t.files.ReadFile(resolved)
	if err != nil {
		return nil, unreadable(name, err)
	}
	t.contents[resolved] = data
	t.inputs[Input{Path: resolved, Use: Content}] = true
	return data, nil
}

// ReadDir implements render.Files.
func (t *Tree) ReadDir(name string) ([]render.Entry, error) {
	followed := map[string]int{}
	resolved, info, err := t.walk(name, followed)
	if err != nil {
		return nil, err
	}
	// Whoever lists folders recursively would otherwise take each file many times.
	for _, link := range slices.Sorted(maps.Keys(followed)) {
		if followed[link] > 1 {
			return nil, &fault.Error{Fault: "the symlink " + link + " leads to a folder that holds it", Fix: "remove it, or leave it out with LOOM_EXCLUDE", Kind: fault.ErrRefused}
		}
	}
	if !info.IsDir() {
		return nil, &fault.Error{Fault: name + " is not a folder", Fix: "name a folder"}
	}
	found, err := t.files.ReadDir(resolved)
	if err != nil {
		return nil, unreadable(name, err)
	}
	t.inputs[Input{Path: resolved, Use: Listing}] = true
	entries := make([]render.Entry, 0, len(found))
	for _, entry := range found {
		if isPrivate(entry.Name()) {
			continue
		}
		isDir := entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			// A bad link is listed as a file, and fails only when it is read.
			_, target, err := t.resolve(name + "/" + entry.Name())
			isDir = err == nil && target.IsDir()
		}
		entries = append(entries, render.Entry{Name: entry.Name(), IsDir: isDir})
	}
	return entries, nil
}

func isPrivate(name string) bool {
	return strings.EqualFold(name, ".git") || strings.HasPrefix(name, tempdir.Prefix)
}

// resolve returns the path of name from the root.
func (t *Tree) resolve(name string) (string, fs.FileInfo, error) {
	return t.walk(name, map[string]int{})
}

// walk goes through name as the kernel would, and counts the symlinks that it follows.
func (t *Tree) walk(name string, followed map[string]int) (string, fs.FileInfo, error) {
	if isAbsolute(name) {
		return "", nil, t.outside(name)
	}
	at, pending, links := t.dir, strings.Split(filepath.ToSlash(name), "/"), 0
	lastLink, elementsAfterLink := "", 0
	for len(pending) > 0 {
		element := pending[0]
		pending = pending[1:]
		switch {
		case element == ".." && at == ".":
			return "", nil, t.outside(name)
		case isPrivate(element):
			return "", nil, &fault.Error{Fault: name + " is in " + element + ", which templates cannot read", Fix: "read only the repository's own files", Kind: fault.ErrRefused}
		}
		next := path.Join(at, element)
		if element == ".." && !slices.Contains(t.climbed, next) {
			t.climbed = append(t.climbed, next)
		}
		info, err := t.files.Lstat(next)
		if err != nil {
			err = t.missing(name, path.Join(next, path.Join(pending...)), err)
			if lastLink != "" && len(pending) >= elementsAfterLink && errors.Is(err, fs.ErrNotExist) {
				err = t.newDanglingLinkError(name, lastLink)
			}
			return "", nil, err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			at = next
			continue
		}
		t.inputs[Input{Path: next}] = true
		followed[next]++
		target, err := t.files.ReadLink(next)
		if err != nil {
			return "", nil, unreadable(name, err)
		}
		if isAbsolute(target) {
			// Argo CD 2 makes each link absolute as it unpacks a repository.
			below, inside := strings.CutPrefix(target+"/", t.rootPath+"/")
			if !inside || !t.host.InSidecar {
				return "", nil, t.outside(name)
			}
			at, target = ".", below
		}
		if links++; links > filetree.MaxSymlinkCount {
			return "", nil, &fault.Error{Fault: fmt.Sprintf("%s passes the limit of %d symlinks", name, filetree.MaxSymlinkCount), Fix: "remove the loop", Kind: fault.Limit}
		}
		lastLink, elementsAfterLink = next, len(pending)
		pending = append(strings.Split(filepath.ToSlash(target), "/"), pending...)
	}
	t.inputs[Input{Path: at}] = true
	info, err := t.files.Lstat(at)
	return at, info, err
}

func isAbsolute(name string) bool {
	return path.IsAbs(filepath.ToSlash(name)) || filepath.VolumeName(name) != ""
}

const partialRepositoryHint = "; with manifest-generate-paths, Argo CD sends only the common root of that annotation's paths, so add this one to it"

func (t *Tree) outside(name string) error {
	fix := "use a relative path, and no symlink that leaves the repository"
	if !t.host.InSidecar {
		fix += "; --root says where the repository starts"
	} else if strings.HasPrefix(name, "..") {
		fix += partialRepositoryHint
	}
	return &fault.Error{Fault: name + " is outside the repository", Fix: fix, Kind: fault.ErrRefused}
}

// missing explains a failed walk. Wanted is where it would have ended.
func (t *Tree) missing(name, wanted string, err error) error {
	switch {
	case wanted == ".." || strings.HasPrefix(wanted, "../"):
		return t.outside(name)
	case os.IsPermission(err):
		return unreadable(name, err)
	}
	t.inputs[Input{Path: wanted, Missing: true}] = true
	fix := "correct the path, which starts at the Application's folder, or commit the file"
	if t.host.InSidecar && strings.HasPrefix(name, "..") {
		fix += partialRepositoryHint
	}
	return &fault.Error{Fault: name + " does not exist", Fix: fix, Kind: fs.ErrNotExist}
}

// newDanglingLinkError is for a name that passes through link, whose target is missing.
func (t *Tree) newDanglingLinkError(name, link string) error {
	fix := "commit the target, remove the symlink, or leave it out with LOOM_EXCLUDE"
	if t.host.InSidecar {
		fix += partialRepositoryHint
	}
	return &fault.Error{Fault: name + " does not exist: the target of the symlink " + link + " is missing", Fix: fix, Kind: fs.ErrNotExist}
}

func unreadable(name string, err error) error {
	return &fault.Error{Fault: fmt.Sprintf("%s cannot be read: %v", name, fault.WithoutPath(err)), Fix: "check its permissions", Kind: fault.ErrRefused}
}
