package main

import (
	"strings"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
)

func TestADiffFetchesOnlyWhatIsAffectedAndSelected(t *testing.T) {
	requirePrograms(t, "git")
	u := newChartUsers(t, 3)
	commitAll(t, u.repo)
	rendertest.Write(t, u.repo, map[string]string{"README.md": "Hello"})
	for flags, requests := range map[string]int32{
		"":                              0,
		"--strict":                      3 * indexAndArchive,
		"--strict --app app-1":          indexAndArchive,
		"--strict --skip-app app-[01]":  indexAndArchive,
		"--strict --cluster in-cluster": 3 * indexAndArchive,
	} {
		if out, err := u.command(strings.Fields("diff --base HEAD --no-cache " + flags)...).CombinedOutput(); err != nil {
			t.Errorf("%q: %v\n%s", flags, err, out)
		}
		if got := u.requests.Swap(0); got != requests {
			t.Errorf("%q: the server got %d requests, want %d", flags, got, requests)
		}
	}
}
