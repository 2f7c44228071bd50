package random

import (
	"crypto/sha3"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// The alphabets, sorted by code point.
const (
	Digits        = "0123456789"
	Letters       = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	Alphanumerics = Digits + Letters
	Printable     = " !\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrstuvwxyz{|}~"
)

const formatVersion = "1"

// Stream is the deterministic source of one call's result.
type Stream struct {
	shake *sha3.SHAKE
	// isDeployed is false for a placeholder, which only a probe or a preview uses.
	isDeployed bool
	// isVaried makes every choice differ from that of the same stream without it.
	isVaried bool
	date     time.Time
}

func newStream(fields ...string) *Stream {
	shake := sha3.NewSHAKE256()
	for _, field := range append([]string{formatVersion}, fields...) {
		_, _ = shake.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(field))), field...)) // a hash never fails
	}
	return &Stream{shake: shake}
}

// Choose returns a number in [0, count). It panics unless count is positive, as math/rand does.
func (s *Stream) Choose(count int64) int64 {
	if count <= 0 {
		panic("the range of a random number is empty")
	}
	var next [8]byte
	_, _ = s.shake.Read(next[:]) // SHAKE's output has no end
	choice := binary.BigEndian.Uint64(next[:]) % uint64(count)
	if s.isVaried {
		// A large, odd offset survives lower, trunc, div and mod.
		choice = (choice + uint64(count/3|1)) % uint64(count)
	}
	return int64(choice)
}

// Text returns length characters of alphabet.
func (s *Stream) Text(length int, alphabet string) string {
	characters := []rune(alphabet)
	if !s.isDeployed {
		// Punctuation in a placeholder could break the YAML around it.
		plain := slices.DeleteFunc([]rune(alphabet), func(r rune) bool { return !strings.ContainsRune(Alphanumerics, r) })
		if len(plain) > 1 {
			characters = plain
		}
	}
	var text strings.Builder
	for range length {
		text.WriteRune(characters[s.Choose(int64(len(characters)))])
	}
	return text.String()
}

// Bytes returns length bytes.
func (s *Stream) Bytes(length int) []byte {
	data := make([]byte, length)
	for i := range data {
		data[i] = byte(s.Choose(256))
	}
	return data
}

// UUID returns 16 bytes, with the bits of the version and of the RFC 9562 variant set.
func (s *Stream) UUID(version byte) string {
	id := uuid.UUID(s.Bytes(16))
	id[6], id[8] = id[6]&0x0f|version<<4, id[8]&0x3f|0x80
	return id.String()
}

// Shuffle swaps each character, from the last to the second, with itself or an earlier one.
func (s *Stream) Shuffle(text string) string {
	characters := []rune(text)
	for i := len(characters) - 1; i > 0; i-- {
		j := s.Choose(int64(i) + 1)
		characters[i], characters[j] = characters[j], characters[i]
	}
	return string(characters)
}

// Time returns a placeholder for the current time, in the first minute of the current day.
func (s *Stream) Time() time.Time {
	now := s.date.Add(time.Duration(s.Choose(int64(time.Minute)))).Local()
	if s.isVaried {
		// Every component changes, since a template may print only one.
		return now.AddDate(-1, -1, -1).Add(-time.Hour - time.Minute)
	}
	return now
}
