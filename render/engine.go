package render

import "context"

// Engine is one step of a plan.
type Engine interface {
	// Info describes the engine. It is cheap and always the same.
	Info() Info

	// Render returns every object the next step should see: prior, which it
	// may change, and its own. It reaches files and URLs only through step.
	// After an error, discard the result: Argo CD would prune whatever is
	// missing from it.
	Render(ctx context.Context, step *Step, prior []Object) ([]Object, error)
}

// Info describes an engine.
type Info struct {
	Name     string
	Doc      string
	Settings []Setting
	// ValueSettings are those of Settings that carry values. It is an error for
	// an Application to set one if no step runs the engine.
	ValueSettings []Setting
}

// Templater is an engine that can template another step's input, such as a
// Helm value file.
type Templater interface {
	// Template returns the text that a file renders to. The step holds the
	// values and the engine's settings, but selects no files.
	Template(ctx context.Context, step *Step, file, text string) (string, error)
}

// Declarer is an engine whose templates declare the values they take.
type Declarer interface {
	// Declarations lists them for Argo CD's UI. The request may have no
	// namespace, project or revision. No default may be a secret.
	Declarations(ctx context.Context, step *Step) ([]Declaration, error)
}

// Declaration is a value that a template takes.
type Declaration struct {
	Name     string
	Title    string
	Doc      string
	Default  string
	Required bool
}

// Detector is an engine that a folder or an Application can show it is meant
// for. Any other engine runs only where it is named.
type Detector interface {
	// Signs is cheap and always the same.
	Signs() Signs
}
