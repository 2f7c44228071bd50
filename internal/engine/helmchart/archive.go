package helmchart

import (
	"bytes"
	"fmt"
	"maps"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/memo"
)

// fileOverheadBytes is charged to the input limit for each file, as a tar header would be.
const fileOverheadBytes = 512

// unpack returns the files of a packed chart, without its top directory.
func (l *loader) unpack(origin string, data []byte) (map[string][]byte, error) {
	files, err := memo.Parse("Helm archive", data, func() (map[string][]byte, int64, error) {
		entries, err := archive.LoadArchiveFilesWithBudget(bytes.NewReader(data), archive.NewBudgetedReader(l.budget, archive.MaxChartTarEntryCount))
		files := map[string][]byte{}
		for _, entry := range entries {
			files[entry.Name] = entry.Data
		}
		return files, sumFileBytes(files), err
	})
	// Helm's archive errors have no types.
	switch {
	case err == nil:
		return maps.Clone(files), l.spend(sumFileBytes(files), origin)
	case strings.Contains(err.Error(), "maximum decompressed size"):
		return nil, l.spend(l.budget+1, origin)
	case strings.HasPrefix(err.Error(), "chart "):
		return nil, &fault.Error{Fault: fmt.Sprintf("%s cannot be unpacked: %v", origin, err), Fix: "pack the chart with helm package", Kind: fault.ErrRefused}
	}
	return nil, &fault.Error{Fault: origin + " is not a complete gzipped tar archive", Fix: "pack the chart with helm package; Git LFS pointers are not followed"}
}

func sumFileBytes(files map[string][]byte) (total int64) {
	for name, data := range files {
		total += int64(max(fileOverheadBytes, len(name)) + len(data))
	}
	return total
}
