package diff

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/argocd-loom/argocd-loom/internal/check"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// Side is one rendered state of the repository.
type Side struct {
	// Results may lack their YAML.
	Results []*preview.Result
	// Render renders one of their Applications afresh.
	Render func(context.Context, *preview.Application) *preview.Result
}

// Options are the user's choices.
type Options struct {
	Selection preview.Selection
	Ignore    []Rule
	// ShowIgnored sets the Applications' ignoreDifferences aside.
	ShowIgnored bool
	// ShowCopies leaves the copies of Secrets' values in other objects unmasked.
	ShowCopies bool
	// ShowHidden lists the ignored and the random fields.
	ShowHidden bool
	// Context is the number of unchanged lines around a change.
	Context int
	// Check, if set, asks for the findings that the change brings in. Only [Request.Run] heeds it.
	Check *check.Options
	// Untracked, if set, tells which paths of the working tree git ignores.
	Untracked func(name string) bool
	// Progress, if set, is called after each Application, from several goroutines.
	Progress func()
}

type comparison struct {
	Options
	base, head Side
	// unknown holds the failures of the base that no change can have mended.
	unknown map[instanceID]*preview.Result
	// room bounds the memory of the pairs that are compared at once.
	room *semaphore.Weighted
}

// outcome is what one pair adds to a report.
type outcome struct {
	app     *Application // nil if nothing differs
	ignored int
	hidden  []*HiddenField
	// random lists the fields that differ on each real render.
	random []*HiddenField
	// isNondeterministic says that some of those had no placeholder, and so may hide a change.
	isNondeterministic bool
	// secrets are masked in the manifests of all Applications, which pass values down.
	secrets secrets
}

// Compare reports how head differs from base. It fails only if the selection
// is mistaken or the report too large: an Application's failure is part of the report.
func Compare(ctx context.Context, base, head Side, options Options) (*Report, error) {
	c := &comparison{Options: options, base: base, head: head, unknown: unknownIn(base), room: semaphore.NewWeighted(comparingRoom)}
	report := &Report{Version: formatVersion, Applications: []*Application{}}
	pairs, err := c.choose(pairUp(base.Results, head.Results), &report.Hidden)
	if err != nil {
		return nil, err
	}
	outcomes := make([]outcome, len(pairs))
	var size atomic.Int64
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0)) // each spends part of its time waiting for a worker
	for i, p := range pairs {
		group.Go(func() error {
			if size.Load() > reportRoom {
				return nil
			}
			outcomes[i] = c.compare(ctx, p)
			size.Add(outcomes[i].size())
			if c.Progress != nil {
				c.Progress()
			}
			return nil
		})
	}
	_ = group.Wait() // failures are in the outcomes
	if size.Load() > reportRoom {
		return nil, errReportTooLarge
	}

	c.finishManifests(outcomes)
	for i, o := range outcomes {
		report.Hidden.IgnoredFields += o.ignored
		report.Hidden.Fields = append(report.Hidden.Fields, o.hidden...)
		for _, field := range o.random {
			report.addRandomField(field, c.ShowHidden)
		}
		report.SkippedFilters = append(report.SkippedFilters, pairs[i].latest().SkippedFilters...)
		switch {
		case o.app != nil:
			report.add(o.app)
		case pairs[i].only == nil:
			report.Summary.Applications.Unchanged++
		}
	}
	slices.Sort(report.SkippedFilters)
	report.SkippedFilters = slices.Compact(report.SkippedFilters)
	slices.SortStableFunc(report.Applications, byPlace)
	return report, nil
}

func byPlace(a, b *Application) int {
	return slices.Compare(
		[]string{a.Instance, a.cluster(), a.Name, a.Namespace},
		[]string{b.Instance, b.cluster(), b.Name, b.Namespace})
}

