package ytt

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// Signs implements render.Detector.
func (engine) Signs() render.Signs {
	return render.Signs{Rank: 110, Find: find, Claim: claim, Missed: missed}
}

func find(folder render.Folder) string {
	for name, text := range folder.Texts() {
		if holdsAnnotation(name, text) {
			return name + " holds a ytt annotation"
		}
	}
	return ""
}

// claim skips comments such as #@todo.
func claim(folder render.Folder, _ string) string {
	onlyCode := strings.NewReplacer("#@ ", "#@ ", "#@data/values", "#@data/values", "#@", "#")
	for name, text := range folder.Texts() {
		if holdsAnnotation(name, onlyCode.Replace(text)) {
			return name + " holds ytt code"
		}
	}
	return ""
}

// missed refuses a template that another engine took for a manifest with
// comments, and the settings of kapp and kbld, which only this engine leaves out.
func missed(folder render.Folder) error {
	if folder.Engine == "ytt" {
		return nil
	}
	deployed := map[string]bool{} // a file of ytt code may also be a ConfigMap's data
	for _, object := range folder.Objects {
		if isToolConfig(object.Data) {
			return &fault.Error{At: object.At, Fault: "this configures kapp or kbld, and is not a Kubernetes object",
				Fix: "leave it out with LOOM_EXCLUDE, or set LOOM_ENGINE=ytt, which skips it"}
		}
		deployed[object.At.File] = true
	}
	for name, text := range folder.Texts() {
		if deployed[name] && (strings.HasPrefix(text, "#@ load(") || strings.Contains(text, "\n#@ load(")) {
			return &fault.Error{At: fault.Position{File: name},
				Fault: "this is a ytt template, but the folder was detected as " + folder.Engine + ", which takes its code for comments",
				Fix:   "give it to a ytt step in a loom.yaml; or, to ignore the code, set LOOM_ENGINE=" + folder.Engine}
		}
	}
	return nil
}

// holdsAnnotation looks for a #@ comment that is not inside a string.
func holdsAnnotation(name, text string) bool {
	if !render.IsManifestName(name) || !strings.Contains(text, "#@") {
		return false
	}
	if strings.HasPrefix(text, "#@") || strings.Contains(text, "\n#@") {
		return true // no block scalar of a map reaches the first column
	}
	text = withoutMentions(text)
	roots, err := yamlval.Parse(text)
	if err != nil {
		return strings.Contains(text, "#@") && !strings.Contains(text, "{{")
	}
	inStrings := 0
	var count func(node *yaml.Node)
	count = func(node *yaml.Node) {
		inStrings += strings.Count(node.Value, "#@")
		for _, child := range node.Content {
			count(child)
		}
	}
	for _, root := range roots {
		count(root)
	}
	return strings.Count(text, "#@") > inStrings
}

// withoutMentions disarms a #@ that is inside a plain comment.
func withoutMentions(text string) string {
	var out strings.Builder
	for row := range strings.Lines(text) {
		if at := strings.Index(" "+row, " #"); at >= 0 && !strings.HasPrefix(row[at:], "#@") {
			row = row[:at] + strings.ReplaceAll(row[at:], "#@", "##")
		}
		out.WriteString(row)
	}
	return out.String()
}
