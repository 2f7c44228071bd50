package repoconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlstruct"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// MaxSize bounds the file, which is parsed outside a worker's limits.
const MaxSize = 1 << 20

// Parse checks a file strictly. Name is for messages.
func Parse(name string, data []byte) (*File, error) {
	if len(data) > MaxSize {
		return nil, tooLarge(name)
	}
	file := &File{}
	if err := yamlstruct.Decode(name, "the configuration", yamlval.Text(data), file); err != nil {
		return nil, err
	}
	return file, nil
}

// Load reads the file that --config names, or else the one in the folder root.
// A repository that has none gets the zero File.
func Load(given, root string) (*File, error) {
	if given != "" {
		data, err := os.ReadFile(given)
		if err != nil {
			return nil, &fault.Error{At: fault.Position{File: given}, Fix: "correct --config",
				Fault: fmt.Sprint("the configuration cannot be read: ", fault.WithoutPath(err))}
		}
		return Parse(given, data)
	}
	data, err := Read(root)
	if errors.Is(err, fs.ErrNotExist) {
		return &File{}, nil
	} else if err != nil {
		return nil, err
	}
	return Parse(Name, data)
}

// Read returns the bytes of the file in the folder root. A missing one is fs.ErrNotExist.
func Read(root string) ([]byte, error) {
	info, err := os.Lstat(filepath.Join(root, Name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, misnamed(root, err)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &fault.Error{At: fault.Position{File: Name}, Fault: "this is not a regular file",
			Fix: "put the file itself here, or name it with --config"}
	case info.Size() > MaxSize:
		return nil, tooLarge(Name)
	}
	return os.ReadFile(filepath.Join(root, Name))
}

// misnamed refuses a file that was meant to be read, or else returns missing.
func misnamed(root string, missing error) error {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); name == Name || name == ".argocd-loom.yml" {
			return &fault.Error{At: fault.Position{File: entry.Name()}, Fault: "a file of this name is not read",
				Fix: "rename it to " + Name}
		}
	}
	return missing
}

func tooLarge(name string) error {
	return &fault.Error{At: fault.Position{File: name}, Fault: "the configuration passes the limit of 1 MiB",
		Fix: "move large values to value files", Kind: fault.Limit}
}
