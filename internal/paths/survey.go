package paths

import (
	"context"

	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// Survey renders the Applications and those below them, and advises on each.
// Failures has a message for each that should have rendered and did not.
func Survey(ctx context.Context, side *preview.Side, roots []*preview.Application, warn func(string)) (report Report, failures []string, err error) {
	report = Report{Version: 1, Applications: []Advice{}}
	repos := map[string]*inventory{}
	withoutObjects := func(ctx context.Context, app *preview.Application) *preview.Result {
		result := side.RenderFully(ctx, app)
		result.YAML = nil
		return result
	}
	for _, result := range side.Walk(ctx, roots, preview.Walk{Recursive: true, Render: withoutObjects}) {
		switch app := result.Application; {
		case result.Failure != "":
			report.NotRendered = append(report.NotRendered, NotRendered{Kind: app.Kind, Name: app.Name, Reason: result.Failure, Unsupported: result.Unsupported()})
			if result.Unsupported() || app.IsGuess() {
				warn(result.Problem())
			} else {
				failures = append(failures, result.Problem())
			}
		case app.Kind == preview.KindApplication || app.Request != nil:
			advice, err := advise(ctx, result, repos)
			if err != nil {
				return report, nil, err
			}
			report.Applications = append(report.Applications, advice)
		}
	}
	if len(report.Applications) == 0 && len(failures) == 0 {
		failures = append(failures, "no Application could be rendered, so none was checked")
	}
	return report, failures, context.Cause(ctx)
}
