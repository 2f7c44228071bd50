package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTableIsCurrent(t *testing.T) {
	root, want, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(filepath.Join(root, tableFile))
	if err != nil {
		t.Fatal(err)
	}
	if string(got) != want {
		t.Errorf("%s is stale; run: go run -C e2e ./cmd/kubetable", tableFile)
	}
}
