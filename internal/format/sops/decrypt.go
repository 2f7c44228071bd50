package sops

import (
	"crypto/subtle"
	"slices"
	"strings"
	"time"

	getsops "github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"
)

// Decrypt returns what `sops decrypt` would, after it has verified the MAC.
// If none of the keys fits, the error is fault.NotGranted, and names the file's recipients.
func (f *File) Decrypt(keys Keys) (plain *Plain, err error) {
	defer recoverFromPanic(f.name, &plain, &err)
	dataKey, err := f.decryptDataKey(keys)
	if err != nil {
		return nil, inFile(f.name, err)
	}
	tree := getsops.Tree{Metadata: f.tree.Metadata, Branches: cloneDocuments(f.tree.Branches)}
	cipher := &recordingCipher{Cipher: aes.NewCipher(), hasByteOrderMark: f.hasByteOrderMark && f.Format == Dotenv}

	// The library's errors can quote plaintext, so none is passed on.
	encryptedMAC := tree.Metadata.MessageAuthenticationCode
	storedMAC, err := cipher.Cipher.Decrypt(encryptedMAC, dataKey, tree.Metadata.LastModified.Format(time.RFC3339))
	if err != nil {
		return nil, inFile(f.name, refusal(f.findTextLine(encryptedMAC), "the MAC cannot be decrypted: mac or lastmodified was changed", restoreFix))
	}
	computedMAC, err := tree.Decrypt(dataKey, cipher)
	if err != nil {
		return nil, inFile(f.name, f.describeFailure(cipher))
	}
	if text, _ := storedMAC.(string); subtle.ConstantTimeCompare([]byte(text), []byte(computedMAC)) != 1 {
		return nil, inFile(f.name, refusal(f.findTextLine(encryptedMAC), "the MAC does not match: a value was added, removed, "+
			"moved or changed without SOPS, perhaps by a merge", restoreFix))
	}
	if plain, err = f.newPlain(tree.Branches); err == nil {
		plain.Secrets = cipher.plaintexts
	}
	return plain, err
}

// describeFailure names the value at which the library stopped.
func (f *File) describeFailure(cipher *recordingCipher) error {
	index := slices.IndexFunc(f.secrets, func(s secret) bool {
		return s.text() == cipher.lastCiphertext && strings.HasSuffix(cipher.lastPath, s.key+":")
	})
	if index < 0 {
		return unreadable(0, f.Format)
	}
	failed := f.secrets[index]
	return refusal(f.findLeafLine(f.secrets[:index], failed.leaf),
		shortened(failed.path)+" cannot be decrypted: it was changed, renamed or taken from another file", restoreFix)
}

// recordingCipher records each plaintext for the redactor, and its last call for an error's position.
type recordingCipher struct {
	getsops.Cipher
	hasByteOrderMark bool

	plaintexts               []any
	lastCiphertext, lastPath string
}

func (c *recordingCipher) Decrypt(ciphertext string, dataKey []byte, path string) (any, error) {
	c.lastCiphertext, c.lastPath = ciphertext, path
	// The library panics on type:bytes, which early releases of SOPS wrote.
	ciphertext = strings.Replace(ciphertext, ",type:"+bytesType+"]", ",type:"+stringType+"]", 1)
	plaintext, err := c.Cipher.Decrypt(ciphertext, dataKey, path)
	if err != nil && c.hasByteOrderMark {
		plaintext, err = c.Cipher.Decrypt(ciphertext, dataKey, byteOrderMark+path)
	}
	if err == nil && ciphertext != "" {
		c.plaintexts = append(c.plaintexts, convertToYAMLValue(plaintext))
	}
	return plaintext, err
}

// convertToYAMLValue returns a decrypted value as one of the types of package yamlval.
func convertToYAMLValue(plaintext any) any {
	switch value := plaintext.(type) {
	case int:
		return int64(value)
	case time.Time:
		return value.Format(time.RFC3339Nano)
	case getsops.Comment:
		return value.Value
	}
	return plaintext
}
