package workdir

import (
	"io/fs"
	"slices"
	"testing"
)

func TestCopy_RestoreExecutableBits(t *testing.T) {
	files := []entry{
		{name: "bin", mode: fs.ModeDir | 0o755},
		{name: "script", mode: 0o644, data: []byte("#!/bin/sh\n")},
		{name: "program", mode: 0o644, data: []byte("\x7fELF\x02")},
		{name: "values.yaml", mode: 0o644, data: []byte("# a comment\n")},
	}
	for name, testCase := range map[string]struct {
		extraFiles []entry
		expected   []string
	}{
		"modes were dropped": {nil, []string{"script", "program"}},
		"modes were kept":    {[]entry{{name: "hook", mode: 0o755}}, []string{"hook"}},
	} {
		t.Run(name, func(t *testing.T) {
			copied := &Copy{entries: slices.Concat(files, testCase.extraFiles)}
			copied.restoreExecutableBits()
			var executables []string
			for _, file := range copied.entries {
				if file.mode.IsRegular() && file.mode&0o100 != 0 {
					executables = append(executables, file.name)
				}
			}
			if !slices.Equal(executables, testCase.expected) {
				t.Errorf("got %q, expected %q", executables, testCase.expected)
			}
		})
	}
}
