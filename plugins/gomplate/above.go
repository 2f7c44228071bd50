package gomplate

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// locator is the part of the sandbox that looks beyond the Application's folder.
type locator interface {
	Nearest(names ...string) string
	Folder() string
}

// workDir is where the gomplate command would run, and so where a config's
// paths start: the lowest folder that holds the config and the Application's
// folder. Its zero value is the Application's folder.
type workDir struct {
	up   string // from the Application's folder to it, such as ../..
	down string // and back, such as apps/web
}

func workDirOf(files render.Files, configPath string) workDir {
	folder, config := rooted(files, "."), rooted(files, configPath)
	for top, up := folder, ""; ; top, up = path.Dir(top), path.Join(up, "..") {
		if _, ok := under(top, config); ok {
			down, _ := under(top, folder)
			return workDir{up, down}
		}
	}
}

// rooted turns a path from the Application's folder into one that starts with
// a slash at the repository's root.
func rooted(files render.Files, name string) string {
	folder := "."
	if finder, ok := files.(locator); ok {
		folder = finder.Folder()
	}
	return path.Join("/", folder, name)
}

// under returns the path from dir to name, if dir holds it or is it. Both are rooted.
func under(dir, name string) (string, bool) {
	rest, ok := strings.CutPrefix(name+"/", strings.TrimSuffix(dir, "/")+"/")
	return strings.TrimSuffix(rest, "/"), ok
}

// resolve turns a config's path into the shortest one from the Application's folder.
func (w workDir) resolve(name string) string {
	if w.up == "" || path.IsAbs(name) {
		return name
	}
	resolved := path.Join(w.up, name)
	if short, err := filepath.Rel(w.down, name); err == nil {
		resolved = filepath.ToSlash(short)
	}
	if strings.HasSuffix(name, "/") {
		resolved += "/"
	}
	return resolved
}

// configuredDelimiters finds the nearest .gomplate.yaml or .gomplate.yml, in
// the folder or above it. The delimiters are {{ and }} unless it gives others.
// If there is no such file, all three results are empty.
func configuredDelimiters(files render.Files) (configPath, left, right string, err error) {
	if finder, ok := files.(locator); ok {
		configPath = finder.Nearest(configFile, ".gomplate.yml")
	}
	if configPath == "" {
		return "", "", "", nil
	}
	data, err := files.ReadFile(configPath)
	if err != nil {
		return configPath, "", "", err
	}
	roots, err := yamlval.Parse(yamlval.Text(data))
	if err != nil {
		return configPath, "", "", fault.At(fault.Position{File: configPath}, err)
	}
	var c struct {
		Left  string `yaml:"leftDelim"`
		Right string `yaml:"rightDelim"`
	}
	if len(roots) > 0 && roots[0].Decode(&c) != nil {
		return configPath, "", "", &fault.Error{At: fault.Position{File: configPath, Line: roots[0].Line}, Fault: "a setting has the wrong shape",
			Fix: "write each key once, and quote the delimiters"}
	}
	return configPath, cmp.Or(c.Left, "{{"), cmp.Or(c.Right, "}}"), nil
}

// unreadConfig is a config that the step could have meant, and did not name.
// Its zero value refuses nothing.
type unreadConfig struct{ path, left, right string }

// checkUnreadConfig sets s.unread, and checks the inputs against it.
func (s *session) checkUnreadConfig(inputs []input) error {
	if s.config.path != "" || s.step.IsSet(leftDelim) {
		return nil
	}
	name, left, right, err := configuredDelimiters(s.step.Sources)
	if name == "" || err != nil {
		return err
	}
	s.step.Skip(name, "gomplate reads only the folder's own "+configFile+"; LOOM_GOMPLATE_CONFIG can name this one")
	if left == s.left && right == s.right {
		return nil
	}
	s.unread = unreadConfig{name, left, right}
	for _, in := range inputs {
		if err := s.unread.check(in.Name, in.text); err != nil && !in.untemplated {
			return err
		}
	}
	return nil
}

// check refuses a text whose actions would be deployed as they are.
func (u unreadConfig) check(file, text string) error {
	before, after, opens := strings.Cut(text, u.left)
	if u.path == "" || !opens || !strings.Contains(after, u.right) {
		return nil
	}
	problem := &fault.Error{
		Fault: fmt.Sprintf("this holds the delimiters %s and %s of %s, which is not read unless it is named", u.left, u.right, u.path),
		Fix:   fmt.Sprintf("set LOOM_GOMPLATE_CONFIG=%s; or, if they are only text here, LOOM_GOMPLATE_LEFT_DELIM={{", u.path),
	}
	if file != "" {
		problem.At = fault.Position{File: file, Line: 1 + strings.Count(before, "\n")}
	}
	return problem
}
