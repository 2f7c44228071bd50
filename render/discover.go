package render

import (
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// Claims says why only argocd-loom can render a folder, and returns "" if
// Argo CD's own Helm, Kustomize or directory support might be meant.
func (r *Renderer) Claims(req *Request, sources Sources) (why string) {
	if why := r.ownSetting(req); why != "" {
		return why
	}
	// A misnamed one is ours too: the render then says what is wrong.
	for _, name := range []string{configFile, "loom.yml"} {
		if data, err := sources.ReadFile(name); err == nil && mayBeConfig(yamlval.Text(data)) {
			return "found " + name
		}
	}
	// What is left in req may be for another plugin, so it must not fail this.
	run, err := r.start(&Request{}, sources, keyless(sources))
	if err != nil {
		return ""
	}
	found, folder := run.detectUnchecked()
	if found.Claim == nil {
		return ""
	}
	folder.Request = req
	// A directory app skips these, so they cannot fail it.
	var names []string
	for name, text := range folder.Texts() {
		if IsManifestName(name) && !strings.Contains(text, "+argocd:skip-file-rendering") {
			names = append(names, name)
		}
	}
	folder.names = names
	return found.Claim(folder, found.why)
}

// detectUnchecked is detect without its refusals, which are for the render to
// make. The first mark wins, and an engine that must be alone has no say.
func (r *run) detectUnchecked() (detection, Folder) {
	candidates := slices.DeleteFunc(r.renderer.candidates(), func(c candidate) bool { return c.Alone })
	entries, err := r.sources.ReadDir(".")
	if err != nil {
		return detection{}, Folder{}
	}
	if marks := marksIn(entries, candidates); len(marks) > 0 {
		return detection{candidate: marks[0].candidate, why: "found " + marks[0].file}, r.folder(r.sources, nil)
	}
	folder, err := r.topLevel(Selection{AnyExtension: true})
	if err != nil {
		return detection{}, Folder{}
	}
	found, _ := detectByContent(folder, candidates) // with an error it is nobody's
	return found, folder
}

func (r *Renderer) ownSetting(req *Request) (why string) {
	parameters := append(r.choosingSettings(), pipelineSetting.Name)
	var variables []string
	for _, option := range r.Options() {
		if slices.Contains(parameters, option.Parameter) {
			variables = append(variables, option.Variable)
		}
	}
	for _, name := range sortedKeys(req.Env) {
		if req.Env[name] != "" && (strings.HasPrefix(name, "LOOM_") || slices.Contains(variables, name)) {
			return "env " + name + " is set"
		}
	}
	for _, param := range req.Parameters {
		if slices.Contains(parameters, param.Name) {
			return "parameter " + param.Name + " is set"
		}
	}
	return ""
}

// mayBeConfig tells a loom.yaml, even a broken one, from a manifest or a value
// file of that name, such as the Application that installs argocd-loom.
func mayBeConfig(text string) bool {
	roots, err := yamlval.Parse(text)
	if err != nil || len(roots) == 0 {
		return err != nil
	}
	_, version := yamlval.Field(roots[0], "version")
	_, steps := yamlval.Field(roots[0], "steps")
	return steps != nil || version != nil && version.Value == configVersion
}
