package gomplate

import "testing"

func TestSession_ClaimReferences(t *testing.T) {
	typo := map[string]string{"REPLCAS": "5"}
	for _, text := range []string{
		`{{ getenv "REPLICAS" "1" }}`,
		`{{ getenv "ARGOCD_ENV_REPLICAS" "1" }}`,
		`{{ if has .Env "REPLICAS" }}x{{ end }}`,
		`{{ index $.Values "REPLICAS" | default 1 }}`,
		`{{ if false }}{{ .Values.REPLICAS }}{{ end }}`,
		`{{ tpl "{{ has .Values \"REPLICAS\" }}" }}`,
	} {
		t.Run("refuses a typo for "+text, func(t *testing.T) {
			_, err := renderWithValues(t, text, "", typo)
			assertError(t, err, "env REPLCAS", "REPLICAS")
		})
	}
	for _, text := range []string{"{{ .Env.REPLCAS }}", "{{ toJSON .Values }}", `{{ index .Env (print "REPL" "CAS") }}`} {
		t.Run("accepts a name that is read by "+text, func(t *testing.T) {
			if _, err := renderWithValues(t, `{{ getenv "REPLICAS" "1" }} `+text, "", typo); err != nil {
				t.Error(err)
			}
		})
	}
}
