package sops

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

const (
	pgpArmorPrefix = "-----BEGIN PGP "
	pgpExportFix   = "use the output of `gpg --export-secret-keys --armor FINGERPRINT`"
)

// ParsePGPIdentities reads a file of exported PGP secret keys, armored or binary. The name is for messages.
func ParsePGPIdentities(name string, data []byte) (identities []Identity, err error) {
	entities, err := readPGPKeyRing(data)
	if err != nil {
		return nil, inFile(name, refusal(0, "this is not a PGP key, or a damaged one", pgpExportFix))
	}
	problem := refusal(0, "the key file holds no secret PGP key that can decrypt", pgpExportFix)
	for _, entity := range entities {
		privateKeys := []*packet.PrivateKey{entity.PrivateKey}
		for _, subkey := range entity.Subkeys {
			privateKeys = append(privateKeys, subkey.PrivateKey)
		}
		privateKeys = slices.DeleteFunc(privateKeys, func(key *packet.PrivateKey) bool { return key == nil || key.Dummy() || !key.PubKeyAlgo.CanEncrypt() })
		if slices.ContainsFunc(privateKeys, func(key *packet.PrivateKey) bool { return !key.Encrypted }) {
			identities = append(identities, Identity{pgpEntity: func() *openpgp.Entity { return entity }})
		} else if len(privateKeys) > 0 {
			problem = refusal(0, "this PGP key has a passphrase", "remove it from a copy of the key with `gpg --passwd`, and export that")
		}
	}
	if len(identities) == 0 {
		return nil, inFile(name, problem)
	}
	return identities, nil
}

// readPGPKeyRing reads every armored block, since exports are often concatenated.
func readPGPKeyRing(data []byte) (entities openpgp.EntityList, err error) {
	blocks := strings.Split(yamlval.Text(data), pgpArmorPrefix)[1:]
	if len(blocks) == 0 {
		return openpgp.ReadKeyRing(bytes.NewReader(data))
	}
	for _, block := range blocks {
		more, err := openpgp.ReadArmoredKeyRing(strings.NewReader(pgpArmorPrefix + block))
		if err != nil {
			return nil, err
		}
		entities = append(entities, more...)
	}
	return entities, nil
}

func decryptWithPGP(identities []Identity, ciphertext []byte) ([]byte, error) {
	var keyRing openpgp.EntityList
	for _, identity := range identities {
		if identity.pgpEntity != nil {
			keyRing = append(keyRing, identity.pgpEntity())
		}
	}
	if len(keyRing) == 0 {
		return nil, ErrKeyMismatch
	}
	block, err := armor.Decode(bytes.NewReader(ciphertext))
	if err != nil {
		return nil, err
	}
	message, err := openpgp.ReadMessage(block.Body, keyRing, nil, nil)
	if errors.Is(err, pgperrors.ErrKeyIncorrect) || err == nil && !message.IsEncrypted {
		return nil, ErrKeyMismatch
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(message.UnverifiedBody, maxDataKeyBytes))
}
