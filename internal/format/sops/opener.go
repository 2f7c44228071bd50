package sops

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Opener opens the encrypted files of one render, and remembers what they
// held. Engines get it with [Of]. It is not safe for concurrent use.
type Opener struct {
	// Keys is called for each file to decrypt. If it is nil, files get placeholders.
	Keys   func() Keys
	Limits yamlval.Limits
	// Authorize, if set, is called before any key is used. Its error refuses the file.
	Authorize func() error
	// KeepsKind and KeepsFile, if set, choose what passes still encrypted, besides SopsSecrets.
	KeepsKind, KeepsFile func(string) bool

	opened   []Opened
	byText   map[[2]string]*Plain // by name and content
	expected map[string]bool
	// kept holds the encrypted values of the files that KeepsFile chose.
	kept    map[string]bool
	secrets []any
	failure error
}

// Opened is a file that was decrypted, or that got placeholders.
type Opened struct {
	Name    string
	Digests Digests
	// IsExpected says that the author named it as an encrypted file; see [Opener.Expect].
	IsExpected bool
}

// Of returns the Opener of a render's Sources. For any others it returns one that has no keys.
func Of(sources any) *Opener {
	if holder, ok := sources.(interface{ Opener() *Opener }); ok {
		return holder.Opener()
	}
	return &Opener{Keys: func() Keys { return Keys{} }, Limits: yamlval.DefaultLimits}
}

// Open returns a file without its encryption, or nil if it is to be read as it is.
func (o *Opener) Open(name string, data []byte) (*Plain, error) {
	return o.openIf(name, data, func(*File) bool { return true })
}

// Bytes is Open for a caller that takes any file's bytes.
func (o *Opener) Bytes(name string, data []byte) ([]byte, error) {
	plain, err := o.Open(name, data)
	if plain == nil {
		return data, err
	}
	return plain.Verbatim, nil
}

// Opens reports whether a file is one that Open would decrypt. It needs no key.
func (o *Opener) Opens(name string, data []byte) bool {
	file, err := o.parse(name, data)
	return file != nil || err != nil
}

// OpenManifest is Open for a file that is skipped unless it holds objects. It
// leaves any other closed, so that another environment's values need no key.
func (o *Opener) OpenManifest(name string, data []byte) (*Plain, error) {
	return o.openIf(name, data, (*File).mayHoldObjects)
}

// Reader is the part of a render's Sources that ReadManifest needs.
type Reader interface {
	ReadFile(name string) ([]byte, error)
}

// ReadManifest returns a file as text, through OpenManifest. Text that was
// encrypted is data, and must not be run as a template.
func ReadManifest(sources Reader, name string) (text string, isEncrypted bool, err error) {
	data, err := sources.ReadFile(name)
	if err != nil {
		return "", false, err
	}
	opener := Of(sources)
	plain, err := opener.OpenManifest(name, data)
	if plain == nil {
		return yamlval.Text(data), opener.Opens(name, data), err
	}
	return yamlval.Text(plain.Text), true, nil
}

func (o *Opener) openIf(name string, data []byte, isWanted func(*File) bool) (*Plain, error) {
	if !mentionsCiphertext(data) {
		return nil, nil
	}
	key := [2]string{cleanName(name), string(data)}
	if plain := o.byText[key]; plain != nil && isWanted(plain.from) {
		return plain, nil
	}
	file, err := o.parse(name, data)
	if err != nil {
		return nil, o.fail(err)
	}
	if file == nil || !isWanted(file) {
		return nil, nil
	}
	plain, err := o.open(file)
	if err != nil {
		return nil, o.fail(err)
	}
	if o.byText == nil {
		o.byText = map[[2]string]*Plain{}
	}
	o.byText[key] = plain
	o.opened = append(o.opened, Opened{Name: key[0], Digests: file.Digests(), IsExpected: o.expected[key[0]]})
	return plain, nil
}

func cleanName(name string) string {
	if strings.Contains(name, "://") {
		return name
	}
	return path.Clean(name)
}

// parse returns nil for a file that is not encrypted, or is to stay so.
func (o *Opener) parse(name string, data []byte) (*File, error) {
	if !mentionsCiphertext(data) {
		return nil, nil
	}
	if o.KeepsFile != nil && o.KeepsFile(name) {
		o.keepValuesOf(data)
		return nil, nil
	}
	if slices.ContainsFunc(listKinds(data), o.keepsKind) {
		return nil, nil
	}
	return Parse(name, data, o.Limits)
}

func (o *Opener) open(file *File) (*Plain, error) {
	if o.Keys == nil {
		return file.Placeholder()
	}
	if err := o.authorize(file); err != nil {
		return nil, err
	}
	plain, err := file.Decrypt(o.Keys())
	if err != nil {
		return nil, err
	}
	o.secrets = append(o.secrets, plain.Secrets...)
	return plain, nil
}

func (o *Opener) authorize(file *File) error {
	if o.Authorize == nil {
		return nil
	}
	return inFile(file.name, o.Authorize())
}

// Peek decrypts a file whose content decides whether the render uses it. It does
// not record the file or its values, so the caller must not pass them on. It
// returns nil for a file that is not encrypted, or that no granted key fits.
func (o *Opener) Peek(name string, data []byte) (*Plain, error) {
	file, err := o.parse(name, data)
	if err != nil {
		return nil, o.fail(err)
	}
	if file == nil || o.Keys == nil {
		return nil, nil
	}
	keys := o.Keys()
	if len(keys.Identities) == 0 && keys.Remote == nil {
		return nil, nil
	}
	if err := o.authorize(file); err != nil {
		return nil, o.fail(err)
	}
	plain, err := file.Decrypt(keys)
	if err != nil && !errors.Is(err, fault.NotGranted) {
		return nil, o.fail(err)
	}
	return plain, nil
}

func (o *Opener) fail(err error) error {
	o.failure = fault.From(err) // a copy, since engines reword what they are given
	return err
}

// Expect notes that the author named a file as an encrypted one, as ksops and helm-secrets have it.
func (o *Opener) Expect(name string) {
	if o.expected == nil {
		o.expected = map[string]bool{}
	}
	o.expected[cleanName(name)] = true
}

// Opened lists the files so far, in the order of their first use.
func (o *Opener) Opened() []Opened { return o.opened }

// Secrets are all values and comments that were decrypted, for a redactor.
func (o *Opener) Secrets() []any { return o.secrets }

// AddSecrets records values that a caller parsed from a decrypted file, so that
// they are redacted and shielded like the file's own. It ignores placeholders.
func (o *Opener) AddSecrets(values []string) {
	if o.Keys == nil {
		return
	}
	for _, value := range values {
		o.secrets = append(o.secrets, value)
	}
}

// Failure is the last error that a file gave, before any engine reworded it. It holds no value.
func (o *Opener) Failure() error { return o.failure }

// HasPlaceholders reports whether any file got placeholders.
func (o *Opener) HasPlaceholders() bool { return o.Keys == nil && len(o.opened) > 0 }
