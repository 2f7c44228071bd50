package sops

import (
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Reference is a Helm value file as it is written for helm-secrets.
type Reference struct {
	// Name is the path or URL of the file.
	Name string
	// Optional lets the file be missing.
	Optional bool
	// IsSecret is false for a name that was written with no scheme of helm-secrets.
	IsSecret bool
}

// ParseReference reads secrets://FILE and secrets+age-import://KEY?FILE, with
// their variants. The key is dropped: only the operator says which keys apply.
func ParseReference(written string) (Reference, error) {
	scheme, rest, _ := strings.Cut(written, "://")
	if rest == "" || scheme != "secrets" && !strings.HasPrefix(scheme, "secrets+") {
		return Reference{Name: written}, nil
	}
	ref := Reference{IsSecret: true}
	ref.Name, ref.Optional = strings.CutPrefix(rest, "?")
	ref.Name = strings.TrimPrefix(ref.Name, "sops!")
	switch strings.TrimSuffix(scheme, "-kubernetes") {
	case "secrets":
	case "secrets+age-import", "secrets+gpg-import":
		_, ref.Name, _ = strings.Cut(ref.Name, "?")
	default:
		return ref, otherBackend(shortened(scheme) + "://")
	}
	if strings.HasPrefix(ref.Name, "vals!") {
		return ref, otherBackend("the backend vals")
	}
	if ref.Name == "" {
		return ref, &fault.Error{Fault: "a " + scheme + ":// URL names no file", Fix: "write it like secrets://secrets.yaml"}
	}
	return ref, nil
}

func otherBackend(what string) error {
	return &fault.Error{Fault: what + " of helm-secrets is not supported: only SOPS files are read",
		Fix: "put the value in an encrypted file, and name that as secrets://FILE", Kind: fault.Unsupported}
}
