package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/fetch/sopskeys"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// Decryption says what renders do with a file that SOPS has encrypted.
type Decryption int

const (
	// Decrypt fails a render that has no key for the file.
	Decrypt Decryption = iota
	// DecryptIfKeyed puts in placeholders if there is no key file, token file or cloud key at all.
	DecryptIfKeyed
	// NeverDecrypt always puts in placeholders, and reads no key.
	NeverDecrypt
)

// keyFile is one of the project's ageKeyFiles or pgpKeyFiles. It is parsed on first use.
type keyFile struct {
	isMissing  bool
	identities func() ([]sops.Identity, error)
}

func readKeyFile(name string, parse func(name string, data []byte) ([]sops.Identity, error)) keyFile {
	data, err := os.ReadFile(name)
	return keyFile{isMissing: errors.Is(err, fs.ErrNotExist), identities: sync.OnceValues(func() ([]sops.Identity, error) {
		if err != nil {
			return nil, &fault.Error{At: fault.Position{File: name}, Fault: "the key file cannot be read: " + fault.WithoutPath(err).Error()}
		}
		return parse(name, data)
	})}
}

// CheckAgeKeyFile refuses a file that holds no usable age or SSH key.
func CheckAgeKeyFile(name string) error {
	_, err := readKeyFile(name, sops.ParseIdentities).identities()
	return err
}

// sopsKeyring holds the keys that a Host's grant has for SOPS files.
type sopsKeyring struct {
	files []keyFile
	// remote is nil without sopsKeys, so that no cloud SDK looks for credentials.
	remote *sopskeys.Client
	// hasKeys is false if every key or token file is missing, and there is no cloud key.
	hasKeys bool
}

// listSOPSKeyFiles returns the files that loadSOPSKeyring reads for grant. Some names may be empty.
func listSOPSKeyFiles(grant policy.Grant) []string {
	return slices.Concat(grant.AgeKeyFiles, grant.PGPKeyFiles, sopskeys.ListCredentialFiles(grant.SOPSKeys))
}

// loadSOPSKeyring must run before Restrict, after which the files are not readable.
func (h *Host) loadSOPSKeyring() (keyring sopsKeyring) {
	if h.Decryption == NeverDecrypt {
		return keyring
	}
	grant := h.access.Grant
	for _, name := range grant.AgeKeyFiles {
		keyring.files = append(keyring.files, readKeyFile(name, sops.ParseIdentities))
	}
	for _, name := range grant.PGPKeyFiles {
		keyring.files = append(keyring.files, readKeyFile(name, sops.ParsePGPIdentities))
	}
	if len(grant.SOPSKeys) > 0 {
		keyring.remote = sopskeys.NewClient(grant.SOPSKeys, h.Policy.Limits, h.network.OperatorTransport())
	}
	keyring.hasKeys = slices.ContainsFunc(keyring.files, func(file keyFile) bool { return !file.isMissing }) ||
		slices.ContainsFunc(grant.SOPSKeys, func(key policy.SOPSKey) bool {
			_, err := os.Stat(key.TokenFile)
			return key.IsCloud() || !errors.Is(err, fs.ErrNotExist)
		})
	return keyring
}

// Opener serves [sops.Of].
func (s *Sources) Opener() *sops.Opener {
	if s.opener != nil {
		return s.opener
	}
	s.opener = &sops.Opener{Limits: s.Limits(), Authorize: func() error { return s.authorizeSecretUse("cannot decrypt this file") }}
	if s.Decryption != Decrypt && !s.sopsKeyring.hasKeys {
		return s.opener
	}
	var keys sops.Keys
	if s.sopsKeyring.remote != nil {
		keys.Remote = s.sopsKeyring.remote.Open().Decrypt
	}
	s.opener.Keys = sync.OnceValue(func() sops.Keys {
		keys.Identities, keys.Fix = s.parseKeyFiles()
		return keys
	})
	return s.opener
}

// parseKeyFiles skips an invalid key file, since another may fit, as during a rotation. The fix names each skipped file.
func (h *Host) parseKeyFiles() (identities []sops.Identity, fix string) {
	fixes := []string{h.howToGetKey()}
	for _, file := range h.sopsKeyring.files {
		parsed, err := file.identities()
		identities = append(identities, parsed...)
		if problem := fault.From(err); problem != nil {
			fixes = append(fixes, fmt.Sprintf("Note that %s is not used: %s", problem.At, problem.Fault))
		}
	}
	return identities, strings.Join(fixes, ". ")
}

func (h *Host) howToGetKey() string {
	const (
		grantKeys = "`sopsKeys`, `pgpKeyFiles` or `ageKeyFiles`"
		orEncrypt = "; or add the recipient of such a key to .sops.yaml, and run `sops updatekeys` on the file"
	)
	switch {
	case h.Untrusted:
		return "uploaded files never get the keys in " + grantKeys + "; push the change, or preview it with argocd-loom diff"
	case !h.InSidecar:
		return "pass --age-key-file, or a --policy that has " + grantKeys + " in a grant, with --project if the grant names one"
	case h.Project == "":
		return "Argo CD before 3.0 names no project, so ask the operator for " + grantKeys + " in a grant without projects" + orEncrypt
	}
	return fmt.Sprintf("ask the operator to add the key to %s in a grant for the project %q", grantKeys, h.Project) + orEncrypt
}
