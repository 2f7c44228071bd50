package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// A random fleet is some workloads from testdata/fleets, below random parents.
// A workload's archive starts with the spec of its Application or ApplicationSet.

const fleetRepo = "https://git.example.com/fleet"

type fleet struct {
	*rand.Rand
	files fleetFiles
	roots []fleetRoot
	// charts is the URL of the chart server. Without one, the fleet does not use Helm.
	charts string
}

// fleetRoot is what was applied by hand in one instance.
type fleetRoot struct {
	instance string
	// file holds its Application. A bare folder has none, and manifest stands in for one.
	file, manifest string
}

// member is an Application or an ApplicationSet, for a parent to make.
type member struct {
	name, kind, spec string
	isParent         bool
}

func indented(text, margin string) string {
	return margin + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+margin) + "\n"
}

func manifestOf(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: argoproj.io/v1alpha1\nkind: %s\nmetadata: {name: %s, namespace: argocd}\nspec:\n%s", kind, name, indented(spec, "  "))
}

func (m member) manifest() string { return manifestOf(m.kind, m.name, m.spec) }

// template keeps an ApplicationSet's own actions from a parent's templates.
func (m member) template() string { return strings.ReplaceAll(m.manifest(), "{{", `{{ "{{" }}`) }

// newFleet lets consecutive seeds take turns with the workloads, so that a few cover all.
func newFleet(t *testing.T, seed int, charts string) *fleet {
	f := &fleet{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), files: fleetFiles{}, charts: charts}
	archives, _ := filepath.Glob("testdata/fleets/plain/*.txtar")
	if charts != "" {
		archives, _ = filepath.Glob("testdata/fleets/*/*.txtar")
	}
	var workloads []member
	for _, at := range slices.Compact(slices.Sorted(slices.Values([]int{
		seed % len(archives), (seed + len(archives)/2) % len(archives), f.IntN(len(archives)),
	}))) {
		workloads = append(workloads, f.addWorkload(t, archives[at]))
	}
	f.addShared(t, workloads)
	f.add("README.md", "A «small|random» fleet.\n")

	instances := [][]string{{""}, {""}, {"prod"}, {"prod", "staging"}}[seed%4]
	config := "version: 1\ninstances:\n"
	for _, instance := range instances {
		root := f.addRoot(instance, workloads)
		if instance != "" {
			versions := "ci/" + instance + ".txt"
			f.add(versions, "v1\nexample.com/«v1|v2»\n")
			f.files.pin(versions)
			config += fmt.Sprintf("- name: %s\n  roots: [%s]\n  clusters: [{name: in-cluster, apiVersionsFile: %s}]\n", instance, root, versions)
		}
	}
	if instances[0] != "" {
		f.add(".argocd-loom.yaml", config)
		f.files.pin(".argocd-loom.yaml")
	}
	return f
}

func (f *fleet) add(name, pattern string) {
	f.files.add(f.Rand, name, strings.NewReplacer("$REPO", fleetRepo, "$CHARTS", f.charts).Replace(pattern))
}

