package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Opener passes on what [sops.Of] asks for.
func (s sparingSources) Opener() *sops.Opener { return s.opener }

// keyless is for work whose result anyone may see. It never decrypts.
func keyless(sources Sources) *sops.Opener { return &sops.Opener{Limits: sources.Limits()} }

func (r *run) keepEncrypted() {
	if kept := r.config.settings[keepEncryptedSetting.Name].list; len(kept) > 0 {
		r.sources.opener.KeepsKind = func(kind string) bool { return slices.Contains(kept, kind) }
		r.sources.opener.KeepsFile = func(name string) bool { return Matches(kept, name) }
	}
}

// readValueFile parses an encrypted file as what SOPS took it for, whatever its name.
func (r *run) readValueFile(name string, data []byte) (values []Value, err error) {
	plain, err := r.sources.opener.Open(name, data)
	switch {
	case err != nil:
		return nil, err
	case plain == nil:
		return parseValueFile(name, yamlval.Text(data), r.sources.Limits())
	case plain.Format == sops.Dotenv:
		return entryValues(name, plain.Pairs), nil
	case plain.Format == sops.YAML, plain.Format == sops.JSON:
		return yamlValues(name, string(plain.Text), r.sources.Limits())
	}
	return parseValueFile(name, yamlval.Text(plain.Text), r.sources.Limits())
}

func (r *run) refuseCiphertext(objects []Object) error {
	for _, object := range objects {
		if path, found := r.sources.opener.FindCiphertext(object.Data); found {
			return &Error{At: object.At, Fault: fmt.Sprintf("%s of this %s is still encrypted with SOPS", path, object.Kind()),
				Fix: "keep the value in a file that sops wrote, with its metadata, and name that as a value file or a manifest; " +
					"if something in the cluster decrypts it, list the file or the kind in LOOM_KEEP_ENCRYPTED"}
		}
	}
	return nil
}

// stepFailure keeps only the place and the kind of an engine's error, if its
// text could disclose a decrypted value or a filter's output.
func (r *run) stepFailure(problem *Error, step Position) error {
	opener := r.sources.opener
	if opener.Failure() != nil {
		return opener.Failure()
	}
	if !r.sources.WithholdsMessages() {
		return problem
	}
	kind, what := fault.KindOf(problem), "the render failed here"
	switch kind {
	case fault.NotGranted:
		what = "this needs something that the policy does not grant"
	case fault.Limit:
		what = "the render passed a limit here"
	}
	at := problem.At
	if !r.isKnownPlace(at) {
		at = step
	}
	return &Error{At: at, Kind: kind, Fault: what + "; the message is withheld, since it could hold a decrypted value or a filter's output",
		Fix: "to see it, run `argocd-loom render` on the Application or its directory, with --age-key-file or --policy"}
}

// isKnownPlace is false for a name that a template may have put together, such as a URL.
func (r *run) isKnownPlace(at Position) bool {
	if strings.HasPrefix(at.File, "env ") || strings.HasPrefix(at.File, "parameter ") || strings.Contains(at.File, "/templates/") {
		return true
	}
	_, err := r.sources.Stat(at.File)
	return at.File != "" && err == nil
}

// explainOpened names the files since the last call.
func (r *run) explainOpened() {
	opened := r.sources.opener.Opened()
	for _, file := range opened[r.explainedOpened:] {
		if r.sources.opener.HasPlaceholders() {
			r.explain("  placeholders for the encrypted values of %s", file.Name)
		} else {
			r.explain("  decrypted %s", file.Name)
		}
	}
	r.explainedOpened = len(opened)
}
