// Package sops reads files that SOPS has encrypted. github.com/getsops/sops
// parses and decrypts them, with no keys but those of the caller's [Keys].
//
// [Parse] tells such a file from others, and checks all that can be checked
// without a key. [File.Decrypt] then gives what `sops decrypt` would, and
// [File.Placeholder] a stand-in for previews. Engines do both through an [Opener].
//
// Every error is a *fault.Error that matches fault.ErrRefused. It may name keys
// and recipients, which the file shows to anyone, but never holds a value.
package sops

import (
	"bytes"
	"errors"
	"io"

	getsops "github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/logging"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/paramfile"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// The library logs comments to stderr, which Argo CD copies into errors.
func init() {
	for _, logger := range logging.Loggers {
		logger.SetOutput(io.Discard)
	}
}

// Format is one of the ways in which SOPS stores a file.
type Format string

// The formats, as SOPS's --input-type names them.
const (
	YAML   Format = "yaml"
	JSON   Format = "json"
	Dotenv Format = "dotenv"
	INI    Format = "ini"
	// Binary is any file that was encrypted as a whole, even if it is YAML.
	Binary Format = "binary"
)

// File is an encrypted file. No method changes it.
type File struct {
	Format Format

	name string
	// text is the decoded file, in which errors look up line numbers.
	text string
	tree getsops.Tree
	// recipients names the master keys of each key group.
	recipients [][]string
	// secrets are the encrypted values and comments, in the order written.
	secrets []secret
	// hasByteOrderMark is for dotenv, where SOPS takes one as part of the first name.
	hasByteOrderMark bool
}

// Plain is a file without its encryption.
type Plain struct {
	Format Format
	// Verbatim is what `sops decrypt` prints: the whole file in its Format, without SOPS's metadata.
	Verbatim []byte
	// Text is Verbatim for a parser. SOPS stores an empty YAML document, such as
	// the one after a trailing ---, as {}; in Text it is empty again.
	Text []byte
	// Pairs are the entries of a Dotenv file as SOPS stores them. Use them in
	// place of Text, from which a dotenv parser would take quotes, # and $.
	Pairs []paramfile.Entry
	// Secrets are the values and comments that were decrypted, for a redactor.
	Secrets []any

	from      *File
	documents getsops.TreeBranches
}

// Parse returns nil for a file that is not encrypted. It refuses one that SOPS
// could not decrypt with any key, such as one with a value added in an editor.
func Parse(name string, data []byte, limits yamlval.Limits) (file *File, err error) {
	if !mentionsCiphertext(data) {
		return nil, nil
	}
	defer recoverFromPanic(name, &file, &err)
	text := decodeText(data)
	format, documents, err := recognise(name, text, limits)
	if documents == nil {
		return nil, inFile(name, err)
	}
	file = &File{Format: format, name: name, text: text, hasByteOrderMark: bytes.HasPrefix(data, []byte(byteOrderMark))}
	if err := (&sizeChecker{limits: limits}).checkDocuments(documents); err != nil {
		return nil, inFile(name, err)
	}
	if err := file.extractMetadata(documents); err != nil {
		return nil, inFile(name, err)
	}
	if err := file.findSecrets(); err != nil {
		return nil, inFile(name, err)
	}
	return file, nil
}

// recoverFromPanic is deferred around the library, which panics on some malformed
// files. It discards the panic's value, which could quote plaintext.
func recoverFromPanic[T any](name string, result **T, err *error) {
	if recover() != nil {
		*result, *err = nil, inFile(name, refusal(0, "SOPS cannot process this file: its structure or metadata is damaged", restoreFix))
	}
}

const restoreFix = "restore the file from git, and change it only with `sops edit`"

func refusal(line int, problem, fix string) error {
	return &fault.Error{At: fault.Position{Line: line}, Fault: problem, Fix: fix, Kind: fault.ErrRefused}
}

func pastLimit(line int, problem, fix string) error {
	return &fault.Error{At: fault.Position{Line: line}, Fault: problem, Fix: fix, Kind: fault.Limit}
}

func inFile(name string, err error) error {
	return fault.At(fault.Position{File: name}, err)
}

func unreadable(line int, format Format) error {
	return refusal(line, "the file is encrypted with SOPS, but is no longer valid "+string(format),
		"after a merge conflict, take one side whole and repeat the other's change with `sops edit`")
}

func isLimit(err error) bool { return errors.Is(err, fault.Limit) }