func readArchive(t *testing.T, name string) *txtar.Archive {
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func (f *fleet) addWorkload(t *testing.T, name string) member {
	archive := readArchive(t, name)
	for _, file := range archive.Files {
		f.add(file.Name, string(file.Data))
	}
	m := member{name: strings.TrimSuffix(filepath.Base(name), ".txtar"), kind: "ApplicationSet", spec: string(archive.Comment)}
	if !strings.Contains(m.spec, "\ntemplate:") {
		m.kind, m.spec = "Application", m.spec+"destination: {name: in-cluster, namespace: "+m.name+"}\n"
	}
	return m
}

// addShared leaves out the folders that nothing names, where edits would be wasted.
func (f *fleet) addShared(t *testing.T, workloads []member) {
	texts := fmt.Sprint(workloads, f.files)
	for _, file := range readArchive(t, "testdata/fleets/shared.txtar").Files {
		if folder := strings.Split(file.Name, "/")[1]; strings.Contains(texts, "shared/"+folder) {
			f.add(file.Name, string(file.Data))
		}
	}
}

// addRoot returns the root's entry in the configuration.
func (f *fleet) addRoot(instance string, members []member) string {
	members = slices.Clone(members)
	f.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	if f.IntN(2) == 0 {
		members = []member{f.addTeam("team"+instance, members[1:]), members[0]}
	}
	root, kind := f.addParent("root"+instance, members)
	folder := "argo/" + root.name
	if f.IntN(2) == 0 && (instance != "" || kind.isFound) {
		f.files.pin(folder + "/" + kind.marker)
		f.roots = append(f.roots, fleetRoot{instance: instance, manifest: strings.ReplaceAll(root.manifest(), "$REPO", fleetRepo)})
		return "{source: {path: " + folder + kind.options + "}}"
	}
	file := folder + ".yaml"
	f.add(file, root.manifest()+"  revisionHistoryLimit: «1|2»\n")
	f.files.pin(file)
	f.roots = append(f.roots, fleetRoot{instance: instance, file: file})
	return "{file: " + file + "}"
}

// parentKind is a way to make Applications.
type parentKind struct {
	// marker is the file that makes a folder one of this kind, and options what its source needs.
	marker, options string
	// isFound says that diff finds such a folder with no Application and no configuration.
	isFound bool
	write   func(f *fleet, folder string, members []member)
}

var (
	plainParents = []parentKind{
		{marker: "namespace.yaml", write: (*fleet).addDirectoryOf},
		{marker: "kustomization.yaml", isFound: true, write: (*fleet).addKustomizationOf},
		{marker: "loom.yaml", options: ", plugin: {name: loom}", write: (*fleet).addTemplatesOf},
	}
	helmParents = []parentKind{
		{marker: "Chart.yaml", isFound: true, write: (*fleet).addChartOf},
		{marker: "Chart.yaml", write: (*fleet).addValuesOf},
	}
)

func (f *fleet) addParent(name string, members []member) (member, parentKind) {
	kinds := plainParents
	if f.charts != "" {
		kinds = slices.Concat(plainParents, helmParents)
	}
	kind := pickOne(f.Rand, kinds)
	kind.write(f, "argo/"+name+"/", members)
	return parentOf(name, "source: {repoURL: $REPO, path: argo/"+name+kind.options+"}"), kind
}

// addTeam makes a parent below the root, which may be a remote chart such as argocd-apps.
func (f *fleet) addTeam(name string, members []member) member {
	if f.charts == "" || f.IntN(4) > 0 {
		team, _ := f.addParent(name, members)
		return team
	}
	f.add("argo/"+name+"/values.yaml", valuesOf(members))
	return parentOf(name, "sources:\n- {repoURL: $REPO, ref: own}\n"+
		"- {repoURL: $CHARTS, chart: objects, targetRevision: 1.0.0, helm: {valueFiles: [$own/argo/"+name+"/values.yaml]}}")
}

func parentOf(name, source string) member {
	return member{name: name, kind: "Application", spec: source + "\ndestination: {name: in-cluster, namespace: argocd}\n", isParent: true}
}

// mayBeOff spares one member, so that a parent stays one. It also spares parents,
// whose folders would be found as roots of their own.
func mayBeOff(members []member, i int) bool { return i > 0 && !members[i].isParent }

func (f *fleet) addDirectoryOf(folder string, members []member) {
	f.add(folder+"namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: «one|two»}}\n")
	for i, m := range members {
		if name := folder + m.name + ".yaml"; mayBeOff(members, i) && f.IntN(3) == 0 {
			f.add(name+"?", m.manifest())
		} else {
			f.add(name, m.manifest())
		}
	}
}

// addKustomizationOf has one Application more, which gets its path only from a patch.
func (f *fleet) addKustomizationOf(folder string, members []member) {
	name := "patched-" + filepath.Base(folder)
	resources := name + ".yaml"
	f.add(folder+resources, manifestOf("Application", name, "source: {repoURL: $REPO, path: unset}\ndestination: {name: in-cluster, namespace: "+name+"}"))
	f.add(folder+"patch.yaml", "- {op: replace, path: /spec/source/path, value: apps/"+name+"/«a|b»}\n")
	for _, variant := range []string{"a", "b"} {
		f.add("apps/"+name+"/"+variant+"/main.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+variant+"}, data: {v: «one|two»}}\n")
	}
	for _, m := range members {
		f.add(folder+m.name+".yaml", m.manifest())
		resources += ", " + m.name + ".yaml"
	}
	f.add(folder+"kustomization.yaml", "resources: ["+resources+"]\npatches: [{path: patch.yaml, target: {name: "+name+"}}]\n«|commonAnnotations: {owner: ops}»\n")
}

func (f *fleet) addTemplatesOf(folder string, members []member) {
	f.add(folder+"loom.yaml", "{version: 1, engine: gomplate}\n")
	for _, m := range members {
		f.add(folder+m.name+".yaml.tmpl", m.template())
	}
}

func (f *fleet) addChartOf(folder string, members []member) {
	f.add(folder+"Chart.yaml", "{apiVersion: v2, name: parent, version: 1.0.0}\n")
	values := ""
	for i, m := range members {
		f.add(folder+"templates/"+m.name+".yaml", "{{ if .Values."+m.name+" }}\n"+m.template()+"{{ end }}\n")
		if mayBeOff(members, i) {
			values += m.name + ": «true|true|true|false»\n"
		} else {
			values += m.name + ": true\n"
		}
	}
	f.add(folder+"values.yaml", values)
}

// objectsTemplate makes what valuesOf gives it, and does not tell that it is a parent's.
const objectsTemplate = "{{ range .Values.objects }}\n---\n{{ toYaml . }}\n{{ end }}\n"

func valuesOf(members []member) string {
	values := "objects:\n"
	for _, m := range members {
		values += "-\n" + indented(m.manifest(), "  ")
	}
	return values
}

func (f *fleet) addValuesOf(folder string, members []member) {
	f.add(folder+"Chart.yaml", "{apiVersion: v2, name: parent, version: 1.0.0}\n")
	f.add(folder+"templates/all.yaml", objectsTemplate)
	f.add(folder+"values.yaml", valuesOf(members))
}
