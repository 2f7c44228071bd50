package sops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	getsops "github.com/getsops/sops/v3"
	sopsage "github.com/getsops/sops/v3/age"
	"github.com/getsops/sops/v3/keyservice"
	"google.golang.org/grpc"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Keys are what one project decrypts with.
type Keys struct {
	// Identities are the age, SSH and PGP keys. They are tried first.
	Identities []Identity
	// Remote, if set, decrypts a data key with Vault or a cloud KMS. Both arguments come
	// from the file, and are untrusted. It returns ErrKeyMismatch if masterKey is not granted.
	Remote func(masterKey *keyservice.Key, ciphertext []byte) (dataKey []byte, err error)
	// Fix says how to get a key that fits.
	Fix string
}

// ErrKeyMismatch says that a data key is encrypted for some other master key.
var ErrKeyMismatch = errors.New("the data key is encrypted for another master key")

// maxDataKeyBytes bounds what is read from a decrypted message. A data key has 32 bytes, and a Shamir share 33.
const maxDataKeyBytes = 64

// keyService is the library's only source of keys. Its own service would search
// the environment and the home directory, and run gpg and plugins.
type keyService struct {
	keyservice.KeyServiceClient // nil: nothing calls Encrypt
	keys                        Keys

	openedGroupCount int
	// remoteErr is the first failure of a granted remote key.
	remoteErr error
	// damagedRecipient is the first whose encrypted data key is malformed.
	damagedRecipient string
}

func (s *keyService) Decrypt(_ context.Context, request *keyservice.DecryptRequest, _ ...grpc.CallOption) (*keyservice.DecryptResponse, error) {
	var dataKey []byte
	var recipient string
	err := ErrKeyMismatch
	switch key := request.GetKey(); {
	case key.GetAgeKey() != nil:
		recipient = key.GetAgeKey().GetRecipient()
		dataKey, err = decryptWithAge(s.keys.Identities, request.GetCiphertext())
	case key.GetPgpKey() != nil:
		recipient = key.GetPgpKey().GetFingerprint()
		dataKey, err = decryptWithPGP(s.keys.Identities, request.GetCiphertext())
	case s.keys.Remote != nil:
		if dataKey, err = s.keys.Remote(key, request.GetCiphertext()); !errors.Is(err, ErrKeyMismatch) {
			s.remoteErr = cmp.Or(s.remoteErr, err)
		}
	}
	if err == nil {
		s.openedGroupCount++
	} else if !errors.Is(err, ErrKeyMismatch) {
		s.damagedRecipient = cmp.Or(s.damagedRecipient, recipient)
	}
	return &keyservice.DecryptResponse{Plaintext: dataKey}, err
}

// decryptDataKey returns the key with which the values are encrypted.
func (f *File) decryptDataKey(keys Keys) ([]byte, error) {
	service, metadata := &keyService{keys: keys}, f.tree.Metadata
	dataKey, err := metadata.GetDataKeyWithKeyServices([]keyservice.KeyServiceClient{service}, getsops.DefaultDecryptionOrder)
	if err == nil {
		return dataKey, nil
	}
	line := f.findMetadataLine()
	switch {
	case service.remoteErr != nil:
		problem := fault.From(service.remoteErr)
		problem.At.Line = line
		return nil, problem
	case service.damagedRecipient != "":
		return nil, refusal(f.findTextLine(service.damagedRecipient), "the data key for "+shortened(service.damagedRecipient)+" is damaged", restoreFix)
	case service.openedGroupCount >= max(1, metadata.ShamirThreshold):
		return nil, refusal(line, "the data key in SOPS's metadata is damaged", restoreFix)
	}
	return nil, &fault.Error{At: fault.Position{Line: line}, Fault: f.describeMissingKeys(service.openedGroupCount), Kind: fault.NotGranted,
		Fix: cmp.Or(keys.Fix, "use the key of such a recipient, or add your key's recipient to .sops.yaml, and run `sops updatekeys` on the file")}
}

func (f *File) describeMissingKeys(openedGroupCount int) string {
	const maxNameCount = 10
	recipients := slices.Concat(f.recipients...)
	var names []string
	for _, recipient := range recipients[:min(len(recipients), maxNameCount)] {
		names = append(names, shortened(recipient))
	}
	list := strings.Join(names, ", ")
	if len(recipients) > maxNameCount {
		list += fmt.Sprintf(" and %d more", len(recipients)-maxNameCount)
	}
	groups := f.tree.Metadata.KeyGroups
	if len(groups) > 1 {
		return fmt.Sprintf("the granted keys open %d of the %d key groups that SOPS needs for this file, which is encrypted for %s",
			openedGroupCount, f.tree.Metadata.ShamirThreshold, list)
	}
	for _, key := range groups[0] {
		if key.TypeToIdentifier() != sopsage.KeyTypeIdentifier {
			return "no granted key fits this file, which is encrypted with SOPS for " + list
		}
	}
	return "no age key fits this file, which is encrypted with SOPS for " + list
}
