package check

import (
	"context"

	"github.com/argocd-loom/argocd-loom/internal/check/wire"
)

// addLines has workers look for the findings' fields in their files.
func (f *fleet) addLines(ctx context.Context, findings []*Finding) {
	// Each field takes a pass over its object.
	const mostInObject = 200
	objects, byObject := map[string][]*wire.Object{}, map[*wire.Object][]*Finding{}
	for _, finding := range findings {
		object := finding.subject.Object
		if byObject[object] == nil && finding.File != "" {
			objects[finding.File] = append(objects[finding.File], object)
		}
		if len(byObject[object]) < mostInObject {
			byObject[object] = append(byObject[object], finding)
		}
	}
	var jobs []func()
	for file := range objects {
		job := &wire.Search{Dir: f.Dir(), File: file}
		var asked []*Finding
		for _, object := range objects[file] {
			sought := wire.Sought{JSON: object.JSON, Line: object.At.Line}
			for _, finding := range byObject[object] {
				sought.Paths, asked = append(sought.Paths, finding.path), append(asked, finding)
			}
			job.Objects = append(job.Objects, sought)
		}
		jobs = append(jobs, func() {
			reply, _ := f.Inspect(ctx, &wire.Job{Search: job}) // a finding holds without its line
			for i, line := range reply.Lines {
				asked[i].Line = line
			}
		})
	}
	f.inParallel(jobs)
}
