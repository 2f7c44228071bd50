package render

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// valsReference matches the start of a reference of the tool vals, such as ref+vault://secret/db.
var valsReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`ref\+[a-z0-9]+://[\w./-]*`) })

func findValsReferences(text string) []string {
	if !strings.Contains(text, "ref+") {
		return nil
	}
	return valsReference().FindAllString(text, -1)
}

// NoteSecretFile marks text as that of a file of secret values. If one of its
// vals references reaches the output, the render fails. Decrypted values need no such call.
func (s *Step) NoteSecretFile(text string) { s.run.secretTexts = append(s.run.secretTexts, text) }

// refuseValsReferences keeps a reference to a secret store from being deployed
// as the secret. helm-secrets resolves these if its operator chose vals as the backend.
func (r *run) refuseValsReferences(objects []Object) error {
	if r.stepOf("filter") >= 0 {
		return nil // a filter may be vals itself, and previews do not run it
	}
	references := map[string]bool{}
	yamlval.EachString([]any{r.secretTexts, r.sources.opener.Secrets()}, func(text string) {
		for _, reference := range findValsReferences(text) {
			references[reference] = true
		}
	})
	if len(references) == 0 {
		return nil
	}
	for _, object := range objects {
		isUnresolved := false
		inspect := func(text string) {
			for _, reference := range findValsReferences(text) {
				isUnresolved = isUnresolved || references[reference]
			}
		}
		yamlval.EachString(object.Data, inspect)
		if object.Kind() == "Secret" {
			yamlval.EachString(object.Data["data"], func(encoded string) {
				decoded, _ := base64.StdEncoding.DecodeString(encoded) // invalid data holds no reference
				inspect(string(decoded))
			})
		}
		// vals-operator resolves the references of its own kind in the cluster.
		if isUnresolved && object.Kind() != "ValsSecret" {
			return &Error{At: object.At, Fault: fmt.Sprintf("this %s holds a vals reference (ref+BACKEND://…) from a file of secret values, and nothing resolves it", object.Kind()),
				Fix: "encrypt the value itself with sops, or add a filter step that runs vals; to deploy the reference as text, move it to an unencrypted file that is named without secrets://"}
		}
	}
	return nil
}
