package gomplate

// This file, v4_coll.go and jq.go hold the functions that gomplate 4.3.3 has and 3.11.8 lacks.

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"net/netip"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/hairyhenderson/gomplate/v3/conv"
	"go4.org/netipx"
)

type semverFuncs struct{}

func (semverFuncs) Semver(version string) (*semver.Version, error) { return semver.NewVersion(version) }

func (f semverFuncs) CheckConstraint(constraint, version string) (bool, error) {
	parsed, err := f.Semver(version)
	if err != nil {
		return false, err
	}
	allowed, err := semver.NewConstraint(constraint)
	return err == nil && allowed.Check(parsed), err
}

type stringFuncs struct {
	*gomplateStrings
	allowsNil bool
}

func (stringFuncs) SkipLines(count int, text string) (string, error) {
	if count < 0 {
		return "", errors.New("the number of lines is negative")
	}
	for ; count > 0 && text != ""; count-- {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text, nil
}

func (stringFuncs) TrimLeft(characters string, text any) string {
	return strings.TrimLeft(conv.ToString(text), characters)
}

func (stringFuncs) TrimRight(characters string, text any) string {
	return strings.TrimRight(conv.ToString(text), characters)
}

func (netFuncs) ParseAddr(text any) (netip.Addr, error) { return netip.ParseAddr(conv.ToString(text)) }

func (netFuncs) ParsePrefix(text any) (netip.Prefix, error) {
	return netip.ParsePrefix(conv.ToString(text))
}

func (netFuncs) ParseRange(text any) (netipx.IPRange, error) {
	return netipx.ParseIPRange(conv.ToString(text))
}

func (cryptoFuncs) Ed25519GenerateKeyFromSeed(encoding, text string) (string, error) {
	decode := map[string]func(string) ([]byte, error){"hex": hex.DecodeString, "base64": base64.StdEncoding.DecodeString}[encoding]
	if decode == nil {
		return "", errors.New("the encoding is neither hex nor base64")
	}
	seed, err := decode(text)
	if err != nil || len(seed) != ed25519.SeedSize {
		return "", errors.New("the seed is not 32 bytes in " + encoding)
	}
	return ed25519PEM(seed)
}

func ed25519PEM(seed []byte) (string, error) {
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(seed))
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), err
}

func (cryptoFuncs) Ed25519DerivePublicKey(privatePEM string) (string, error) {
	var parsed any
	if block, _ := pem.Decode([]byte(privatePEM)); block != nil {
		parsed, _ = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	key, ok := parsed.(ed25519.PrivateKey)
	if !ok {
		return "", errors.New("the argument is not an Ed25519 private key in PEM")
	}
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})), err
}
