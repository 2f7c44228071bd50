package random

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
)

// The values in this file are well-formed and cheap, but not secure. They are
// never deployed, since their functions are not derivable.

// Bcrypt returns text in the format of a bcrypt hash.
func (s *Stream) Bcrypt(cost int) string {
	return fmt.Sprintf("$2a$%02d$%s", cost, s.Text(53, Alphanumerics))
}

// RSAKey returns a 2048-bit key as PKCS #1 PEM. Only its exponents vary, since finding primes is slow.
func (s *Stream) RSAKey() string {
	one := big.NewInt(1)
	makePrime := func(factor int64, shift uint, offset int64) *big.Int {
		prime := new(big.Int).Lsh(big.NewInt(factor), shift)
		return prime.Add(prime, big.NewInt(offset))
	}
	p, q := makePrime(3, 1022, 1037), makePrime(7, 1021, 309)
	totient := new(big.Int).Mul(new(big.Int).Sub(p, one), new(big.Int).Sub(q, one))
	key := &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: new(big.Int).Mul(p, q)}, Primes: []*big.Int{p, q}}
	for key.D == nil {
		key.E = int(1<<30 | s.Choose(1<<30) | 1)
		key.D = new(big.Int).ModInverse(big.NewInt(int64(key.E)), totient)
	}
	return encodePEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))
}

// ECDSAKey returns a key as SEC 1 PEM.
func (s *Stream) ECDSAKey(curve elliptic.Curve) (string, error) {
	scalar := s.Bytes((curve.Params().BitSize + 7) / 8)
	scalar[0] = 0 // below the order of every curve
	key, err := ecdsa.ParseRawPrivateKey(curve, scalar)
	if err != nil {
		return "", err
	}
	der, err := x509.MarshalECPrivateKey(key)
	return encodePEM("EC PRIVATE KEY", der), err
}

func (s *Stream) makeEd25519Key() (key ed25519.PrivateKey, encoded string) {
	key = ed25519.NewKeyFromSeed(s.Bytes(ed25519.SeedSize))
	der, _ := x509.MarshalPKCS8PrivateKey(key) // the type is supported
	return key, encodePEM("PRIVATE KEY", der)
}

// ReplaceIV encrypts AES-CBC ciphertext again, under an IV from the stream. The IV comes first in both.
func (s *Stream) ReplaceIV(key, ciphertext []byte) ([]byte, error) {
	block, err := aes.NewCipher(key)
	if err != nil || len(ciphertext) == 0 {
		return ciphertext, err
	}
	iv, content := ciphertext[:aes.BlockSize], ciphertext[aes.BlockSize:]
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(content, content)
	copy(iv, s.Bytes(aes.BlockSize))
	cipher.NewCBCEncrypter(block, iv).CryptBlocks(content, content)
	return ciphertext, nil
}

func encodePEM(blockType string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der}))
}
