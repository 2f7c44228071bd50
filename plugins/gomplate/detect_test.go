package gomplate

import (
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/plugins/ytt"
	"github.com/argocd-loom/argocd-loom/render"
)

func TestEngine_Claim(t *testing.T) {
	for scalar, expected := range map[string]string{
		`'{{ loom.Secret "A" "[a-z]{8}" }}'`:  "a.yaml calls loom.Secret",
		`"{{ 1 }}-{{.Env.ZONE}}"`:             "a.yaml reads the value ZONE",
		`"{{ getenv \"ARGOCD_ENV_ZONE\" }}"`:  "a.yaml reads the value ZONE",
		`'{{ index .Values "ZONE" }}'`:        "a.yaml reads the value ZONE",
		`'{{ .Values.image.tag | toLower }}'`: "a.yaml reads the value image",
		`'{{ .Env.ARGOCD_APP_NAME }}'`:        "a.yaml reads a variable of Argo CD",
		`'{{ .Env.DEX_SECRET }}'`:             "",
		`'{{ .Values.ZONES }}'`:               "",
		`'{{ $labels.pod }} and loom.Secret'`: "",
	} {
		t.Run(scalar, func(t *testing.T) {
			app := rendertest.App{
				Files:   map[string]string{"a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: " + scalar},
				Request: render.Request{Env: map[string]string{"ZONE": ""}, Parameters: []render.Parameter{{Name: "image"}}},
			}
			renderer := &render.Renderer{Engines: []render.Engine{New()}}
			if actual := renderer.Claims(&app.Request, app.Open(t)); actual != expected {
				t.Errorf("got %q, expected %q", actual, expected)
			}
		})
	}
}

func TestCheckMissedActions(t *testing.T) {
	app := rendertest.App{Files: map[string]string{
		"a.yaml": "apiVersion: v1\nkind: Secret\nmetadata:\n  name: #@ \"a\"\nstringData:\n  a: '{{ loom.Secret \"A\" \"[a-z]{8}\" }}'\n",
	}}
	_, err := app.Render(t, New(), ytt.New())
	assertError(t, err, "a.yaml:6", "loom.Secret")
}
