package check

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// server is all that an API server's verdict on an object depends on. It has only the
// object's own CRDs, so that a job carries no others and clusters share their verdicts.
type server struct{ kubeVersion, apiVersions, crdDigests string }

type question struct {
	server
	object, before [sha256.Size]byte
	isUnfinished   bool
}

type answer struct {
	wire.Verdict
	candidate wire.Candidate
	err       error
}

// validator asks each question once, for both sides of a diff.
type validator struct {
	answers map[question]*answer
	waiting map[server][]*answer
	crds    map[server][][]byte
}

func newValidator() *validator {
	return &validator{map[question]*answer{}, map[server][]*answer{}, map[server][][]byte{}}
}

// versionsFor returns what is known of an object's cluster. Flags win over the configuration.
func (f *fleet) versionsFor(s *subject) (kubeVersion, apiVersions string) {
	app, flags := s.app.Application, f.Config()
	kubeVersion, apiVersions = app.Setting.KubeVersion, app.Setting.APIVersions
	if s.isOwn || app.Kind == preview.KindSet {
		local := app.LocalCluster()
		return cmp.Or(flags.KubeVersion, local.KubeVersion), "" // Argo CD's cluster serves its kinds
	}
	if flags.APIVersions != nil {
		apiVersions = strings.Join(flags.APIVersions, ",")
	}
	return cmp.Or(flags.KubeVersion, kubeVersion), apiVersions
}

// ask returns an answer that [validator.run] fills in. With before, it is about the edit.
func (v *validator) ask(f *fleet, s, before *subject) *answer {
	var q question
	q.kubeVersion, q.apiVersions = f.versionsFor(s)
	crds := s.crds()
	// A list without v1 only adds to Helm's. And a whole one may lack a CRD that comes with the sync.
	mayLackKind := s.Scope == wire.UnknownScope && (!s.cluster.isComplete || s.options().SkipDryRun)
	if mayLackKind || !strings.Contains(","+q.apiVersions+",", ",v1,") {
		q.apiVersions = ""
	}
	for _, crd := range crds {
		q.crdDigests += string(crd.Digest[:])
	}
	candidate := wire.Candidate{JSON: s.JSON, IsUnfinished: s.IsUnfinished}
	if q.object, q.isUnfinished = s.Digest, s.IsUnfinished; before != nil {
		q.before, candidate.Before = before.Digest, before.JSON
	}
	if v.answers[q] == nil {
		v.answers[q] = &answer{candidate: candidate}
		v.waiting[q.server] = append(v.waiting[q.server], v.answers[q])
	}
	if v.crds[q.server] == nil {
		for _, crd := range crds {
			v.crds[q.server] = append(v.crds[q.server], crd.JSON)
		}
	}
	return v.answers[q]
}

func (v *validator) run(ctx context.Context, f *fleet) {
	var jobs []func()
	for at, waiting := range v.waiting {
		crds := v.crds[at]
		size := func(a *answer) int { return len(a.candidate.JSON) + len(a.candidate.Before) }
		for _, batch := range batches(waiting, size, len(slices.Concat(crds...))) {
			job := wire.Validation{KubeVersion: at.kubeVersion, APIVersions: strings.FieldsFunc(at.apiVersions, isComma), CRDs: crds}
			jobs = append(jobs, func() { f.validateBatch(ctx, job, batch) })
		}
	}
	clear(v.waiting)
	f.inParallel(jobs)
}

func isComma(r rune) bool { return r == ',' }

func (f *fleet) validateBatch(ctx context.Context, job wire.Validation, batch []*answer) {
	for _, a := range batch {
		job.Candidates = append(job.Candidates, a.candidate)
	}
	reply, err := f.Inspect(ctx, &wire.Job{Validation: &job})
	for i, a := range batch {
		if a.err = err; err == nil {
			a.Verdict = reply.Verdicts[i]
		}
	}
}

// validate applies the API server's rules to the objects of the checked Applications.
func (f *fleet) validate(ctx context.Context, v *validator) {
	var answers []*answer
	for s := range f.checkedSubjects() {
		answers = append(answers, v.ask(f, s, nil))
	}
	v.run(ctx, f)
	for s := range f.checkedSubjects() {
		a := answers[0]
		answers = answers[1:]
		if s.noSchema = a.NoSchema; a.err != nil {
			s.noSchema = true
			s.app.fail("its "+s.Kind+" objects", a.err)
		}
		for _, problem := range a.Problems {
			if !s.getsPast(problem.Rule) {
				f.report(s, problem)
			}
		}
		isUnserved := slices.ContainsFunc(a.Problems, func(problem kubeapi.Problem) bool { return problem.Rule == kubeapi.UnservedAPI })
		if a.NoSchema && !isUnserved {
			f.checkCustomKind(s)
		}
	}
}

// getsPast reports whether a rule does not hold for the way in which the object reaches the server.
func (s *subject) getsPast(rule string) bool {
	maker := s.app.Application
	if s.isOwn {
		maker = maker.Parent
	}
	// The controller writes its own form of an Application. Faults of the template are the set's.
	if maker != nil && maker.Kind == preview.KindSet {
		return rule == kubeapi.UnknownField || rule == kubeapi.MissingField
	}
	// These are the options with which Argo CD patches an object that exists.
	options := s.options()
	mayBePartial := !s.isOwn && options.ServerSide && options.SkipValidation && !options.Replace
	return mayBePartial && (rule == kubeapi.MissingField || rule == kubeapi.SelectorMismatch)
}

// checkCustomKind reports a kind that no CRD defines, in a group that has CRDs.
func (f *fleet) checkCustomKind(s *subject) {
	kind := s.GroupKind()
	kinds := s.cluster.kinds[kind.Group]
	if kind.Group == wire.ArgoGroup {
		kinds = slices.Concat(kinds, []string{preview.KindApplication, preview.KindSet, wire.Project.Kind})
	}
	_, apiVersions := f.versionsFor(s)
	if kinds == nil || slices.Contains(kinds, s.Kind) || strings.Contains(apiVersions+",", "/"+s.Kind+",") {
		return
	}
	problem := kubeapi.Problem{Rule: kubeapi.UnservedAPI, Path: kubeapi.Path{"kind"},
		Message: "none of the cluster's CRDs for " + kind.Group + " defines this kind", Fix: "correct it, or name its CRD with --crds"}
	// Several projects share Argo's group, and a failed Application may hold the missing CRD.
	mayBeInstalled := kind.Group == wire.ArgoGroup || !s.cluster.isComplete || s.options().SkipDryRun
	if nearest, edits := fault.Nearest(s.Kind, kinds); isTypo(s.Kind, nearest, edits) {
		problem.Fix = "did you mean " + nearest + "?"
	} else if mayBeInstalled {
		return
	}
	f.report(s, problem)
}

// isTypo spares real kinds that are as close, such as Route and Router, or IPv4Pool and IPv6Pool.
func isTypo(kind, known string, edits int) bool {
	switch {
	case edits == 0 || kind == known+"s":
		return true
	case edits == 1:
		return !strings.Contains(kind, known) && !strings.Contains(known, kind) && !strings.ContainsAny(kind, "0123456789")
	}
	return edits == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(kind))), slices.Sorted(slices.Values([]byte(known))))
}
