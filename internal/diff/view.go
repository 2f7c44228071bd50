package diff

import (
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/format/layout"
)

// Lines of the formats for people name so many Applications or objects.
const (
	namedInSummary = 3
	namedInFull    = 30
)

// view is a report as people read it.
type view struct {
	*Report
	Folding
	sections      []*section
	repeats, crds int
}

// section is an Application, and the others whose diffs are the same.
type section struct {
	*Application
	alike   []*Application
	entries []*entry
}

// entry shows an object's diff, or tells in a note why it does not.
type entry struct {
	*Object
	app *Application
	// alike are the Application's other objects with the same diff.
	alike     []*Object
	collapsed bool
	// follower is set if the note says all: it refers to a generated object by its new name.
	follower bool
	// sameAs is set if an entry of an earlier section shows the diff.
	sameAs *entry
}

type fingerprint [sha256.Size]byte

// checksumLine matches the annotations with which charts restart pods after a change of configuration.
var checksumLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([+-] *[\w./-]*checksum[\w./-]*: )"?[0-9a-f]{32,}"?\n$`)
})

// fingerprints leave out what differs between clusters that get the same
// change: the unchanged lines, checksums, and the hashes in generated names.
func fingerprints(app *Application) []fingerprint {
	prints := make([]fingerprint, len(app.Objects))
	for i, o := range app.Objects {
		hash := sha256.New()
		fmt.Fprintf(hash, "%q %q %q", o.Status, o.Kind, o.places)
		for line := range strings.Lines(o.Diff) {
			if strings.Contains(line, "checksum") && o.Status == Changed {
				line = checksumLine().ReplaceAllString(line, "$1")
			}
			if (line[0] == '+' || line[0] == '-') && len(o.follows) == 0 {
				_, _ = io.WriteString(hash, line)
			}
		}
		prints[i] = fingerprint(hash.Sum(nil))
	}
	return prints
}

func (f Folding) view(report *Report) *view {
	v := &view{Report: report, Folding: f}
	sections, shown := map[fingerprint]*section{}, map[fingerprint]*entry{}
	for _, app := range report.Applications {
		if app.broken() && len(app.Objects) == 0 {
			continue // the list of failures has all that there is to say
		}
		prints := fingerprints(app)
		whole := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %x", app.Status, app.Kind, app.FormerName, app.Warnings, prints))
		if first := sections[whole]; first != nil && !f.ShowRepeats {
			first.alike = append(first.alike, app)
			v.repeats += len(app.Objects)
			continue
		}
		sections[whole] = &section{Application: app, entries: v.entries(app, prints, shown)}
		v.sections = append(v.sections, sections[whole])
	}
	return v
}

// entries adds to shown the diffs that it shows.
func (v *view) entries(app *Application, prints []fingerprint, shown map[fingerprint]*entry) []*entry {
	var entries []*entry
	own := map[fingerprint]*entry{}
	for i, object := range app.Objects {
		e, key := &entry{Object: object, app: app}, prints[i]
		switch {
		case object.Kind == kindCRD && !v.ShowCRDs:
			e.collapsed = true
			v.crds++
		case v.ShowRepeats:
		case len(object.follows) > 0:
			e.follower = true
		case own[key] != nil:
			own[key].alike = append(own[key].alike, object)
			v.repeats++
			continue
		case shown[key] != nil:
			e.sameAs, own[key] = shown[key], e
			v.repeats++
		default:
			shown[key], own[key] = e, e
		}
		entries = append(entries, e)
	}
	return entries
}

// showsDiff is false if the note stands in for the diff.
func (e *entry) showsDiff() bool { return !e.collapsed && !e.follower && e.sameAs == nil }

// objects names the entry's objects.
func (q quoter) objects(e *entry) string {
	return layout.FirstOf(append([]*Object{e.Object}, e.alike...), namedInFull, q.object)
}

// note is what follows an entry's status. It is empty or starts with a comma.
func (q quoter) note(e *entry) string {
	switch {
	case e.collapsed:
		return ", collapsed, " + lineCounts(e.Object)
	case e.sameAs != nil:
		return ", the same diff as " + q.object(e.sameAs.Object) + " of " + q.application(e.sameAs.app)
	case e.follower:
		return ", only to use " + layout.AndMore(each(e.follows, q), len(e.follows))
	case e.Inexact:
		return ", with too many lines moved to tell which, so some unchanged ones show as replaced"
	case e.FormerName != "":
		return ", formerly " + q(e.FormerName)
	}
	return ""
}

func lineCounts(objects ...*Object) string {
	signs := map[byte]int{}
	for _, object := range objects {
		for line := range strings.Lines(object.Diff) {
			signs[line[0]]++
		}
	}
	return fmt.Sprintf("+%d -%d lines", signs['+'], signs['-'])
}
