package ytt

import (
	"strconv"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/render"
)

func TestEngine_Render_DataFiles(t *testing.T) {
	const object = "apiVersion: example.com/v1\nkind: Settings\n"
	newApp := func(expression, content, exclude string) rendertest.App {
		return rendertest.App{
			Files:   stringMap{"report.yml": formatTemplate(expression), "conf/app.yml": content},
			Request: render.Request{Env: stringMap{"LOOM_EXCLUDE": exclude}},
		}
	}
	for name, content := range map[string]string{
		"with apiVersion": "apiVersion: 2\nproviders: []\n",
		"with kind":       "kind: cron\nscript: 'a #@ b'\n",
		"invalid YAML":    "text: {{ .Name }}: {{ .Value }}\n",
	} {
		t.Run(name, func(t *testing.T) {
			assertResult(t, newApp(`data.read("conf/" + "app.yml")`, content, ""), strconv.Quote(content))
		})
	}
	t.Run("encrypted", func(t *testing.T) {
		keyFile, recipient := generateKey(t)
		app := newApp(`data.read("conf/app.yml")`, encryptYAML(t, recipient, "apiVersion: 2\n"), "")
		app.Options = grantKey(keyFile)
		assertResult(t, app, `"apiVersion: 2\n"`)
	})
	t.Run("unread incomplete object", func(t *testing.T) {
		assertError(t, newApp(`data.read("report.yml")`, "kind: Service\n", ""), "conf/app.yml:1", "apiVersion")
	})
	t.Run("object is deployed as in ytt", func(t *testing.T) {
		if documents, err := renderDocuments(t, newApp(`data.read("conf/app.yml")`, object, "")); len(documents) != 2 {
			t.Errorf("got %v and the error %v; expected two objects", documents, err)
		}
	})
	t.Run("excluded object", func(t *testing.T) {
		assertResult(t, newApp(`data.read("conf/app.yml")`, object, "conf"), strconv.Quote(object))
		assertResult(t, newApp(`data.read("/conf/app.yml") if False else 1`, object, "conf/*.yml"), "1")
	})
	t.Run("excluded file is not listed", func(t *testing.T) {
		assertResult(t, newApp(`[name for name in data.list() if data.read(name)]`, object, "conf"), `["report.yml"]`)
	})
}
