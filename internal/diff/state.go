package diff

import (
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/preview"
)

// state is an Application's objects on one side. The zero value has none.
type state struct {
	result   *preview.Result
	manifest map[string]any
	objects  []map[string]any
	// ownsManifest says that the first of objects is manifest.
	ownsManifest bool
	warnings     []string
}

// loadState returns a state even after a failure.
func loadState(r *preview.Result, decoder *preview.ObjectDecoder) (s *state, failure *preview.Result) {
	if r == nil {
		return &state{}, nil
	}
	s = &state{result: r, manifest: r.Application.Object()}
	if r.Failure != "" {
		return s, r
	}
	var err error
	if s.objects, err = decoder.Decode(r); err != nil {
		return s, preview.Failed(nil, err)
	}
	return s, nil
}

// addManifest counts the Application among its objects, unless it manages itself.
func (s *state) addManifest() {
	if s.manifest == nil {
		return
	}
	app := s.result.Application
	if slices.ContainsFunc(s.result.Children, func(child *preview.Application) bool { return child.Kind == app.Kind && child.Name == app.Name }) {
		return
	}
	s.objects, s.ownsManifest = slices.Insert(s.objects, 0, s.manifest), true
}

func (s *state) onlyManifest() *state {
	if s.manifest == nil {
		return &state{}
	}
	return &state{result: s.result, objects: []map[string]any{s.manifest}, ownsManifest: true}
}
