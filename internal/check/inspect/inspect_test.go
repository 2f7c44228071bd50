package inspect

import (
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
)

func TestPendingValues(t *testing.T) {
	for name, c := range map[string]struct {
		fields       string
		isUnfinished bool
		want         string
	}{
		"an encrypted value":                {`"immutable": "sopsencrypted0123456789a"`, false, ""},
		"a bad key of an encrypted value":   {`"stringData": {"db password": "sopsencrypted0123456789a"}`, false, "invalid-name"},
		"a reference that will be replaced": {`"data": {"password": "<path:db#password>"}`, true, ""},
		"a reference that will stay":        {`"data": {"password": "<path:db#password>"}`, false, "invalid-base64"},
		"a reference in an unknown field":   {`"password": "<path:db#password>"`, true, "unknown-field"},
		"a bad key of a reference":          {`"stringData": {"db password": "<path:db#password>"}`, true, "invalid-name"},
		"a reference as a key":              {`"stringData": {"${NAME}": "a"}`, true, ""},
		"a field that is missing":           {`"type": "kubernetes.io/ssh-auth"`, true, "missing-field"},
	} {
		secret := `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, ` + c.fields + "}"
		verdicts, err := validate(&wire.Validation{Candidates: []wire.Candidate{{JSON: []byte(secret), IsUnfinished: c.isUnfinished}}})
		if err != nil {
			t.Fatal(err)
		}
		var rules []string
		for _, problem := range verdicts[0].Problems {
			rules = append(rules, problem.Rule)
		}
		if got := strings.Join(rules, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