func (c *comparison) compare(ctx context.Context, p pair) outcome {
	if p.identical() && len(p.head.RandomFields) == 0 {
		return outcome{}
	}
	p, release := c.admit(ctx, p)
	defer release()
	o := outcome{app: p.describe()}
	before, after, failure := c.load(p)
	if p.only == nil {
		o.app.Encrypted = pair{base: before.result, head: after.result}.encryptedFiles()
	}
	o.secrets = generatedIn(before, after)
	var held, passed []string
	if !c.ShowCopies {
		held, passed = secretsIn(before, after)
	}
	if failure == nil {
		c.compareApplication(ctx, p, before, after, &o)
	} else if o.app.fail(failure); p.isRoot() && (p.head == nil || p.head.Application.Fault == "") {
		// Its other objects are unknown.
		c.compareObjects(ctx, p, matchObjects(before.onlyManifest(), after.onlyManifest()), nil, &o)
	}
	o.secrets.addHidden(held)
	c.finish(&o)
	o.secrets.addHidden(passed)
	if failure == nil && !o.isNondeterministic && len(o.app.Objects)+len(o.app.Encrypted) == 0 && (p.only != nil || o.app.Status == Changed && p.base.Failure == "") {
		o.app = nil
	}
	return o
}

// load decodes both sides.
func (c *comparison) load(p pair) (before, after *state, failure *preview.Result) {
	decoder := &preview.ObjectDecoder{}
	before, baseFailure := loadState(p.base, decoder)
	after, failure = loadState(p.head, decoder)
	switch {
	case failure != nil:
	case baseFailure != nil && (baseFailure != p.base || !isMendable(baseFailure)):
		failure = inBase(baseFailure)
	case p.base == nil:
		failure = c.unknownParent(p.head.Application)
	}
	return before, after, failure
}

func (c *comparison) compareApplication(ctx context.Context, p pair, before, after *state, o *outcome) {
	o.app.Warnings = c.warnings(p)
	c.addRandomFields(ctx, p, after, o)
	var own []Rule
	if !c.ShowIgnored && before.result != nil && after.result != nil {
		var faults []string
		own, faults = sharedRules(before.manifest, after.manifest)
		o.app.Warnings = append(o.app.Warnings, faults...)
	}
	if p.isRoot() {
		before.addManifest()
		after.addManifest()
	}
	pairs := slices.DeleteFunc(matchObjects(before, after), func(objects *objectPair) bool {
		return p.only != nil && !p.only[objects.id.Kind+"/"+objects.id.name]
	})
	c.compareObjects(ctx, p, pairs, own, o)
	o.app.Warnings = unique(append(o.app.Warnings, after.warnings...))
}

// compareObjects adds the objects that differ to the outcome. Own are the Application's rules.
func (c *comparison) compareObjects(ctx context.Context, p pair, pairs []*objectPair, own []Rule, o *outcome) {
	all, renames := slices.Concat(c.Ignore, own), renamesIn(pairs)
	for _, objects := range pairs {
		rules := all
		if objects.id.isManifestOf(p.latest().Application) {
			rules = c.Ignore
		}
		objects.alignMetadata()
		ignored, faults := objects.ignore(ctx, rules)
		c.noteIgnored(o, objects, ignored)
		o.app.Warnings = append(o.app.Warnings, faults...)
		if object := objects.describe(renames); object != nil {
			o.app.Objects = append(o.app.Objects, object)
		}
	}
}

// finish makes the diffs that need only the Application's own secrets.
func (c *comparison) finish(o *outcome) {
	own := o.secrets.censor()
	o.app.Error, o.app.MissingGrant = own.mask(o.app.Error), own.mask(o.app.MissingGrant)
	o.app.Warnings = each(o.app.Warnings, own.mask)
	for _, hidden := range slices.Concat(o.hidden, o.random) {
		hidden.Name, hidden.Field = own.mask(hidden.Name), own.mask(hidden.Field)
	}
	for _, object := range o.app.Objects {
		if !object.passesValuesDown() {
			object.finish(c.Context, own)
		}
	}
}

// finishManifests makes the others, once the secrets of all are known.
func (c *comparison) finishManifests(outcomes []outcome) {
	all := secrets{}
	var manifests []*Object
	for _, o := range outcomes {
		maps.Copy(all, o.secrets)
		if o.app != nil {
			manifests = append(manifests, o.app.Objects...)
		}
	}
	everywhere := sync.OnceValue(all.censor)
	for _, object := range manifests {
		if object.passesValuesDown() {
			object.finish(c.Context, everywhere())
		}
	}
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// unique drops repeats and keeps the order.
func unique[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	return slices.DeleteFunc(items, func(item T) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}
