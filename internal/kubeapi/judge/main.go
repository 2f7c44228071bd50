// Judge lets the end-to-end tests ask package kubeapi, which their module does
// not import. It reads one request as JSON, and prints a verdict for each case.
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argocd-loom/argocd-loom/internal/kubeapi"
)

type request struct {
	Cluster kubeapi.Options
	// A case with Before is an update.
	Cases []struct{ Before, Object map[string]any }
}

type verdict struct {
	Problems            []problem
	Checked, Namespaced bool
	RatchetedPaths      []string
}

type problem struct{ Rule, Path, Message, Fix string }

func main() {
	var r request
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	// Unlike encoding/json, it keeps integers as int64.
	if err := kjson.Unmarshal(input, &r); err != nil {
		log.Fatal(err)
	}
	cluster, err := kubeapi.NewCluster(r.Cluster)
	if err != nil {
		log.Fatal(err)
	}
	verdicts := make([]verdict, len(r.Cases))
	for i, c := range r.Cases {
		verdicts[i] = judge(cluster, c.Before, c.Object)
	}
	if err := json.NewEncoder(os.Stdout).Encode(verdicts); err != nil {
		log.Fatal(err)
	}
}

func judge(cluster *kubeapi.Cluster, before, object map[string]any) (v verdict) {
	var problems, ratcheted []kubeapi.Problem
	if before != nil {
		problems, ratcheted = cluster.ValidateUpdate(before, object)
	} else {
		problems, v.Checked = cluster.Validate(object)
	}
	for _, p := range problems {
		v.Problems = append(v.Problems, problem{p.Rule, p.Path.String(), p.Message, p.Fix})
	}
	for _, p := range ratcheted {
		v.RatchetedPaths = append(v.RatchetedPaths, p.Path.String())
	}
	kind := (&unstructured.Unstructured{Object: object}).GroupVersionKind()
	v.Namespaced, _ = cluster.Namespaced(kind.Group, kind.Kind)
	return v
}
