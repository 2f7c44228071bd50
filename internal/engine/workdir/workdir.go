// Package workdir copies files of the repository to a scratch folder, for
// programs that read and write beside them.
package workdir

import (
	"bytes"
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
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
	"github.com/argocd-loom/argocd-loom/render"
)

// Copy is a set of files and folders to copy. Names are paths from the
// Application's folder. A symlink is copied as what it leads to.
type Copy struct {
	// Omit, if set, leaves out a file or folder that was not itself added.
	Omit func(name string) bool

	sources render.Sources
	entries []entry
	added   map[string]bool
	// budget counts a file for each symlink that reaches it, which Sources does not.
	budget int64
	// scratch and base, the Application's folder in it, are set by Write.
	scratch, base string
}

type entry struct {
	name string
	mode fs.FileMode
	data []byte
}

// New returns an empty Copy.
func New(sources render.Sources) *Copy {
	return &Copy{sources: sources, added: map[string]bool{}, budget: sources.Limits().Input}
}

// Add adds a file, or a folder with all below it, and returns the files that are new.
func (c *Copy) Add(name string) (files []string, err error) {
	const entrySize = 4096
	if name = path.Clean(name); c.added[name] {
		return nil, nil
	}
	info, err := c.sources.Stat(name)
	if err != nil {
		return nil, err
	}
	if c.budget -= max(info.Size(), entrySize); c.budget < 0 {
		return nil, &fault.Error{Fault: fmt.Sprintf("with %s, the app passes the input limit of %d bytes", name, c.sources.Limits().Input),
			Fix: "move files out of its folder, or ask the operator to raise limits.input in the policy", Kind: fault.Limit}
	}
	c.added[name] = true
	if info.IsDir() {
		c.entries = append(c.entries, entry{name: name, mode: info.Mode()})
		return c.addBelow(name)
	}
	data, err := c.sources.ReadFile(name)
	c.entries = append(c.entries, entry{name: name, mode: info.Mode(), data: data})
	return []string{name}, err
}

func (c *Copy) addBelow(dir string) (files []string, err error) {
	listed, err := c.sources.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, found := range listed {
		name := path.Join(dir, found.Name)
		if c.Omit != nil && c.Omit(name) {
			continue
		}
		more, err := c.Add(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // a symlink to nothing is missing in the copy too
			return nil, err
		}
		files = append(files, more...)
	}
	return files, nil
}

// Write makes the copy, and returns the absolute path of the Application's
// folder in it. That path has no symlink, so programs print it as it is.
func (c *Copy) Write() (string, error) {
	scratch, err := c.sources.Scratch()
	if err != nil {
		return "", err
	}
	if scratch, err = filepath.EvalSymlinks(scratch); err != nil {
		return "", err
	}
	folders, err := c.folders()
	if err != nil {
		return "", err
	}
	c.scratch, c.base = scratch, filepath.Join(scratch, folders)
	c.restoreExecutableBits()
	for _, entry := range append(c.entries, entry{name: ".", mode: fs.ModeDir}) {
		if err := entry.write(filepath.Join(c.base, entry.name)); err != nil {
			return "", fault.At(fault.Position{File: entry.name}, err)
		}
	}
	return c.base, nil
}

// restoreExecutableBits marks scripts and ELF programs as executable if no file is.
//
// argocd-cmp-server unpacks every file as 0644. Its preserveFileMode option is
// no remedy: with it, 3.6.7 fails on a directory that has the setgid bit, as
// all do in a pod with an fsGroup, and so on OpenShift.
func (c *Copy) restoreExecutableBits() {
	if slices.ContainsFunc(c.entries, func(e entry) bool { return e.mode.IsRegular() && e.mode&0o100 != 0 }) {
		return
	}
	for index, entry := range c.entries {
		if bytes.HasPrefix(entry.data, []byte("#!")) || bytes.HasPrefix(entry.data, []byte("\x7fELF")) {
			c.entries[index].mode |= 0o100
		}
	}
}

// Relative rewrites the copy's paths in a message, which differ on each
// render, to start at the Application's folder.
func (c *Copy) Relative(message string) string {
	var pairs []string
	for dir, up := c.base, ""; len(dir) >= len(c.scratch); dir, up = filepath.Dir(dir), up+"../" {
		pairs = append(pairs, dir+string(filepath.Separator), up, dir, path.Clean(up))
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

// folders returns the end of the path of the Application's folder, as far up
// as the names climb. With the real names, ../web/values.yaml and values.yaml
// are one file in the copy too, and ../* finds the folder once.
func (c *Copy) folders() (string, error) {
	climbs := 1
	for _, entry := range c.entries {
		climbs = max(climbs, strings.Count("/"+strings.ReplaceAll(entry.name, "/", "//")+"/", "/../"))
	}
	folders, dir := "", "."
	for range climbs {
		info, err := c.sources.Stat(dir)
		if err != nil {
			return "", err
		}
		folders, dir = path.Join(info.Name(), folders), path.Join(dir, "..")
	}
	return folders, nil
}

func (e entry) write(target string) error {
	if e.mode.IsDir() {
		return tempdir.Fault(os.MkdirAll(target, 0o700))
	}
	return tempdir.WriteFile(target, e.data, 0o600|e.mode&0o100)
}

// Environ is the environment of a program that runs in a copy: what a template
// would see, less the names that would move the private folders or the programs.
func Environ(step *render.Step) map[string]string {
	env := maps.Clone(step.Variables())
	for _, name := range []string{"PATH", "HOME", "USERPROFILE", "TMPDIR", "TEMP"} {
		delete(env, name)
	}
	return env
}
