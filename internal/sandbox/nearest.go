package sandbox

import "path"

// Nearest returns the path to the first of names in the Application's folder,
// or else in the nearest folder above it that has one, or "".
//
// It records no input, so use it only to find a reason to refuse. Otherwise
// every Application would depend on the repository's root, and Argo CD would
// have to send it the whole repository.
func (t *Tree) Nearest(names ...string) string {
	for dir, up := t.dir, ""; ; dir, up = path.Dir(dir), up+"../" {
		for _, name := range names {
			if info, err := t.files.Lstat(path.Join(dir, name)); err == nil && !info.IsDir() {
				return up + name
			}
		}
		if dir == "." {
			return ""
		}
	}
}

// Folder returns the path of the Application's folder from the repository's root.
func (t *Tree) Folder() string { return t.dir }
