package kubeapi

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
)

// The end-to-end tests say whether the rules are right. These cover the wording,
// other releases, and what a server cannot show.

func parse(t testing.TB, text string) (objects []map[string]any) {
	t.Helper()
	documents, err := yamlval.Decode(text, yamlval.DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	for _, document := range documents {
		objects = append(objects, document.Value.(map[string]any))
	}
	return objects
}

func fixture(t testing.TB, name string) []map[string]any {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return parse(t, string(text))
}

// newCluster has the fixtures' CRDs, unless the options name others.
func newCluster(t testing.TB, options Options) *Cluster {
	t.Helper()
	if options.CRDs == nil {
		options.CRDs = encodeAll(t, fixture(t, "crds.yaml")...)
	}
	c, err := NewCluster(options)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func encodeAll(t testing.TB, objects ...map[string]any) (encoded []json.RawMessage) {
	t.Helper()
	for _, object := range objects {
		data, err := json.Marshal(object)
		if err != nil {
			t.Fatal(err)
		}
		encoded = append(encoded, data)
	}
	return encoded
}

func findUpdateProblems(c *Cluster, before, after map[string]any) []Problem {
	problems, _ := c.ValidateUpdate(before, after)
	return problems
}

func describe(problems []Problem, checked bool) string {
	var lines []string
	for _, p := range problems {
		lines = append(lines, fmt.Sprintf("%s %s: %s; %s", p.Rule, p.Path, p.Message, p.Fix))
	}
	if !checked {
		lines = append(lines, "unchecked")
	}
	return strings.Join(lines, "\n")
}

func TestValidate(t *testing.T) {
	const (
		named    = "metadata: {name: a}, "
		pod      = "apiVersion: v1, kind: Pod, " + named
		template = "template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}"
		route    = "apiVersion: route.openshift.io/v1, kind: Route, " + named
	)
	for _, c := range []struct{ version, apiVersions, object, want string }{
		{"", "", "apiVersion: apps/v1, kind: Deployment, " + named + `spec: {replicas: "2", selecter: {}}`,
			"wrong-type spec.replicas: must be an integer, not a string; write it as an integer, without quotes\n" +
				"unknown-field spec.selecter: is not a known field; did you mean selector?"},
		{"", "", "apiVersion: apps/v1, kind: Deployment, " + named + "spec: {selector: {matchLabels: {app: b}}, " + template + "}",
			"selector-mismatch spec.selector.matchLabels.app: does not match the labels of the pod template; give spec.template.metadata.labels the same label"},
		{"", "", "apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {example.com/v: 1.2}}, id: 1, gone: null",
			"unknown-field id: is not a known field; remove it, or check its indentation\n" +
				`wrong-type metadata.labels["example.com/v"]: must be a string, not a number; put the value in quotes`},
		{"", "", "apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, " + named + "data: {a: b}}]",
			"invalid-base64 items[0].data.a: is not base64; encode it with base64, or move it to stringData"},
		{"", "", "apiVersion: v1, kind: Namespace, metadata: {name: a, namespace: Ignored_Here}", ""},
		{"", "", "apiVersion: v1, kind: Secret, metadata: {name: a, namespace: a.b}",
			"invalid-name metadata.namespace: is not a valid name; " + dnsLabel.fix},
		{"", "", pod + "spec: {containers: [{name: a, image: a, resources: {requests: {cpu: 1e-999999999}, limits: {cpu: '1e999999999'}}}]}", ""},
		{"", "", "kind: Pod", "missing-field apiVersion: is required; set apiVersion\nunchecked"},

		// Fields and rules of some releases only.
		{"v1.27.3-eks-1", "", pod + "spec: {containers: [{name: a, image: a, restartPolicy: Always}]}",
			"unknown-field spec.containers[0].restartPolicy: is new in Kubernetes 1.28, and the cluster has 1.27; remove it"},
		{"1.28", "", pod + "spec: {containers: [{name: a, image: a, restartPolicy: Always}]}", ""},
		{"1.31", "", pod + "spec: {containers: [{name: a, image: a}], resourceClaims: [{name: a, source: {}}]}",
			"unknown-field spec.resourceClaims[0].source: was removed in Kubernetes 1.31, and the cluster has 1.31; remove it"},
		{"1.99", "", pod + "spec: {containers: [{name: a, image: a}], teleport: true, hostNetwrk: true}",
			"unknown-field spec.hostNetwrk: is not a known field; did you mean hostNetwork?"},
		{"1.35", "", "apiVersion: v1, kind: Service, metadata: {name: 9a}, spec: {clusterIP: None}", "invalid-name metadata.name: is not a valid name; " + serviceName.fix},
		{"", "", "apiVersion: v1, kind: Service, metadata: {name: 9a}, spec: {clusterIP: None}", ""},

		// Kinds and versions.
		{"", "", "apiVersion: extensions/v1beta1, kind: Ingress", "unserved-api apiVersion: has had no Ingress since Kubernetes 1.22; use networking.k8s.io/v1"},
		{"1.21", "", "apiVersion: extensions/v1beta1, kind: Ingress", "unchecked"},
		{"1.29", "", "apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy",
			"unserved-api apiVersion: has ValidatingAdmissionPolicy from Kubernetes 1.30 on, and the cluster has 1.29; use admissionregistration.k8s.io/v1beta1"},
		{"", "", named + "apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, kind: FlowSchema", ""},
		{"1.32", "", "apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, kind: FlowSchema",
			"unserved-api apiVersion: has had no FlowSchema since Kubernetes 1.32; use flowcontrol.apiserver.k8s.io/v1"},
		{"", "", "apiVersion: v1, kind: Deployment", "unserved-api apiVersion: has no Deployment; use apps/v1"},
		{"", "", "apiVersion: v1, kind: Route", "unserved-api apiVersion: has no Route; use route.openshift.io/v1"},
		{"", "", "apiVersion: apps/v1, kind: Deploymnet", "unserved-api kind: is not a kind of this API group; did you mean Deployment?"},
		{"1.99", "", named + "apiVersion: apps/v1, kind: Teleporter", "unchecked"},
		{"", "", named + "apiVersion: gateway.networking.k8s.io/v1, kind: Gateway", "unchecked"},
		{"", "", named + "apiVersion: operator.openshift.io/v1alpha1, kind: CertManager", "unchecked"},
		{"", "", named + "apiVersion: serving.knative.dev/v1, kind: Service", "unchecked"},
		{"", "", named + "apiVersion: bakery.example.com/v1, kind: Ovens", "unchecked"},
		{"", "", "apiVersion: mill.example.org/v1alpha1, kind: Suplier", "unserved-api kind: is not a kind of this API group; did you mean Supplier?"},
		{"", "", "apiVersion: bakery.example.com/v1alpha1, kind: Oven",
			"unserved-api apiVersion: is not served by the CRD of Oven; use bakery.example.com/v1 or bakery.example.com/v1beta1"},
		{"", "", "apiVersion: example.com/v1, kind: Thing, metadata: {name: a, labels: {a: b c}}",
			"invalid-label metadata.labels.a: is not a valid value for a label; " + labelValue.fix + "\nunchecked"},
		{"", "v1 apps/v1/Deployment", route + "spec: {to: {name: a}}",
			"unserved-api apiVersion: is not among the cluster's API versions, and no Application has its CRD; correct apiVersion and kind, install what serves them, or remove the object"},
		{"", "v1/Pod example.com/v1/Other", named + "apiVersion: example.com/v1, kind: Thing", "unchecked"},
		{"", "networking.k8s.io/v1/Cable", named + "apiVersion: networking.k8s.io/v1, kind: Cable", "unchecked"},
		{"", "", "apiVersion: v1, kind: List, items: null", ""},
		{"", "v1", named + "apiVersion: bakery.example.com/v1beta1, kind: Oven", ""},

		// OpenShift.
		{"", "", route + "spec: {to: {name: a}, tls: {termination: Edge}}, status: {ingress: null}", ""},
		{"", "", route + "spec: {to: {kind: Service}, tls: {termination: egde}}",
			"invalid-value spec.tls.termination: is not one of the allowed values; did you mean edge?\nmissing-field spec.to.name: is required; set name"},
		{"", "", "apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, " + named + "spec: {selector: {app: b}, " + strings.Replace(template, ", image: a", "", 1) + "}",
			"selector-mismatch spec.selector.app: does not match the labels of the pod template; give spec.template.metadata.labels the same label"},
		{"", "", "apiVersion: console.openshift.io/v1, kind: ConsolePlugin, " + named + "spec: {displayName: a}",
			"missing-field spec.backend: is required; set backend"},
		{"", "", "apiVersion: config.openshift.io/v1, kind: APIServer, " + named + "spec: {audit: {profile: default}}",
			"invalid-value spec.audit.profile: is not one of the allowed values; did you mean Default?"},

		// Custom resources.
		{"", "", "apiVersion: bakery.example.com/v1, kind: Oven, " + named + "spec: {fuel: coal, serial: x, power: 0}",
			"invalid-value spec.fuel: is not one of the allowed values; use one of electric, gas, wood\n" +
				"invalid-value spec.power: is too small; use 1 or more\n" +
				"invalid-value spec.serial: does not match the CRD's pattern; make it match ^OV-[0-9]{4}$"},
		{"", "", "apiVersion: bakery.example.com/v1, kind: Recipe, metadata: {generateName: b-}, spec: {minutes: {least: 50}}",
			"invalid-value spec.minutes: breaks the CRD's rule: least is above most; change it so that the rule holds"},
	} {
		cluster := newCluster(t, Options{KubeVersion: c.version, APIVersions: strings.Fields(c.apiVersions)})
		if got := describe(cluster.Validate(parse(t, "{"+c.object+"}")[0])); got != c.want {
			t.Errorf("%s on %q:\n got %s\nwant %s", c.object, c.version, got, c.want)
		}
	}
}

func TestBadKubeVersion(t *testing.T) {
	for _, version := range []string{"latest", "34", "4.18"} {
		if _, err := NewCluster(Options{KubeVersion: version}); err == nil {
			t.Errorf("%q passed", version)
		}
	}
}

func TestNamespaced(t *testing.T) {
	c := newCluster(t, Options{})
	for key, want := range map[groupKind][2]bool{
		{"", "Pod"}: {true, true}, {"", "Node"}: {false, true}, {"route.openshift.io", "Route"}: {true, true},
		{"security.openshift.io", "SecurityContextConstraints"}: {false, true}, {"mill.example.org", "Supplier"}: {false, true},
		{"bakery.example.com", "Oven"}: {true, true}, {"example.com", "Pod"}: {false, false},
	} {
		if namespaced, known := c.Namespaced(key.group, key.kind); [2]bool{namespaced, known} != want {
			t.Errorf("%s: got %v, %v", key, namespaced, known)
		}
	}
}

func TestValidObjectsPassUnchanged(t *testing.T) {
	c, objects := newCluster(t, Options{}), append(fixture(t, "objects.yaml"), fixture(t, "crds.yaml")...)
	var group sync.WaitGroup
	for _, object := range slices.Concat(objects, objects) {
		group.Go(func() {
			original := yamlval.Clone(object)
			problems, checked := c.Validate(object)
			if got := describe(append(problems, findUpdateProblems(c, object, object)...), checked); got != "" || !reflect.DeepEqual(original, object) {
				t.Errorf("%s is refused or changed: %s", object["kind"], got)
			}
		})
	}
	group.Wait()
}

// replacing calls try with each value of an object replaced in turn.
func replacing(value any, replacement func(old any) any, try func()) {
	visit := func(old any, set func(any)) {
		if other := replacement(old); other != nil {
			set(other)
			try()
			set(old)
		}
		replacing(old, replacement, try)
	}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			visit(child, func(other any) { value[key] = other })
		}
	case []any:
		for i, child := range value {
			visit(child, func(other any) { value[i] = other })
		}
	}
}

