package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argocd-loom/argocd-loom/e2e/internal/stack"
)

// oracle is a real API server, and internal/kubeapi's idea of it.
type oracle struct {
	*stack.Cluster
	client *http.Client
	// resources has what the server serves, by API version and kind.
	resources map[string]map[string]metav1.APIResource
	version   string
	crds      []map[string]any
	judge     string
}

func kubeAPIFixture(t *testing.T, name string) string {
	return stack.Read(t, stack.Root(t, "internal", "kubeapi", "testdata", name))
}

func startOracle(t *testing.T) *oracle {
	o := &oracle{Cluster: stack.StartCluster(t), judge: buildJudge(t)}
	config, err := clientcmd.BuildConfigFromFlags("", o.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	if o.client, err = rest.HTTPClientFor(config); err != nil {
		t.Fatal(err)
	}
	var version struct{ GitVersion string }
	o.get(t, "/version", &version)
	o.version = version.GitVersion
	o.install(t, stack.Parse(t, kubeAPIFixture(t, "crds.yaml")))
	return o
}

func buildJudge(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "judge")
	if err := stack.BuildCommand("./internal/kubeapi/judge", program); err != nil {
		t.Fatal(err)
	}
	return program
}

// install gives CRDs to both the server and the judge.
func (o *oracle) install(t *testing.T, crds stack.Objects) {
	for _, crd := range crds {
		o.crds = append(o.crds, crd.Object)
		if status, body := o.send(t, "POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd.Object); status != http.StatusCreated {
			t.Logf("the server refuses the CRD %s: %.300s", crd.GetName(), body)
		}
	}
	o.AwaitCRDs(t)
	var groups metav1.APIGroupList
	o.get(t, "/apis", &groups)
	o.resources = map[string]map[string]metav1.APIResource{}
	o.discover(t, "v1")
	for _, group := range groups.Groups {
		for _, version := range group.Versions {
			o.discover(t, version.GroupVersion)
		}
	}
}

func apiPath(apiVersion string) string {
	if apiVersion == "v1" {
		return "/api/v1"
	}
	return "/apis/" + apiVersion
}

func (o *oracle) discover(t *testing.T, apiVersion string) {
	var list metav1.APIResourceList
	o.get(t, apiPath(apiVersion), &list)
	o.resources[apiVersion] = map[string]metav1.APIResource{}
	for _, resource := range list.APIResources {
		if !strings.Contains(resource.Name, "/") {
			o.resources[apiVersion][resource.Kind] = resource
		}
	}
}

func (o *oracle) send(t *testing.T, method, path string, body any) (status int, answer string) {
	request, err := http.NewRequest(method, o.URL+path, bytes.NewReader(jsonOf(t, body)))
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := o.client.Do(request)
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Error(err)
	}
	return response.StatusCode, string(text)
}

func jsonOf(t *testing.T, value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		t.Error(err)
	}
	return text
}

func (o *oracle) get(t *testing.T, path string, into any) {
	status, body := o.send(t, "GET", path, nil)
	if err := json.Unmarshal([]byte(body), into); status != http.StatusOK || err != nil {
		t.Fatalf("GET %s: %d %.300s (%v)", path, status, body, err)
	}
}

// serverVerdict is neither accepted nor refused if it depends on what else is in the cluster.
type serverVerdict struct {
	accepted, refused bool
	// body is the stored object, or the reason.
	body string
}

// dryRun creates an object in a strict dry run, in the namespace default if its
// own could exist. Like Argo CD, it finds the kind by discovery.
func (o *oracle) dryRun(t *testing.T, object map[string]any) serverVerdict {
	u := unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}
	resource, served := o.resources[u.GetAPIVersion()][u.GetKind()]
	if !served {
		return serverVerdict{refused: true, body: "not in discovery"}
	}
	collection := apiPath(u.GetAPIVersion())
	if resource.Namespaced {
		collection += "/namespaces/default"
		if name := u.GetNamespace(); name != "" {
			namespace := map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}
			if verdict := o.dryRun(t, namespace); !verdict.accepted {
				return verdict
			}
			u.SetNamespace("default")
		}
	}
	status, body := o.send(t, "POST", path.Join(collection, resource.Name)+"?dryRun=All&fieldValidation=Strict", u.Object)
	switch status {
	case http.StatusCreated, http.StatusConflict:
		return serverVerdict{accepted: true, body: body}
	case http.StatusForbidden:
		return serverVerdict{body: body}
	}
	var reason metav1.Status
	_ = json.Unmarshal([]byte(body), &reason) // the message is only for the reader
	return serverVerdict{refused: true, body: reason.Message}
}

func (o *oracle) dryRunAll(t *testing.T, cases []judgeCase) []serverVerdict {
	verdicts := make([]serverVerdict, len(cases))
	var group errgroup.Group
	group.SetLimit(4)
	for i, c := range cases {
		group.Go(func() error {
			verdicts[i] = o.dryRun(t, c.Object)
			// A client-side apply leaves nulls out, and a server-side one does not.
			if pruned := withoutNulls(c.Object).(map[string]any); verdicts[i].refused && !reflect.DeepEqual(pruned, c.Object) {
				verdicts[i] = o.dryRun(t, pruned)
			}
			return nil
		})
	}
	_ = group.Wait() // failures go to t
	return verdicts
}

func withoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, child := range value {
			if child != nil {
				fields[key] = withoutNulls(child)
			}
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withoutNulls(item)
		}
		return items
	}
	return value
}

// judgeCase is an update if it has Before.
type judgeCase struct{ Before, Object map[string]any }

func casesOf(objects stack.Objects) (cases []judgeCase) {
	for _, object := range objects {
		cases = append(cases, judgeCase{Object: object.Object})
	}
	return cases
}

type ourVerdict struct {
	Problems            []struct{ Rule, Path, Message, Fix string }
	Checked, Namespaced bool
	RatchetedPaths      []string
}

func (v ourVerdict) hasRule(rules ...string) bool {
	for _, problem := range v.Problems {
		if slices.Contains(rules, problem.Rule) {
			return true
		}
	}
	return false
}

// ask has internal/kubeapi judge cases, knowing the server's version and CRDs.
func (o *oracle) ask(t *testing.T, cases []judgeCase) []ourVerdict {
	return o.askKnowing(t, o.version, nil, cases)
}

func (o *oracle) askKnowing(t *testing.T, version string, apiVersions []string, cases []judgeCase) (verdicts []ourVerdict) {
	cluster := map[string]any{"KubeVersion": version, "APIVersions": apiVersions, "CRDs": o.crds}
	out := stack.Cmd{Stdin: string(jsonOf(t, map[string]any{"Cluster": cluster, "Cases": cases}))}.Output(t, o.judge)
	if err := json.Unmarshal([]byte(out), &verdicts); err != nil || len(verdicts) != len(cases) {
		t.Fatalf("the judge gave %d verdicts for %d cases: %v", len(verdicts), len(cases), err)
	}
	return verdicts
}
