package main

import (
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
)

// choicePattern matches a choice such as «one|two» in a fleet's file. Each alternative is valid.
var choicePattern = regexp.MustCompile(`«(.*?)»`)

// linkMark starts the text of a symlink.
const linkMark = "-> "

// fleetFile is a file or a symlink, with the choices that were made for it.
type fleetFile struct {
	pattern string
	picks   []int
	// An optional file can come and go without breaking anything.
	optional, absent bool
	// A pinned file says where the roots are. Edits leave it in its place.
	pinned bool
}

func (f fleetFile) isLink() bool { return strings.HasPrefix(f.pattern, linkMark) }

func (f fleetFile) text() string {
	picks := f.picks
	return choicePattern.ReplaceAllStringFunc(f.pattern, func(choice string) string {
		alternatives := strings.Split(strings.Trim(choice, "«»"), "|")
		pick := picks[0] % len(alternatives)
		picks = picks[1:]
		return alternatives[pick]
	})
}

// fleetFiles is one state of a repository, by path.
type fleetFiles map[string]fleetFile

// add takes a name that ends in ? for an optional file.
func (files fleetFiles) add(r *rand.Rand, name, pattern string) {
	file := fleetFile{pattern: pattern}
	name, file.optional = strings.CutSuffix(name, "?")
	file.absent = file.optional && r.IntN(2) == 0
	for range choicePattern.FindAllString(pattern, -1) {
		file.picks = append(file.picks, r.IntN(1000))
	}
	files[name] = file
}

func (files fleetFiles) pin(name string) {
	file := files[name]
	file.pinned = true
	files[name] = file
}

// write makes the files all that a checkout holds.
func (files fleetFiles) write(t *testing.T, dir string) {
	t.Helper()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			t.Fatal(err)
		}
	}
	for name, file := range files {
		if file.absent {
			continue
		}
		if !file.isLink() {
			rendertest.Write(t, dir, map[string]string{name: file.text()})
			continue
		}
		link, target := filepath.Join(dir, name), strings.TrimPrefix(file.text(), linkMark)
		if err := os.MkdirAll(filepath.Dir(link), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink(strings.TrimSpace(target), link); err != nil {
			t.Fatal(err)
		}
	}
}

// fleetEdit is a kind of edit. Some break the fleet, which diff must notice too.
type fleetEdit struct {
	name   string
	weight int
	suits  func(name string, file fleetFile) bool
	apply  func(r *rand.Rand, files fleetFiles, name string)
}

var fleetEdits = []fleetEdit{
	{"change", 10, func(name string, f fleetFile) bool { return hasChoices(f) && !f.isLink() && !isOfParent(name) }, chooseAgain},
	{"edit the parent", 4, func(name string, f fleetFile) bool { return hasChoices(f) && isOfParent(name) }, chooseAgain},
	{"retarget", 3, func(_ string, f fleetFile) bool { return hasChoices(f) && f.isLink() }, chooseAgain},
	{"add", 6, func(_ string, f fleetFile) bool { return f.absent }, addOrDelete},
	{"delete", 4, func(_ string, f fleetFile) bool { return f.optional && !f.absent }, addOrDelete},
	{"delete", 1, isMovable, addOrDelete},
	{"rename", 2, func(_ string, f fleetFile) bool { return f.optional && !f.absent }, renameFile},
	{"rename", 1, isMovable, renameFile},
	{"rename the folder of", 1, func(name string, f fleetFile) bool { return !f.absent && strings.HasPrefix(name, "apps/") }, renameFolder},
	{"put a link to a changed copy at", 1, func(name string, f fleetFile) bool {
		return hasChoices(f) && !f.isLink() && !isOfParent(name) && !f.pinned
	}, linkToCopy},
	{"break", 1, func(name string, f fleetFile) bool { return isMovable(name, f) && !f.isLink() }, breakFile},
}

func hasChoices(f fleetFile) bool          { return !f.absent && f.picks != nil }
func isMovable(_ string, f fleetFile) bool { return !f.absent && !f.pinned }
func isOfParent(name string) bool          { return strings.HasPrefix(name, "argo/") }

// edit makes one random edit, and describes it.
func (files fleetFiles) edit(r *rand.Rand) string {
	var weighted []fleetEdit
	for _, edit := range fleetEdits {
		weighted = append(weighted, slices.Repeat([]fleetEdit{edit}, edit.weight)...)
	}
	for {
		edit := pickOne(r, weighted)
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return !edit.suits(name, files[name]) })
		if len(names) > 0 {
			name := pickOne(r, names)
			edit.apply(r, files, name)
			return edit.name + " " + name
		}
	}
}

func pickOne[T any](r *rand.Rand, items []T) T { return items[r.IntN(len(items))] }

func chooseAgain(r *rand.Rand, files fleetFiles, name string) {
	file, at := files[name], r.IntN(len(files[name].picks))
	file.picks = slices.Clone(file.picks)
	for before := file.text(); file.text() == before; {
		file.picks[at]++
	}
	files[name] = file
}

func addOrDelete(_ *rand.Rand, files fleetFiles, name string) {
	file := files[name]
	file.absent = !file.absent
	files[name] = file
}

func renameFile(r *rand.Rand, files fleetFiles, name string) {
	files[path.Join(path.Dir(name), pickOne(r, []string{"a-", "z-"})+path.Base(name))] = files[name]
	delete(files, name)
}

func renameFolder(_ *rand.Rand, files fleetFiles, name string) {
	folder := path.Dir(name)
	for old, file := range maps.Clone(files) {
		if rest, ok := strings.CutPrefix(old, folder+"/"); ok {
			files[folder+"-moved/"+rest] = file
			delete(files, old)
		}
	}
}

func linkToCopy(r *rand.Rand, files fleetFiles, name string) {
	chooseAgain(r, files, name)
	files["copies/"+name] = files[name]
	files[name] = fleetFile{pattern: linkMark + strings.Repeat("../", strings.Count(name, "/")) + "copies/" + name}
}

func breakFile(_ *rand.Rand, files fleetFiles, name string) {
	file := files[name]
	file.pattern += "\n]: [\n"
	files[name] = file
}