func TestPlaceholdersRaiseNothing(t *testing.T) {
	c := newCluster(t, Options{})
	placeholder := func(old any) any {
		other := map[string]any{"string": "sopsencrypted0123456789a", "int64": int64(7677), "float64": 7677.7677}[fmt.Sprintf("%T", old)]
		if other != nil && !sops.IsPlaceholder(other) {
			t.Fatalf("%v is no placeholder", other)
		}
		return other
	}
	for _, object := range fixture(t, "objects.yaml") {
		original := yamlval.Clone(object).(map[string]any)
		replacing(object, placeholder, func() {
			problems, _ := c.Validate(object)
			for _, p := range slices.Concat(problems, findUpdateProblems(c, original, object), findUpdateProblems(c, object, original)) {
				t.Errorf("%s: %v", original["kind"], p)
			}
		})
	}
}

// It also gives each rule values of the wrong type, which must not make it panic.
func TestProblemsQuoteNoValue(t *testing.T) {
	const secret = "Hunter_2!"
	c, found := newCluster(t, Options{}), 0
	for _, object := range append(fixture(t, "objects.yaml"), fixture(t, "crds.yaml")...) {
		original := yamlval.Clone(object).(map[string]any)
		for _, value := range []any{secret, []any{secret, nil}, map[string]any{"name": secret}} {
			replacing(object, func(any) any { return value }, func() {
				problems, _ := c.Validate(object)
				for _, p := range slices.Concat(problems, findUpdateProblems(c, original, object), findUpdateProblems(c, object, original)) {
					found++
					known := slices.ContainsFunc(Rules(), func(rule Rule) bool { return rule.ID == p.Rule })
					if !known || p.Fix == "" || object["kind"] != secret && strings.Contains(fmt.Sprint(p), secret) {
						t.Errorf("%s: %v", original["kind"], p)
					}
				}
			})
		}
	}
	if found == 0 {
		t.Error("there was no problem to look at")
	}
}

