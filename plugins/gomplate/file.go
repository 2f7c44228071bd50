package gomplate

import (
	"errors"
	"io/fs"
	"path"

	"github.com/hairyhenderson/gomplate/v3/conv"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/render"
)

// fileFuncs is gomplate's file namespace on the repository.
type fileFuncs struct{ step sealed[*render.Step] }

// Read returns a file's bytes as they are, since it may be binary.
func (f fileFuncs) Read(name any) (string, error) {
	data, err := f.step().Sources.ReadFile(conv.ToString(name))
	if err == nil {
		data, err = sops.Of(f.step().Sources).Bytes(conv.ToString(name), data)
	}
	text := string(data)
	f.step().Hide(text)
	return text, err
}

// fileInfo leaves out what differs between replicas: times, owners and inodes.
type fileInfo struct {
	Name  string
	Size  int64
	Mode  fs.FileMode
	IsDir bool
}

func (f fileFuncs) Stat(name any) (fileInfo, error) {
	info, err := f.step().Sources.Stat(conv.ToString(name))
	if err != nil {
		return fileInfo{}, err
	}
	if info.IsDir() {
		return fileInfo{Name: path.Base(conv.ToString(name)), Mode: fs.ModeDir | 0o755, IsDir: true}, nil
	}
	// Reading it makes a change in its size a change in the render's inputs.
	data, err := f.step().Sources.ReadFile(conv.ToString(name))
	mode := fs.FileMode(0o644) // git stores only the executable bit
	if info.Mode()&0o100 != 0 {
		mode = 0o755
	}
	return fileInfo{Name: path.Base(conv.ToString(name)), Size: int64(len(data)), Mode: mode}, err
}

func (f fileFuncs) Exists(name any) (bool, error) {
	info, err := f.lookUp(name)
	return info != nil, err
}

func (f fileFuncs) IsDir(name any) (bool, error) {
	info, err := f.lookUp(name)
	return info != nil && info.IsDir(), err
}

// lookUp returns nil for a missing file, but never turns a refusal into that.
func (f fileFuncs) lookUp(name any) (fs.FileInfo, error) {
	if conv.ToString(name) == "" {
		return nil, nil
	}
	info, err := f.step().Sources.Stat(conv.ToString(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return info, err
}

func (f fileFuncs) ReadDir(name any) ([]string, error) {
	entries, err := f.step().Sources.ReadDir(conv.ToString(name))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	return names, err
}

func (f fileFuncs) Walk(name any) ([]string, error) {
	info, err := f.step().Sources.Stat(conv.ToString(name))
	if err != nil {
		return nil, err
	}
	return f.walk(nil, conv.ToString(name), info.IsDir())
}

func (f fileFuncs) walk(names []string, name string, isDir bool) ([]string, error) {
	names = append(names, name)
	if !isDir {
		return names, nil
	}
	entries, err := f.step().Sources.ReadDir(name)
	for _, entry := range entries {
		if names, err = f.walk(names, path.Join(name, entry.Name), entry.IsDir); err != nil {
			break
		}
	}
	return names, err
}

func (fileFuncs) Write(...any) (any, error) {
	return nil, &fault.Error{Fault: "file.Write is refused: templates write nothing", Fix: "keep the value in a variable, which later files see too", Kind: fault.ErrRefused}
}
