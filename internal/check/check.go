// Package check tells whether Applications will sync: what their clusters' API servers and
// their Argo CDs would refuse. It arranges rendered objects by cluster, and leaves all
// that a repository can make costly to workers; see package inspect.
package check

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/layout"
	"github.com/argocd-loom/argocd-loom/internal/preview"
	"github.com/argocd-loom/argocd-loom/internal/repoconfig"
)

// Options are the user's choices.
type Options struct {
	// CRDs are files and folders, absolute and free of symlinks.
	CRDs     []string
	Silences []Silence
}

// AddSilences adds those of a configuration.
func (o *Options) AddSilences(file *repoconfig.File) error {
	for _, text := range file.Silence {
		silence, err := ParseSilence(text.Value)
		if err != nil {
			return fault.At(text.At, fmt.Errorf("silence: %w", err))
		}
		o.Silences = append(o.Silences, silence)
	}
	return nil
}

// Side is one rendered state of a repository, from a session with Config.Inventory.
type Side struct {
	*preview.Side
	Results   []*preview.Result
	Installed *Installed
	// HasInstances says that the configuration tells which Applications share an Argo CD.
	HasInstances bool
}

// Change reports the findings of head that base lacks, and the edits of immutable fields.
// It leaves failed renders to the diff.
func Change(ctx context.Context, base, head *Side, reach *Reach, options Options) *Report {
	v := newValidator()
	// All of the base counts, since an object may come from an Application that is not selected.
	before := newFleet(base, func(result *preview.Result) bool { return reach.needed[placeOf(result.Application)] })
	after := newFleet(head, reach.checks)
	before.examine(ctx, v)
	after.examine(ctx, v)
	after.checkEdits(ctx, before, v)

	count := len(after.findings)
	after.findings = withoutExisting(after.findings, before.findings)
	existing := count - len(after.findings)
	if after.doubtful <= before.doubtful {
		after.doubtful = 0
	}
	report := after.summarize(ctx, reach, options, true)
	report.Summary.Existing = existing
	return report
}

func (f *fleet) examine(ctx context.Context, v *validator) {
	f.admit(ctx)
	f.validate(ctx, v)
	for _, a := range f.apps {
		if a.isChecked {
			f.checkSpec(a)
		}
	}
	for s := range f.checkedSubjects() {
		f.checkApply(s)
	}
	f.checkClaims()
}

// checkedSubjects yields what the syncs of the checked Applications would apply.
func (f *fleet) checkedSubjects() iter.Seq[*subject] {
	return func(yield func(*subject) bool) {
		for _, a := range f.apps {
			for _, s := range a.subjects {
				if a.isChecked && s.isSynced() && !yield(s) {
					return
				}
			}
		}
	}
}

func (f *fleet) summarize(ctx context.Context, reach *Reach, options Options, isOfChange bool) *Report {
	r := &Report{Version: formatVersion, Findings: []*Finding{}, isOfChange: isOfChange}
	for _, finding := range f.findings {
		if slices.ContainsFunc(options.Silences, func(s Silence) bool { return s.covers(finding) }) {
			r.Summary.Silenced++
		} else {
			r.Findings = append(r.Findings, finding)
		}
	}
	f.addLines(ctx, r.Findings)
	r.sortFindings()
	unchecked := map[KindCount]int{}
	for _, a := range f.apps {
		r.addOutcome(a, reach)
		if a.isChecked {
			f.count(r, a, unchecked)
		}
	}
	for _, kind := range slices.SortedFunc(maps.Keys(unchecked), func(a, b KindCount) int {
		return cmp.Or(unchecked[b]-unchecked[a], cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Kind, b.Kind))
	}) {
		r.Unchecked = append(r.Unchecked, KindCount{kind.APIVersion, kind.Kind, unchecked[kind]})
	}
	if f.doubtful > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s also deployed under another root, which may be another Argo CD's; list the instances in %s to have this checked",
			layout.Count(f.doubtful, "object(s)"), repoconfig.Name))
	}
	for _, list := range []*[]string{&r.MissingGrants, &r.UnknownProjects, &r.UnknownVersions, &r.NotRendered, &r.Warnings} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	return r
}

func (r *Report) sortFindings() {
	r.Summary.Findings = len(r.Findings)
	slices.SortStableFunc(r.Findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Template, b.Template), cmp.Compare(a.Line, b.Line),
			slices.Compare([]string{a.Object.Kind, a.Object.Namespace, a.Object.Name, a.Field, a.Rule}, []string{b.Object.Kind, b.Object.Namespace, b.Object.Name, b.Field, b.Rule}))
	})
}

// addOutcome notes what went wrong with an Application.
func (r *Report) addOutcome(a *app, reach *Reach) {
	own := a.Application
	mayHideSelected := a.MayHaveChildren() && !reach.selection.Skips(own)
	switch {
	case a.Failure != "" && !r.isOfChange && (a.isChecked || mayHideSelected):
		r.Failures = append(r.Failures, &Failure{nameOf(own), a.Failure, a.MissingGrant})
		if a.MissingGrant != "" {
			r.MissingGrants = append(r.MissingGrants, a.MissingGrant)
		}
	case a.failure != nil:
		r.Failures = append(r.Failures, &Failure{Application: nameOf(own), Error: a.failure.Error()})
	case (a.Failure != "" || a.Partial) && reach.needed[a.cluster.place]:
		r.NotRendered = append(r.NotRendered, nameOf(own).phrase(func(text string) string { return text }))
	}
	if a.isChecked && !r.isOfChange {
		for _, warning := range a.Warnings {
			r.Warnings = append(r.Warnings, own.String()+": "+warning)
		}
	}
}

func (f *fleet) count(r *Report, a *app, unchecked map[KindCount]int) {
	if a.Failure == "" && a.failure == nil {
		r.Summary.Applications++
	}
	if a.lacksProject {
		r.UnknownProjects = append(r.UnknownProjects, a.project())
	}
	for _, s := range a.subjects {
		switch r.Summary.Objects++; {
		case !s.isSynced():
			r.Summary.NotSynced++
		case s.noSchema:
			r.Summary.Unchecked++
			unchecked[KindCount{APIVersion: s.APIVersion, Kind: s.Kind}]++
		default:
			r.Summary.Checked++
		}
	}
	builtIn := slices.IndexFunc(a.subjects, func(s *subject) bool { return s.Scope != wire.UnknownScope })
	if builtIn >= 0 {
		if version, _ := f.versionsFor(a.subjects[builtIn]); version == "" {
			r.UnknownVersions = append(r.UnknownVersions, a.cluster.cluster)
		}
	}
}

// Merge adds the findings and failures of another report of the same change that r lacks.
func (r *Report) Merge(other *Report) {
	type key struct {
		object      Object
		app         Application
		rule, field string
	}
	known := map[key]bool{}
	for _, f := range r.Findings {
		known[key{f.Object, f.Application, f.Rule, f.Field}] = true
	}
	for _, f := range other.Findings {
		if !known[key{f.Object, f.Application, f.Rule, f.Field}] {
			r.Findings = append(r.Findings, f)
		}
	}
	for _, failure := range other.Failures {
		if !slices.ContainsFunc(r.Failures, func(own *Failure) bool { return *own == *failure }) {
			r.Failures = append(r.Failures, failure)
		}
	}
	r.sortFindings()
}
