// Package derive derives stable generated secrets from the operator's key.
//
// Its results are live passwords, so no release may change them.
// testdata/vectors.json freezes this format, version 1:
//
//  1. Key. Take the key file's bytes. Remove one leading UTF-8 byte-order mark
//     (EF BB BF), then every space, tab, CR and LF at either end. At least 32
//     bytes must remain. They are not decoded, even if they look like base64 or hex.
//  2. Info. Join five fields, each as its length in bytes (4 bytes, big-endian)
//     and then its UTF-8 bytes: the format version "1", the project, the secret
//     id, the parameter's name, and the expression as written.
//  3. Stream. HKDF-SHA256 (RFC 5869) of the key, with no salt and that info,
//     gives one stream of bytes for the whole expression.
//  4. Alphabet. A class's alphabet is its characters, each once, sorted by byte
//     value. Call its size m.
//  5. Value. Go through the expression from the left. Copy literal text. For each
//     character to generate, take the stream's next byte b. If b >= 256 - 256 % m,
//     drop it and take another, so that no character is favoured. The character
//     is alphabet[b % m].
//
// A class runs from the last unescaped [ to a ] that is followed by {. Other
// brackets, and ${X}, are literal text. docs/secrets.md lists what a class may hold.
//
// With the key 0123456789abcdef0123456789abcdef, the project web, the id shop, the
// name PASSWORD and the expression [a-zA-Z0-9]{16}, the value is nCFQ4ThtHhlWaSOh.
package derive

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"

	"golang.org/x/crypto/hkdf"
)

const (
	formatVersion = "1"
	minKeyLength  = 32
)

// Key is the operator's key.
type Key []byte

// ParseKey returns the key in a file: its bytes without a UTF-8 byte-order
// mark, and without spaces, tabs and line ends at either end.
func ParseKey(file []byte) (Key, error) {
	key := bytes.Trim(bytes.TrimPrefix(file, []byte("\xef\xbb\xbf")), " \t\r\n")
	if len(key) < minKeyLength {
		return nil, fmt.Errorf("the key is shorter than %d bytes", minKeyLength)
	}
	return key, nil
}

// RandomKey returns a key that nobody else has.
func RandomKey() Key {
	return Key(rand.Text() + rand.Text())
}

// Derive returns a value that matches expression. It is the same for the same
// arguments and unrelated for any others.
func (k Key) Derive(project, id, name, expression string) (string, error) {
	pieces, err := parse(expression)
	if err != nil {
		return "", err
	}
	var info []byte
	for _, field := range []string{formatVersion, project, id, name, expression} {
		info = binary.BigEndian.AppendUint32(info, uint32(len(field)))
		info = append(info, field...)
	}
	stream := hkdf.New(sha256.New, k, nil, info)
	var value []byte
	for _, piece := range pieces {
		value = append(value, piece.literal...)
		for range piece.count {
			c, err := draw(stream, piece.alphabet)
			if err != nil {
				return "", err
			}
			value = append(value, c)
		}
	}
	return string(value), nil
}

// draw skips the bytes that would favour the start of the alphabet.
func draw(stream io.Reader, alphabet []byte) (byte, error) {
	fair := 256 - 256%len(alphabet)
	var next [1]byte
	for {
		if _, err := io.ReadFull(stream, next[:]); err != nil {
			return 0, err
		}
		if int(next[0]) < fair {
			return alphabet[int(next[0])%len(alphabet)], nil
		}
	}
}
