package helmfile

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/engine/workdir"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// gathered is the part of the repository that helmfile gets: the Application's
// folder, and all that a ../ path in it could lead to.
//
// Helmfiles are templates, so their paths are found as text, and too much is
// copied rather than too little: helmfile can be told to skip a missing file.
type gathered struct {
	step  *render.Step
	copy  *workdir.Copy
	entry string
	// documents are the files that helmfile may read as YAML or as a template.
	documents []*document
	// homes are the folders of the helmfiles. A path in a base or in a value
	// starts at the helmfile that uses it, which may be any of them.
	homes []string
	// found says, for each path that was tried, whether it led to anything.
	found map[reference]bool
}

func gather(step *render.Step) (*gathered, error) {
	entry, err := entryOf(step)
	if err != nil {
		return nil, fault.At(step.Where(fileSetting), err)
	}
	g := &gathered{step: step, copy: workdir.New(step.Sources), entry: entry, found: map[reference]bool{}}
	if err := g.add("."); err != nil {
		return nil, fault.At(step.At, err)
	}
	for _, setting := range []render.Setting{includeSetting, stateValuesFilesSetting} {
		for _, name := range step.List(setting) {
			if err := g.add(name); err != nil {
				return nil, fault.At(step.Where(setting), err)
			}
		}
	}
	if err := g.add(entry); err != nil {
		return nil, fault.At(step.Where(fileSetting), err)
	}
	g.documents = append(g.documents, givenValues(step))
	if err := g.followReferences(); err != nil {
		return nil, err
	}
	if g.isLenient() {
		return g, g.checkInside()
	}
	return g, nil
}

func entryOf(step *render.Step) (string, error) {
	if name := step.Text(fileSetting); name != "" {
		_, err := step.Sources.Stat(name)
		return path.Clean(name), err
	}
	var present []string
	for _, name := range []string{"helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.d"} {
		if _, err := step.Sources.Stat(name); err == nil {
			present = append(present, name)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	const fix = "name the helmfile in the step's file, or in LOOM_HELMFILE_FILE"
	switch len(present) {
	case 0:
		return "", &fault.Error{Fault: "there is no helmfile.yaml, helmfile.yaml.gotmpl or helmfile.d", Fix: fix, Kind: fs.ErrNotExist}
	case 1:
		return present[0], nil
	}
	return "", &fault.Error{Fault: "the folder has both " + present[0] + " and " + present[1], Fix: fix}
}

// add copies a file or folder, and the folder of each file that names its neighbours.
func (g *gathered) add(name string) error {
	files, err := g.copy.Add(name)
	if err != nil {
		return err
	}
	for _, file := range files {
		if !isDocument(file) || g.isChartTemplate(file) {
			continue
		}
		data, err := g.step.Sources.ReadFile(file) // as it is stored, which is how helmfile gets it
		if err != nil {
			return err
		}
		d := newDocument(file, yamlval.Text(data))
		g.documents = append(g.documents, d)
		if d.isState() && !slices.Contains(g.homes, d.dir) {
			g.homes = append(g.homes, d.dir)
		}
		if d.needsItsFolder() || file == g.entry {
			if err := g.add(d.dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// isChartTemplate reports whether only Helm reads a file, which then reaches nothing outside its chart.
func (g *gathered) isChartTemplate(file string) bool {
	chart, _, ok := strings.Cut("./"+file, "/templates/")
	return ok && g.isChart(chart)
}

func (g *gathered) isChart(dir string) bool {
	_, err := g.step.Sources.Stat(path.Join(dir, "Chart.yaml"))
	return err == nil
}

// mentions reports whether any document holds a word.
func (g *gathered) mentions(word string) bool {
	return slices.ContainsFunc(g.documents, func(d *document) bool { return strings.Contains(d.text, word) })
}

// followReferences goes on until a round finds no new helmfile, at which old paths could start.
func (g *gathered) followReferences() error {
	for homes := -1; homes != len(g.homes); {
		homes = len(g.homes)
		for i := 0; i < len(g.documents); i++ { // it grows meanwhile
			d := g.documents[i]
			for _, climb := range d.climbs {
				for _, dir := range g.startsOf(d) {
					if err := g.follow(climb.from(dir)); err != nil {
						return fault.At(fault.Position{File: d.name, Line: climb.line}, err)
					}
				}
			}
		}
	}
	return nil
}

func (g *gathered) startsOf(d *document) []string {
	if d.isChartOrKustomization() {
		return []string{d.dir}
	}
	return append([]string{d.dir}, g.homes...)
}

func (g *gathered) follow(ref reference) error {
	if _, isTried := g.found[ref]; isTried {
		return nil
	}
	g.found[ref] = false
	// Many are guesses, so one that leads nowhere is no error.
	if info, err := g.step.Sources.Stat(ref.dir); err != nil || !info.IsDir() {
		return nil
	}
	entries, err := g.step.Sources.ReadDir(ref.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name, ref.prefix) {
			continue
		}
		g.found[ref] = true
		if err := g.add(path.Join(ref.dir, entry.Name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// findKey returns the first place where a helmfile has one of keys, at any depth.
func (g *gathered) findKey(keys ...string) (fault.Position, bool) {
	for _, d := range g.documents {
		for _, key := range keys {
			if line := d.keys[key]; line > 0 && d.isState() {
				return fault.Position{File: d.name, Line: line}, true
			}
		}
	}
	return fault.Position{}, false
}

// allReleasesHave reports whether each file with releases has key at its top level.
func (g *gathered) allReleasesHave(key string) bool {
	return !slices.ContainsFunc(g.documents, func(d *document) bool { return d.topKeys["releases"] && !d.topKeys[key] })
}
