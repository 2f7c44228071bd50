package sops

import (
	"encoding/base64"
	"strings"
)

const ciphertextPrefix = "ENC[AES256_GCM,"

// The types that a ciphertext can name.
const (
	stringType  = "str"
	bytesType   = "bytes"
	intType     = "int"
	floatType   = "float"
	boolType    = "bool"
	timeType    = "time"
	commentType = "comment"
)

// envelope is what ENC[AES256_GCM,data:…,iv:…,tag:…,type:…] discloses without a key.
type envelope struct {
	valueType string
	// length is that of the plaintext.
	length int
}

func parseEnvelope(text string) (_ envelope, ok bool) {
	const nonceSize, tagSize = 32, 16
	text, hasPrefix := strings.CutPrefix(strings.TrimRight(text, " \t\r\n"), ciphertextPrefix)
	text, hasSuffix := strings.CutSuffix(text, "]")
	fields := strings.SplitN(text, ",", 4)
	if !hasPrefix || !hasSuffix || len(fields) != 4 {
		return envelope{}, false
	}
	data, nonce, tag := decodeField(fields[0], "data:"), decodeField(fields[1], "iv:"), decodeField(fields[2], "tag:")
	valueType, hasType := strings.CutPrefix(fields[3], "type:")
	switch valueType {
	case stringType, bytesType, intType, floatType, boolType, timeType, commentType:
		return envelope{valueType, len(data)}, hasType && len(data) > 0 && len(nonce) == nonceSize && len(tag) == tagSize
	}
	return envelope{}, false
}

// decodeField returns nil for a field that is not base64 behind its label.
func decodeField(field, label string) []byte {
	encoded, hasLabel := strings.CutPrefix(field, label)
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if !hasLabel || err != nil {
		return nil
	}
	return decoded
}
