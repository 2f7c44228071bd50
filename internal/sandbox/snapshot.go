package sandbox

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// Snapshot is the state of the operator's files that a Host depends on. A Host
// reads secrets only once, and Landlock opens a file and not its name, so a
// Host is out of date as soon as one of them is changed or replaced.
type Snapshot struct {
	secrets [sha256.Size]byte
	files   []fs.FileInfo // nil for a missing one
}

// Snapshot looks at the files of a Host with these options, in this process's environment.
func (o Options) Snapshot() Snapshot {
	grant := o.Policy.For(o.Requester)
	secrets := append(secretFilesOf(grant), o.Policy.KeyFile)
	digest := sha256.New()
	for _, name := range secrets {
		data, err := os.ReadFile(name)
		_, _ = fmt.Fprintf(digest, "%q %v\n", data, err)
	}
	snapshot := Snapshot{secrets: [sha256.Size]byte(digest.Sum(nil))}
	for _, name := range slices.Concat(secrets, dataPaths(o.Policy, grant, os.Getenv)) {
		info, _ := os.Stat(name)
		snapshot.files = append(snapshot.files, info)
	}
	return snapshot
}

// Equal reports whether nothing has changed between two snapshots.
func (s Snapshot) Equal(other Snapshot) bool {
	return s.secrets == other.secrets && slices.EqualFunc(s.files, other.files, func(a, b fs.FileInfo) bool {
		if a == nil || b == nil {
			return a == b
		}
		return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime())
	})
}