func TestValidateUpdate(t *testing.T) {
	const job = "{apiVersion: batch/v1, kind: Job, spec: {%s template: {spec: {containers: [{image: %s}]}}}}"
	for extra, want := range map[string]string{
		"":                             "immutable-field spec.template.spec.containers[0].image: is part of spec.template, which cannot change once the object exists; " + recreateFix,
		"ttlSecondsAfterFinished: 60,": "",
	} {
		before, after := parse(t, fmt.Sprintf(job, extra, "a"))[0], parse(t, fmt.Sprintf(job, extra, "b"))[0]
		if got := describe(findUpdateProblems(newCluster(t, Options{}), before, after), true); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestProblemSurvivesJSON(t *testing.T) {
	want := Problem{WrongType, Path{"a", 1, "b.c"}, "message", "fix", true}
	text, _ := json.Marshal(want)
	var got Problem
	if err := json.Unmarshal(text, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestTableNamesOnlyItsOwnTypes(t *testing.T) {
	for name, declared := range builtins().types {
		if declared.form != structForm {
			continue
		}
		for key, m := range declared.members() {
			for m.goType != nil && (m.goType.form == listForm || m.goType.form == mapForm) {
				m.goType = m.goType.element
			}
			if m.goType == nil {
				t.Errorf("%s.%s has no type", name, key)
			}
		}
	}
}

func BenchmarkValidate(b *testing.B) {
	c, objects := newCluster(b, Options{}), fixture(b, "objects.yaml")
	for i := 0; b.Loop(); i++ {
		c.Validate(objects[i%len(objects)])
	}
}
