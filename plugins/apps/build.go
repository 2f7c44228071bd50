package apps

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/vars"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

const (
	appVariable     = "APP"
	clusterVariable = "CLUSTER"
)

// builder makes Applications, one at a time.
type builder struct {
	step   *render.Step
	list   *list
	filler *vars.Filler
	// values are the current pair's, and used names those that it has asked for.
	values map[string]string
	used   map[string]bool
	// everUsed names those that any pair has asked for.
	everUsed map[string]bool
	// unset holds, by cluster, the names that fell back to a default.
	unset map[string]map[string]bool
}

func newBuilder(step *render.Step, list *list) *builder {
	b := &builder{step: step, list: list, everUsed: map[string]bool{}, unset: map[string]map[string]bool{}}
	b.filler = &vars.Filler{Owns: isOurs, Lookup: b.lookup, KnowsFields: true, Limits: step.Sources.Limits()}
	return b
}

func (b *builder) lookup(ref vars.Part) (vars.Value, bool, error) {
	if ref.Form == vars.Bare {
		return vars.Value{}, false, nil // such as Argo CD's $values/prod.yaml
	}
	b.used[ref.Name], b.everUsed[ref.Name] = true, true
	if own, ok := b.values[ref.Name]; ok {
		b.step.Claim(ref.Name) // a value of the parent that the list overrides is no mistake
		return vars.Value{Text: own}, true, nil
	}
	text, found, err := b.step.Getenv(ref.Name)
	if clusterName := b.values[clusterVariable]; !found {
		if b.unset[clusterName] == nil {
			b.unset[clusterName] = map[string]bool{}
		}
		b.unset[clusterName][ref.Name] = true
	}
	if err == nil && !found && ref.Form == vars.Braced {
		err = &fault.Error{Fault: ref.Name + " has no value",
			Fix: fmt.Sprintf("%s, write ${%[2]s:-default}, or write $${%[2]s} for the text itself", b.filler.Missing, ref.Name)}
	}
	return vars.Value{Text: text}, found, err
}

func (b *builder) build(c cluster, app entry, shared fragment) (render.Object, error) {
	b.values, b.used = map[string]string{clusterVariable: c.name, appVariable: app.name}, map[string]bool{}
	b.filler.Missing = fmt.Sprintf("add it to the values of the cluster %s at %s", c.name, c.at)
	for _, value := range slices.Concat(c.values, app.values) {
		text, err := b.filler.Text(b.list.template, value.text)
		if err != nil {
			return render.Object{}, err
		}
		b.values[value.name] = text
	}
	data, err := b.lay(nil, b.list.defaults, shared)
	if err != nil {
		return render.Object{}, err
	}
	place, err := b.placement(c)
	if err != nil {
		return render.Object{}, err
	}
	if data, err = b.lay(merge(data, place), c.override, app.override); err != nil {
		return render.Object{}, err
	}
	if data, err = b.addGeneratePaths(data); err != nil {
		return render.Object{}, fault.At(b.step.Where(generatePathsSetting), err)
	}
	object := render.Object{Data: yamlval.Get[map[string]any](data), At: app.at}
	return object, b.check(object, app)
}

// lay merges fragments into data. The later wins.
func (b *builder) lay(data any, fragments ...fragment) (any, error) {
	for _, f := range fragments {
		if f.value == nil {
			continue
		}
		filled, err := b.filler.Fill(f.template, f.value)
		if err != nil {
			return nil, fault.At(f.at, err)
		}
		data = merge(data, filled)
	}
	return data, nil
}

// placement returns the pair's name and destination. Argo CD takes a
// cluster's URL or its name, never both.
func (b *builder) placement(c cluster) (any, error) {
	name, err := b.filler.TextDecoded(b.step.Text(nameSetting))
	if err != nil {
		return nil, fault.At(b.step.Where(nameSetting), err)
	}
	destination := map[string]any{"name": c.name, "server": nil}
	if c.server != "" {
		destination["name"] = nil
		destination["server"], err = b.filler.Text(b.list.template, c.server)
	}
	return map[string]any{"metadata": map[string]any{"name": name}, "spec": map[string]any{"destination": destination}}, err
}

// addGeneratePaths only ever adds: Argo CD would miss changes to a path that was dropped.
func (b *builder) addGeneratePaths(data any) (any, error) {
	if len(b.step.List(generatePathsSetting)) == 0 {
		return data, nil
	}
	wanted, err := b.filler.TextDecoded(strings.Join(b.step.List(generatePathsSetting), ";"))
	if err != nil {
		return nil, err
	}
	var paths []string
	seen := map[string]bool{"": true}
	for path := range strings.SplitSeq(wanted+";"+yamlval.Get[string](data, "metadata", "annotations", argocd.GeneratePathsAnnotation), ";") {
		if path = strings.TrimSpace(path); !seen[path] {
			seen[path], paths = true, append(paths, path)
		}
	}
	annotations := map[string]any{argocd.GeneratePathsAnnotation: strings.Join(paths, ";")}
	return merge(data, map[string]any{"metadata": map[string]any{"annotations": annotations}}), nil
}

func (b *builder) check(object render.Object, app entry) error {
	if !isObjectName(object.Name()) {
		return &fault.Error{Fault: "the Application's name is not one that Kubernetes takes",
			Fix: "use up to 253 lower-case letters, digits, - and . in the names of the cluster and the application, or override metadata.name"}
	}
	for _, value := range app.values {
		if !b.used[value.name] && !b.step.IgnoresUnknownValues() {
			return &fault.Error{At: value.at, Fault: fmt.Sprintf("the manifest of %s does not use the value %s", app.name, value.name),
				Fix: fmt.Sprintf("write ${%s} where it belongs, or correct its name", value.name)}
		}
	}
	return nil
}

// checkUnusedValues refuses a cluster's unused value if it is a typo of a name
// that fell back to its default. Any other may be for an application that is added later.
func (b *builder) checkUnusedValues() error {
	for _, c := range b.list.clusters {
		for _, value := range c.values {
			if b.everUsed[value.name] {
				continue
			}
			for _, name := range slices.Sorted(maps.Keys(b.unset[c.name])) {
				if !b.step.IgnoresUnknownValues() && fault.ParseSpelling(value.name).IsTypoOf(fault.ParseSpelling(name)) {
					return &fault.Error{At: value.at, Fault: "no Application uses the value " + value.name,
						Fix: "did you mean " + name + "? If not, remove it, or set LOOM_IGNORE_UNKNOWN_VALUES=true"}
				}
			}
			b.step.Warn(value.at, "no Application uses the value "+value.name)
		}
	}
	return nil
}

func isObjectName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }
