package check

import (
	"context"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// checkEdits reports the edits of immutable fields, and withdraws the findings that the
// server's validation ratcheting accepts. An object may have moved to another Application.
func (f *fleet) checkEdits(ctx context.Context, base *fleet, v *validator) {
	former := base.byIdentity((*subject).isUpdated)
	type edit struct {
		before, after *subject
		*answer
	}
	var edits []edit
	for s := range f.checkedSubjects() {
		if before := s.predecessorAmong(former[s.identity()]); before != nil && s.isUpdated() && !s.isRecreatedAfter(before) {
			edits = append(edits, edit{before, s, v.ask(f, s, before)})
		}
	}
	v.run(ctx, f)
	ratcheted := map[*subject][]kubeapi.Problem{}
	for _, e := range edits {
		ratcheted[e.after] = e.Ratcheted
	}
	f.findings = slices.DeleteFunc(f.findings, func(finding *Finding) bool {
		return slices.ContainsFunc(ratcheted[finding.subject], func(problem kubeapi.Problem) bool {
			return problem.Rule == finding.Rule && slices.Equal(problem.Path, finding.path)
		})
	})
	for _, e := range edits {
		if e.err != nil {
			e.after.app.fail("the edits of its "+e.after.Kind+" objects", e.err)
		}
		for _, problem := range e.Problems {
			if !e.after.keepsLiveValue(problem.Path) && !e.after.isReconciledAfter(e.before) {
				f.report(e.after, e.after.withRecreationFix(problem))
			}
		}
	}
}

func (s *subject) isUpdated() bool {
	return !s.isOwn && !s.IsUnnamed && s.isSynced() && s.Role != wire.Hook
}

// predecessorAmong returns nil if the object is new, unchanged, or may succeed any of several.
func (s *subject) predecessorAmong(former []*subject) *subject {
	for _, isCloser := range []func(*subject) bool{
		func(other *subject) bool { return other.app.Application.ID() == s.app.Application.ID() },
		func(other *subject) bool { return other.app.Application.At.File == s.app.Application.At.File },
	} {
		if len(former) > 1 {
			former = slices.DeleteFunc(slices.Clone(former), func(other *subject) bool { return !isCloser(other) })
		}
	}
	if len(former) != 1 || former[0].Digest == s.Digest {
		return nil
	}
	return former[0]
}

const compareOptions = "argocd.argoproj.io/compare-options"

func diffsOnServer(application map[string]any, options wire.SyncOptions, release argocd.Release) bool {
	given := yamlval.Get[string](application, "metadata", "annotations", compareOptions)
	return !strings.Contains(given, "ServerSideDiff=false") &&
		(strings.Contains(given, "ServerSideDiff=true") || options.ServerSide && !release.Before(3, 6))
}

// editOptions are the object's, with the two that Argo CD also takes from the live object.
func (s *subject) editOptions(before *subject) wire.SyncOptions {
	options := s.options()
	options.Replace, options.Force = options.Replace || before.Options.Replace, options.Force || before.Options.Force
	return options
}

// isRecreatedAfter reports whether Argo CD deletes the object rather than fail. Replace
// alone is an update, and server-side apply ignores Force.
func (s *subject) isRecreatedAfter(before *subject) bool {
	options := s.editOptions(before)
	if s.app.diffsOnServer && s.Role == wire.Resource {
		return false
	}
	if options.Replace {
		return options.Force && !s.isNeverReplaced()
	}
	return options.Force && !options.ServerSide
}

func (s *subject) isNeverReplaced() bool {
	return s.GroupKind() == wire.CRD || s.GroupKind() == wire.Namespace
}

// isReconciledAfter reports whether `kubectl auth reconcile` runs first, which recreates a binding with a new role.
func (s *subject) isReconciledAfter(before *subject) bool {
	options := s.editOptions(before)
	return s.APIVersion == "rbac.authorization.k8s.io/v1" && !options.Replace && !options.ServerSide && !s.app.diffsOnServer
}

func (s *subject) withRecreationFix(problem kubeapi.Problem) kubeapi.Problem {
	if !s.isNeverReplaced() && s.app.Application.Kind != preview.KindSet {
		problem.Fix += "; Argo CD recreates an object with the annotation argocd.argoproj.io/sync-options: Replace=true,Force=true"
		if s.app.diffsOnServer {
			problem.Fix += ", if its Application has " + compareOptions + ": ServerSideDiff=false"
		}
	}
	return problem
}

// keepsLiveValue reports whether RespectIgnoreDifferences may keep the edit of a field from the cluster.
func (s *subject) keepsLiveValue(field kubeapi.Path) bool {
	if !s.app.options.RespectIgnored || len(field) == 0 {
		return false
	}
	text, kind := yamlval.Get[string], s.GroupKind()
	fits := func(pattern, name string) bool {
		glob, err := preview.ParseGlob(pattern)
		return err == nil && glob.Matches(name)
	}
	return slices.ContainsFunc(yamlval.Get[[]any](s.app.spec, "ignoreDifferences"), func(rule any) bool {
		isForObject := fits(text(rule, "group"), kind.Group) && fits(text(rule, "kind"), kind.Kind) &&
			slices.Contains([]string{"", s.Name}, text(rule, "name")) && slices.Contains([]string{"", s.namespace}, text(rule, "namespace"))
		return isForObject && slices.ContainsFunc(slices.Concat(yamlval.Get[[]any](rule, "jsonPointers"), yamlval.Get[[]any](rule, "jqPathExpressions")),
			func(ignored any) bool { return overlaps(text(ignored), field) })
	})
}

// overlaps reports whether a JSON pointer or a jq path starts as a field does, up to the first list.
func overlaps(ignored string, field kubeapi.Path) bool {
	if end := strings.IndexAny(ignored, "[|"); end >= 0 {
		ignored = ignored[:end]
	}
	keys := strings.FieldsFunc(ignored, func(r rune) bool { return strings.ContainsRune(`./?" `, r) })
	for i, key := range keys[:min(len(keys), len(field))] {
		if step, isKey := field[i].(string); !isKey {
			break
		} else if step != key {
			return false
		}
	}
	return true
}

// withoutExisting drops the findings that the base has too. An edit may shift the items of a
// list, rename a generated object or move one to another Application, and bring in no fault.
func withoutExisting(findings, existing []*Finding) []*Finding {
	type key struct {
		identity
		rule, field, app string
	}
	loose := func(f *Finding) key {
		id := f.subject.identity()
		id.name, _ = argocd.WithoutHash(id.Kind, id.name)
		return key{id, f.Rule, slices.DeleteFunc(slices.Clone(f.path), isIndex).String(), ""}
	}
	exact := func(f *Finding) key { return key{f.subject.identity(), f.Rule, f.path.String(), f.Application.Name} }
	for _, keyOf := range []func(*Finding) key{exact, loose} {
		left := map[key][]*Finding{}
		for _, f := range existing {
			left[keyOf(f)] = append(left[keyOf(f)], f)
		}
		matched := map[*Finding]bool{}
		findings = slices.DeleteFunc(findings, func(f *Finding) bool {
			k := keyOf(f)
			if len(left[k]) == 0 {
				return false
			}
			matched[left[k][0]], left[k] = true, left[k][1:]
			return true
		})
		existing = slices.DeleteFunc(existing, func(f *Finding) bool { return matched[f] })
	}
	return findings
}

func isIndex(step any) bool {
	_, ok := step.(int)
	return ok
}
