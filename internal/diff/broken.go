package diff

import (
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// isMendable reports whether Argo CD fails too, so that a change which renders
// has mended the fault. After any other failure Argo CD may well have deployed
// objects, and we do not know them.
func isMendable(failure *preview.Result) bool {
	return failure.Kind == fault.BadInput && failure.MissingGrant == ""
}

// inBase says in a failure's text that the working tree is not its cause.
func inBase(failure *preview.Result) *preview.Result {
	worded := *failure
	worded.Failure = "in the base: " + failure.Failure
	return &worded
}

func (a *Application) fail(failure *preview.Result) {
	a.Status, a.Error, a.MissingGrant = Failed, failure.Failure, failure.MissingGrant
	if failure.Unsupported() || failure.MissingGrant != "" {
		a.Status = Unsupported
	}
}

// instanceID tells an Application from its namesakes in other instances.
type instanceID struct{ instance, id string }

func unknownIn(base Side) map[instanceID]*preview.Result {
	unknown := map[instanceID]*preview.Result{}
	for _, r := range base.Results {
		if r.Failure != "" && !isMendable(r) {
			unknown[idOf(r.Application)] = r
		}
	}
	return unknown
}

// unknownParent returns the failure, if there is one, that may be the only
// reason why the base lacks an Application of the head.
func (c *comparison) unknownParent(app *preview.Application) *preview.Result {
	for above := app.Parent; above != nil; above = above.Parent {
		if failure := c.unknown[idOf(above)]; failure != nil {
			return inBase(failure)
		}
	}
	return nil
}
