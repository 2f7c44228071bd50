package render

import (
	"context"
	"fmt"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/explain"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
)

// Renderer runs plans with a set of engines. The embedded engines keep
// process-wide state, so a process runs one render at a time.
type Renderer struct {
	Engines []Engine
	// OnStep, if set, is told of each step of a pipeline as it starts.
	OnStep func(description string)
}

// Result is a successful render.
type Result struct {
	Objects []Object
	// YAML is Objects, encoded.
	YAML     []byte
	Warnings []string
	// Generated holds the generated secret values by name, so that a report can mask
	// them and detect their rotation. For the result of a random function, it holds a digest.
	Generated map[string]string
	// Explanation tells of the plan, the values' origins, each step and each
	// fetched chart. It holds no value.
	Explanation []string
}

// run is the state of one render.
type run struct {
	renderer *Renderer
	request  *Request
	sources  sparingSources
	config   *config
	result   Result

	values      []Value
	byName      map[string]Value
	paramFiles  []string
	variables   map[string]string
	claimed     map[string]bool
	lookedUp    map[string]bool  // the claimed names that a step asked for explicitly
	rejections  map[string]error // see Step.RejectUnlessClaimed
	secretTexts []any            // see Step.NoteSecretFile
	warned      map[string]bool
	redactor    fault.Redactor
	failedStep  string // its title, if it is one of a pipeline
	follows     bool   // the current step comes after another, or after a stream

	stepsSucceeded bool // every step ran, so every declared name is claimed
	inputsChosen   bool // an engine's own setting said which files to read
	// handed names the engines that were given values to read as they like.
	handed map[string]bool
	// valuesLine is where in the explanation the values belong.
	valuesLine int
	// hiddenSecrets and explainedOpened count how much of the Opener's lists has been dealt with.
	hiddenSecrets, explainedOpened int
	usage                          *usage // nil unless the render is traced
}

// fetchReporter is a Sources that has something to say about what it fetched.
type fetchReporter interface {
	Warnings() []string
	ResolvedCharts() []string
}

// planListener is a Sources that wants to know which engines a render will run.
type planListener interface{ Planned(engines []string) }

// Render returns all of an Application's objects, or an error and none.
func (r *Renderer) Render(ctx context.Context, req *Request, sources Sources) (*Result, error) {
	return r.Transform(ctx, req, sources, nil)
}

// Transform is Render with objects before the first step, which it may change.
// Nil is no input, and an empty list an input that held no objects.
func (r *Renderer) Transform(ctx context.Context, req *Request, sources Sources, prior []Object) (*Result, error) {
	run, err := r.start(req, sources, sops.Of(sources))
	if err == nil {
		run.enableDerivation()
		run.startTrace(explain.From(ctx))
		err = run.refuseIgnored(run.execute(ctx, prior))
		run.hideDecrypted()
		run.reportFetches()
		run.finishExplanation(err == nil)
	}
	if err != nil {
		return nil, run.failure(err)
	}
	for i, warning := range run.result.Warnings {
		run.result.Warnings[i] = run.redactor.Text(warning)
	}
	return &run.result, nil
}

// start returns a run even with an error, which must pass through its failure method.
func (r *Renderer) start(req *Request, sources Sources, opener *sops.Opener) (_ *run, err error) {
	run := &run{renderer: r, request: req, claimed: map[string]bool{}, warned: map[string]bool{}, handed: map[string]bool{}}
	run.lookedUp, run.rejections = map[string]bool{}, map[string]error{}
	run.result.Generated = map[string]string{}
	run.sources = sparingSources{sources, &run.redactor, opener}
	run.redactor.Hide(sources.Environ())
	if run.config, err = r.configure(req, run.sources); err != nil {
		return run, err
	}
	run.keepEncrypted()
	return run, run.readValues()
}

// failure is the one way out for an error, so that no engine can forget to redact.
func (r *run) failure(err error) error {
	r.hideDecrypted()
	if err = r.redactor.Error(err); err != nil && r.failedStep != "" {
		return fmt.Errorf("%s failed: %w", r.failedStep, err)
	}
	return err
}

func (r *run) execute(ctx context.Context, objects []Object) error {
	plan, err := r.plan()
	if err != nil {
		return err
	}
	if listener, ok := r.sources.Sources.(planListener); ok {
		listener.Planned(enginesOf(plan))
	}
	r.explainOpened()
	r.valuesLine = len(r.result.Explanation)
	r.usage.forgetFiles() // what detection passed over is not yet skipped
	for i, planned := range plan {
		title := fmt.Sprintf("step %d (%s)", i+1, planned.engine.Info().Name)
		r.usage.startStep(title)
		inPipeline := len(r.config.steps) > 0
		if inPipeline {
			title = planned.at.String() + ": " + title
			if r.renderer.OnStep != nil {
				r.renderer.OnStep(title)
			}
		}
		r.explain("%s", title)
		r.follows = i > 0 || objects != nil
		r.config.ran = i == len(plan)-1
		started := time.Now()
		if objects, err = r.runStep(ctx, planned, objects); err != nil {
			if inPipeline {
				r.failedStep = title
			}
			return err
		}
		r.explainOpened()
		r.explain("  %d objects after %s", len(objects), time.Since(started).Round(10*time.Microsecond))
	}
	r.stepsSucceeded = true
	if dryrun.IsPartial(ctx) {
		r.result.Objects = objects
		return nil
	}
	return r.finish(objects)
}

func (r *run) runStep(ctx context.Context, planned plannedStep, prior []Object) ([]Object, error) {
	step, err := r.newStep(planned)
	if err != nil {
		return nil, err
	}
	step.Sources = watchedSources{r.sources, r}
	r.hideSecretData(prior)
	objects, err := planned.engine.Render(ctx, step, prior)
	r.usage.endStep(err == nil)
	if problem := fault.From(err); problem != nil {
		if problem.At == planned.at && ctx.Err() != nil {
			problem.At = Position{} // the time ran out, and the step's title gives its place
		}
		return nil, r.stepFailure(problem, planned.at)
	}
	// Now, since the next engine makes new objects that have lost the mark.
	return objects, r.skipValidation(objects, func(o Object) bool { return o.FromTemplate })
}

func (r *run) reportFetches() {
	fetches, ok := r.sources.Sources.(fetchReporter)
	if !ok {
		return
	}
	r.result.Warnings = append(r.result.Warnings, fetches.Warnings()...)
	for _, chart := range fetches.ResolvedCharts() {
		r.explain("fetched chart %s", chart)
	}
}

func (r *Renderer) engine(name string) Engine {
	for _, engine := range r.Engines {
		if engine.Info().Name == name {
			return engine
		}
	}
	return nil
}

func (r *Renderer) engineNames() []string {
	names := make([]string, len(r.Engines))
	for i, engine := range r.Engines {
		names[i] = engine.Info().Name
	}
	return names
}
