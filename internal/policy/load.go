package policy

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlstruct"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Load reads and checks a policy file. A missing one is fs.ErrNotExist.
func Load(file string) (*Policy, error) {
	text, err := Read(file)
	if err != nil {
		return nil, err
	}
	return Parse(file, text)
}

// Read is the first half of Load.
func Read(file string) (text string, err error) {
	data, err := os.ReadFile(file)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "", &fault.Error{At: fault.Position{File: file}, Fault: "the policy cannot be read: " + pathErr.Err.Error(),
			Fix: "correct --policy, or the mount that holds the file", Kind: err}
	}
	return yamlval.Text(data), nil
}

// Parse checks a policy strictly, since one mistake reaches every
// Application. Its errors quote no value: tenants see them too.
func Parse(file, text string) (*Policy, error) {
	policy := Default()
	if err := yamlstruct.Decode(file, "the policy", text, policy); err != nil {
		return nil, err
	}
	return policy, nil
}

// Check implements yamlstruct.Checker.
func (p Policy) Check() (problem, fix string) {
	if p.Version != 1 {
		return "this release reads only version 1 of the policy", "write `version: 1`, or upgrade argocd-loom"
	}
	if path := p.ExternalHelm(); path != "" && !filepath.IsAbs(path) {
		return "helmBinary is neither an absolute path nor " + EmbeddedHelm, "write it like `helmBinary: /usr/local/bin/helm`"
	}
	return p.checkCloudIdentity()
}
