package sidecar

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/policy"
)

func TestLivePolicy_OptionalFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.yaml")
	live := &livePolicy{file: PolicyFile{Path: path, Optional: true}, onChange: func(*policy.Policy, error) {}}
	if rules, err := live.get(); err != nil || !rules.IsMissing {
		t.Fatalf("before the file exists: got %+v, %v", rules, err)
	}
	if err := os.WriteFile(path, []byte(emptyPolicyText), 0o600); err != nil {
		t.Fatal(err)
	}
	if rules, err := live.get(); err != nil || rules.IsMissing {
		t.Fatalf("with the file: got %+v, %v", rules, err)
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if _, err := live.get(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after its deletion: got %v, expected fs.ErrNotExist", err)
	}
}
