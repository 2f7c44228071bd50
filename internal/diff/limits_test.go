package diff

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/preview"
)

func fileOf(lines int, line func(i int) any) string {
	var file strings.Builder
	for i := range lines {
		fmt.Fprintln(&file, line(i))
	}
	return formatConfigMap(file.String())
}

func TestHalfOfManyLinesChange(t *testing.T) {
	for name, c := range map[string]struct {
		before, after func(i int) any
		want          string
	}{
		"distinct lines": {func(i int) any { return i }, func(i int) any { return i + i%2*100_000 }, "+15000 -15000 lines"},
		"equal lines":    {func(i int) any { return i % 2 }, func(i int) any { return i % 2 * 2 }, "+15000 -15000 lines"},
	} {
		report := mustCompare(t, sideOf(fixture{yaml: fileOf(30_000, c.before)}), sideOf(fixture{yaml: fileOf(30_000, c.after)}), Options{})
		if object := report.Applications[0].Objects[0]; lineCounts(object) != c.want || object.Inexact {
			t.Errorf("%s: %s, inexact: %t", name, lineCounts(object), object.Inexact)
		}
	}
}

func TestADiffThatIsNotExactSaysSo(t *testing.T) {
	all := formats(t, mustCompare(t, sideOf(fixture{yaml: fileOf(30_000, func(i int) any { return i })}),
		sideOf(fixture{yaml: fileOf(30_000, func(i int) any { return 30_000 - i })}), Options{}))
	for format, want := range map[string]string{"text": "too many lines moved", "markdown": "too many lines moved", "json": `"inexact": true`} {
		if !strings.Contains(all[format], want) {
			t.Errorf("%s has no %q", format, want)
		}
	}
}

func TestMatchFindsTheMostThatIsShared(t *testing.T) {
	source := rand.New(rand.NewPCG(3, 4))
	drawLetters := func(alphabet string) (letters []string) {
		for range source.IntN(12) {
			letters = append(letters, string(alphabet[source.IntN(len(alphabet))]))
		}
		return letters
	}
	for range 2000 {
		a, b := drawLetters("abcd"), drawLetters("bcde")
		var most [13][13]int
		for i := range a {
			for j := range b {
				if most[i+1][j+1] = max(most[i][j+1], most[i+1][j]); a[i] == b[j] {
					most[i+1][j+1] = most[i][j] + 1
				}
			}
		}
		places, exact := match(a, b)
		shared, last := 0, noMatch
		for i, place := range places {
			if place > last && a[i] == b[place] {
				shared, last = shared+1, place
			}
		}
		if !exact || shared != most[len(a)][len(b)] {
			t.Fatalf("%v and %v: got %v", a, b, places)
		}
	}
}

func TestWhatIsTooLargeToCompareFails(t *testing.T) {
	list := func(items int) string {
		return "---\napiVersion: v1\nkind: List\nitems:\n" + strings.Repeat("- 1\n", items)
	}
	for want, yaml := range map[string]string{
		"an object is too large":    list(mostLinesInObject),
		"the objects are too large": strings.Repeat(list(1000), mostLines/1000),
		"over 20000 objects":        strings.Repeat(list(0), mostObjects+1),
	} {
		large, small := sideOf(fixture{yaml: yaml}), sideOf(fixture{yaml: config("")})
		large.Results[0].Count = strings.Count(yaml, "---")
		for _, report := range []*Report{mustCompare(t, small, large, Options{}), mustCompare(t, large, small, Options{})} {
			if report.Broken() != 1 || !strings.Contains(report.Applications[0].Error, want) {
				t.Errorf("%s: got %+v", want, report.Applications[0])
			}
		}
	}
}

func TestASurveyIsMeasuredOnceItIsRendered(t *testing.T) {
	head := sideOf(fixture{yaml: config("a: [" + strings.Repeat("\n", mostLinesInObject) + "]")})
	head.Results[0] = &preview.Result{Application: head.Results[0].Application, Partial: true}
	if report := mustCompare(t, Side{}, head, Options{}); report.Broken() != 1 || !strings.Contains(report.Applications[0].Error, "too large") {
		t.Errorf("got %+v", report.Summary)
	}
}

func fleetOf(count int, yaml string) Side {
	fixtures := make([]fixture, count)
	for i := range fixtures {
		fixtures[i] = fixture{name: fmt.Sprint("app-", i), yaml: yaml}
	}
	return sideOf(fixtures...)
}

func TestHeavyApplicationsAreComparedOneAtATime(t *testing.T) {
	head := fleetOf(3, strings.Repeat("#\n", 200_000)+"#"+strings.Repeat("x", 2<<20)+"\n"+config(""))
	render := head.Render
	var started, ended atomic.Int64
	head.Render = func(ctx context.Context, app *preview.Application) *preview.Result {
		if started.Add(1) > ended.Load()+1 {
			t.Error("two are compared at once")
		}
		defer ended.Add(1)
		result := render(ctx, app)
		_, _ = result.Objects() // takes long enough for another to start
		return result
	}
	if report := mustCompare(t, Side{}, head, Options{}); report.Summary.Objects.Added != 3 {
		t.Errorf("got %+v", report.Summary)
	}
}

func TestAReportHasALimit(t *testing.T) {
	const size = 4 << 20
	yaml := fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": %q}}`, strings.Repeat("x", size))
	if _, err := Compare(t.Context(), Side{}, fleetOf(reportRoom/size+1, yaml), Options{}); !errors.Is(err, errReportTooLarge) {
		t.Errorf("got %v", err)
	}
}
