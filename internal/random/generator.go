package random

import (
	"cmp"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// SeedExpression is what [Generator.DeriveSeed] must derive: 256 bits.
const SeedExpression = "[a-zA-Z0-9]{43}"

// NoKeyError is the error of a [Generator.DeriveSeed] that has no key, or no project or ID to derive from.
type NoKeyError struct{ Reason, Fix string }

func (e *NoKeyError) Error() string { return e.Reason }

const allowRandomFix = "set LOOM_ALLOW_RANDOM=true to accept a new value on each render"

// Mode says what a process renders for.
type Mode struct {
	// PreviewDate is set in a preview, where every call gets a placeholder. It is
	// the start of the current day, which both sides of a diff must agree on.
	PreviewDate time.Time
	// AllowRandom leaves a string random, instead of failing, if it reaches a Secret and cannot be derived.
	AllowRandom bool
}

// IsPreview reports whether every call gets a placeholder.
func (m Mode) IsPreview() bool { return !m.PreviewDate.IsZero() }

// Today returns the start of the current day, in UTC.
func Today() time.Time { return time.Now().UTC().Truncate(24 * time.Hour) }

// Generator chooses the results of the calls in one render. Its zero value keeps the original functions.
type Generator struct {
	Mode
	// Scope is the project and the secret ID. It varies the values that use no key.
	Scope string
	// DeriveSeed derives [SeedExpression] from the key. It is nil for a source
	// that Argo CD's own Helm renders, and is never called in a preview.
	DeriveSeed func(name string) (string, error)
	// Hide receives each derived value.
	Hide func(value any)

	// Digests has an entry for each derived value, which changes when the value does.
	Digests map[string]string

	randomFields map[Field]bool
}

// ListRandomFields returns, in a preview, the fields that differ on each real render.
func (g *Generator) ListRandomFields() []Field {
	return slices.SortedFunc(maps.Keys(g.randomFields), compareFields)
}

// Templates are what [Run] executes. T is their output.
type Templates[T any] struct {
	// Execute must start from the same state on each call.
	Execute func(*Execution) (T, error)
	Decode  func(T) ([]Object, error)
	// Namespace is that of the objects that name none.
	Namespace string
	// IsInput says that the output is another engine's input, such as a Helm
	// value file. Any of its values may reach a Secret.
	IsInput bool
	// OnRandom, if set, receives each function whose result differs on each real render.
	OnRandom func(function string)
}

// Run returns the output of the templates.
func Run[T any](g *Generator, templates Templates[T]) (T, error) {
	passThrough := &Execution{selectStream: func(_ int, c call) *Stream {
		templates.reportRandom(c)
		return nil
	}}
	if !g.IsPreview() && g.DeriveSeed == nil {
		return templates.Execute(passThrough)
	}
	var none T
	date := cmp.Or(g.PreviewDate, Today())
	first := newProbe(0, date)
	output, err := templates.Execute(first)
	if err != nil || len(first.calls) == 0 {
		return output, err
	}
	hasDerivable := slices.ContainsFunc(first.calls, func(c call) bool { return c.IsDerivable })
	if !hasDerivable && !g.IsPreview() {
		return templates.Execute(passThrough)
	}

	t := &tracer{leafFinder: leafFinder{defaultNamespace: templates.Namespace, isInput: templates.IsInput}, baseline: &snapshot{calls: first.calls}}
	if t.baseline.objects, err = templates.Decode(output); err != nil {
		return none, err
	}
	t.probe = func(variedCount int) (*snapshot, error) {
		probe := newProbe(variedCount, date)
		output, err := templates.Execute(probe)
		if err != nil {
			return nil, err
		}
		objects, err := templates.Decode(output)
		return &snapshot{variedCount: variedCount, calls: probe.calls, objects: objects}, err
	}
	traceErr := t.trace()
	areAllDerivable := !slices.ContainsFunc(first.calls, func(c call) bool { return !c.IsDerivable })
	if traceErr == nil && len(t.leaves) == 0 && (g.IsPreview() || areAllDerivable) {
		return output, nil // no result is used, as in `default (randAlphaNum 16) .Values.password`
	}
	if traceErr == nil {
		p, err := g.newPlan(t, date, templates.reportRandom)
		if err != nil {
			return none, err
		}
		final := &Execution{selectStream: p.selectStream, hide: g.Hide}
		if output, err := templates.Execute(final); err != nil || t.matchesBaseline(final.calls) {
			return output, err
		}
		traceErr = errControlFlow
	}
	if hasDerivable && g.DeriveSeed != nil && !g.AllowRandom && t.mayReachSecret() {
		return none, &fault.Error{Fault: "cannot derive stable values for the Secrets: " + traceErr.Error(),
			Fix: "give the passwords as values, or " + allowRandomFix, Kind: traceErr}
	}
	if !g.IsPreview() {
		return templates.Execute(passThrough)
	}
	// The placeholders in output depend on the order of calls, so an unrelated edit can show as a change.
	g.addRandomLeaves(t.leaves...)
	return output, nil
}

func (t Templates[T]) reportRandom(c call) {
	if t.OnRandom != nil {
		t.OnRandom(c.Name)
	}
}

// newProbe returns an execution whose results are placeholders, of which the first variedCount are varied.
func newProbe(variedCount int, date time.Time) *Execution {
	counts := ordinals{}
	return &Execution{selectStream: func(index int, c call) *Stream {
		stream := newStream(counts.next("", c)...)
		stream.isVaried, stream.date = index < variedCount, date
		return stream
	}}
}

func (g *Generator) addRandomLeaves(leaves ...*leaf) {
	if g.randomFields == nil {
		g.randomFields = map[Field]bool{}
	}
	for _, l := range leaves {
		if g.IsPreview() && (l.secret == nil || !l.secret.isInput) {
			g.randomFields[l.Field] = true
		}
	}
}

// plan chooses the streams of the final execution.
type plan struct {
	*Generator
	date time.Time
	// targets has an entry for each call, which is nil if the call reaches no site.
	targets []*site
	// seeds holds the seeds by their names.
	seeds map[string]string
	// hasRandomSecret says that AllowRandom left a string in a Secret random. Checksums must then change too.
	hasRandomSecret bool

	counts   ordinals
	previous *site
}

func (g *Generator) newPlan(t *tracer, date time.Time, reportRandom func(call)) (*plan, error) {
	p := &plan{Generator: g, date: date, seeds: map[string]string{}, counts: ordinals{}}
	for index, c := range t.baseline.calls {
		target := t.findTarget(index)
		p.targets = append(p.targets, target)
		if err := p.addSeed(c, target); err != nil {
			return nil, err
		}
		if target != nil && p.findSeed(c, target) == "" {
			reportRandom(c)
			for _, s := range t.reached[index] {
				g.addRandomLeaves(s.leaf)
			}
		}
	}
	if g.DeriveSeed == nil || p.hasRandomSecret {
		g.addRandomLeaves(slices.DeleteFunc(slices.Clone(t.leaves), func(l *leaf) bool { return !l.isChecksum })...)
	}
	return p, nil
}

func (p *plan) shouldDerive(c call, target *site) bool {
	return c.IsDerivable && p.DeriveSeed != nil && target != nil && target.secret != nil
}

// findSeed returns "" unless the call's result is derived.
func (p *plan) findSeed(c call, target *site) string {
	if !p.shouldDerive(c, target) || target.secret.isRandom {
		return ""
	}
	return p.seeds[target.secret.seedName()]
}

func (p *plan) addSeed(c call, target *site) (err error) {
	if !p.shouldDerive(c, target) || p.findSeed(c, target) != "" {
		return nil
	}
	name := target.secret.seedName()
	refusal := &fault.Error{At: target.at, Fault: c.Name + " would give " + name + " a new value on each render"}
	switch {
	case target.secret.isRandom:
		refusal.Fault += ", since that name is itself random"
		refusal.Fix = "use a fixed name, or " + allowRandomFix
	case p.IsPreview():
		p.seeds[name] = p.Scope + "\x00" + name
		return nil
	default:
		p.seeds[name], err = p.DeriveSeed(name)
		noKey, isNoKey := errors.AsType[*NoKeyError](err)
		if !isNoKey {
			return fault.At(target.at, err)
		}
		refusal.Fault += ", since " + noKey.Reason
		refusal.Fix, refusal.Kind = "give the password as a value, "+noKey.Fix+", or "+allowRandomFix, fault.NotGranted
	}
	if !p.AllowRandom {
		return refusal
	}
	p.hasRandomSecret = true
	return nil
}

func (p *plan) selectStream(index int, c call) *Stream {
	var target *site
	if index < len(p.targets) { // otherwise Run discards the execution
		target = p.targets[index]
	}
	p.previous = cmp.Or(target, p.previous)
	identity := p.counts.next(p.previous.id(), c)
	var stream *Stream
	switch seed := p.findSeed(c, target); {
	case seed != "":
		identity = append([]string{seed, target.label}, identity...)
		stream = newStream(identity...)
		stream.isDeployed = !p.IsPreview()
		p.addDigest(target, identity)
	case target != nil && p.IsPreview():
		stream = newStream(append([]string{target.id()}, identity...)...)
	case target == nil && (p.IsPreview() || c.IsDerivable && !p.hasRandomSecret):
		// With Scope, a checksum changes when the derived values rotate.
		stream = newStream(append([]string{p.Scope, c.Name}, c.arguments...)...)
	default:
		return nil
	}
	stream.date = p.date
	return stream
}

func (g *Generator) addDigest(target *site, identity []string) {
	name := target.secret.seedName()
	if target.label != "" {
		name += ", entry " + target.label
	}
	if g.Digests == nil {
		g.Digests = map[string]string{}
	}
	g.Digests[name] = hex.EncodeToString(newStream(append([]string{"digest", g.Digests[name]}, identity...)...).Bytes(16))
}
