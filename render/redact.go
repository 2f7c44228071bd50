package render

import (
	"io/fs"
	"path"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
)

// Hide marks every string and number in a value as one that no error or
// warning of this render may hold. Values, granted variables, generated secrets
// and the data of Secrets are marked already. It is cheap: nothing is looked at
// until there is a message.
func (s *Step) Hide(value any) { s.run.redactor.Hide(value) }

// Redact removes the hidden values from a message. Errors and warnings need no
// such call, since the renderer redacts each as it leaves. It is for text that
// an engine is about to cut or rewrite, after which a value could not be found.
func (s *Step) Redact(message string) string {
	s.run.hideDecrypted()
	return s.run.redactor.Text(message)
}

func (r *run) hideDecrypted() {
	secrets := r.sources.opener.Secrets()
	r.redactor.Hide(secrets[r.hiddenSecrets:])
	r.hiddenSecrets = len(secrets)
}

// hideSecretData marks the data of Secrets, which later steps may quote.
func (r *run) hideSecretData(objects []Object) {
	for _, object := range objects {
		if object.Kind() == "Secret" {
			r.redactor.Hide(object.Data["data"])
			r.redactor.Hide(object.Data["stringData"])
		}
	}
}

// sparingSources tells the redactor the names of the files that exist, which are no secret.
type sparingSources struct {
	Sources
	redactor *fault.Redactor
	opener   *sops.Opener
}

func (s sparingSources) ReadFile(name string) ([]byte, error) {
	data, err := s.Sources.ReadFile(name)
	s.spare(name, err)
	return data, err
}

func (s sparingSources) Stat(name string) (fs.FileInfo, error) {
	info, err := s.Sources.Stat(name)
	s.spare(name, err)
	return info, err
}

func (s sparingSources) spare(name string, err error) {
	if err == nil {
		s.redactor.Spare(path.Clean(name))
		s.redactor.Spare(path.Base(name))
	}
}

// spareFileNames keeps the entries of a list setting readable as the author
// wrote them. One that ${X} fills no longer matches, and so loses the value.
func (r *run) spareFileNames(names []string) {
	for _, name := range names {
		r.redactor.Spare(name)
	}
}
