package sops

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"filippo.io/age/armor"
	"github.com/ProtonMail/go-crypto/openpgp"
	"golang.org/x/crypto/ssh"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Identity is a private age, SSH or PGP key. Printing or encoding it shows nothing of the key.
type Identity struct {
	// One of them is set. They are functions because fmt would print the fields of the libraries' types.
	ageIdentity func() age.Identity
	pgpEntity   func() *openpgp.Entity
}

func newAgeIdentity(identity age.Identity) Identity {
	return Identity{ageIdentity: func() age.Identity { return identity }}
}

// ParseIdentities reads a key file: age keys on lines of their own, with
// comments, or one SSH private key. The name is for messages.
func ParseIdentities(name string, data []byte) ([]Identity, error) {
	identities, err := parseIdentities(yamlval.Text(data))
	return identities, inFile(name, err)
}

const keygenFix = "use a file that `age-keygen` wrote"

func parseIdentities(text string) ([]Identity, error) {
	switch start := strings.TrimSpace(text); {
	case strings.HasPrefix(start, armor.Header), strings.HasPrefix(start, "age-encryption.org/"):
		return nil, refusal(0, "the key file is itself encrypted", "decrypt it with `age --decrypt`")
	case strings.HasPrefix(start, pgpArmorPrefix):
		return nil, refusal(0, "this is a PGP key, not an age or SSH key", "list it under `pgpKeyFiles` in the policy")
	case strings.HasPrefix(start, "-----BEGIN"):
		return parseSSHIdentity(start)
	}
	var identities []Identity
	for i, row := range strings.Split(text, "\n") {
		row, _, _ = strings.Cut(row, "#")
		for word := range strings.FieldsSeq(row) {
			parsed, err := age.ParseIdentities(strings.NewReader(word))
			if err != nil {
				return nil, notAKey(i+1, word)
			}
			identities = append(identities, newAgeIdentity(parsed[0]))
		}
	}
	if len(identities) == 0 {
		return nil, refusal(0, "the key file holds no key", keygenFix)
	}
	return identities, nil
}

func notAKey(line int, word string) error {
	switch {
	case strings.HasPrefix(word, "AGE-PLUGIN-"):
		return refusal(line, "this key needs an age plugin, and none is run", keygenFix)
	case strings.HasPrefix(word, "age1"), strings.HasPrefix(word, "ssh-"):
		return refusal(line, "this is a public key, which cannot decrypt", "use the private key: AGE-SECRET-KEY-1…")
	}
	return refusal(line, "this is not an age key, or a damaged one", keygenFix)
}

func parseSSHIdentity(text string) ([]Identity, error) {
	identity, err := agessh.ParseIdentity([]byte(text))
	if _, hasPassphrase := errors.AsType[*ssh.PassphraseMissingError](err); hasPassphrase {
		return nil, refusal(0, "this SSH key has a passphrase", "remove it from a copy, with `ssh-keygen -p`")
	}
	if err != nil {
		return nil, refusal(0, "this is not an Ed25519 or RSA private SSH key, or a damaged one", "use a file that `ssh-keygen -t ed25519` wrote")
	}
	return []Identity{newAgeIdentity(identity)}, nil
}

func decryptWithAge(identities []Identity, ciphertext []byte) ([]byte, error) {
	var ageIdentities []age.Identity
	for _, identity := range identities {
		if identity.ageIdentity != nil {
			ageIdentities = append(ageIdentities, identity.ageIdentity())
		}
	}
	reader, err := age.Decrypt(armor.NewReader(bytes.NewReader(ciphertext)), ageIdentities...)
	if _, isMismatch := errors.AsType[*age.NoIdentityMatchError](err); isMismatch || len(ageIdentities) == 0 {
		return nil, ErrKeyMismatch
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, maxDataKeyBytes))
}
