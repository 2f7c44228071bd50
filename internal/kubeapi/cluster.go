// Package kubeapi tells, offline, what a Kubernetes API server would refuse.
//
// Like the server, it first decodes an object: by the generated table of Go
// types (decode.go). It then applies the rules of the object's kind (kinds.go).
// CRDs and custom resources are validated by k8s.io/apiextensions-apiserver
// (definition_check.go, custom.go). The end-to-end tests compare all of it with
// the real kube-apiserver.
//
// Objects are values of package yamlval, and are never changed. No message
// quotes a field's value. When in doubt, the package reports nothing.
package kubeapi

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
)

// Options describe a cluster.
type Options struct {
	// KubeVersion is as "1.34" or "v1.34.3-eks-1", or empty if it is unknown.
	KubeVersion string
	// APIVersions, if not empty, is all that the cluster serves before CRDs are
	// applied, as "apps/v1" or "apps/v1/Deployment".
	APIVersions []string
	// CRDs are the cluster's CustomResourceDefinitions. Other objects are ignored.
	CRDs []json.RawMessage
}

// Cluster is one API server's rules. It is safe for concurrent use. Its zero
// value has an unknown version and no CRDs.
type Cluster struct {
	// minor is the Kubernetes release, or 0 if it is unknown.
	minor int
	// apiVersions has those of the options, with and without their kinds.
	apiVersions map[string]bool
	// definitions has several for a kind if Applications disagree.
	definitions map[groupKind][]*definition
}

// NewCluster fails only for a KubeVersion that it cannot read.
func NewCluster(options Options) (*Cluster, error) {
	c := &Cluster{apiVersions: map[string]bool{}, definitions: map[groupKind][]*definition{}}
	if options.KubeVersion != "" {
		parsed, err := version.ParseGeneric(options.KubeVersion)
		if err != nil || parsed.Major() != 1 {
			return nil, &fault.Error{Fault: "the Kubernetes version is not one of Kubernetes", Fix: `write it as "1.34"`}
		}
		c.minor = int(parsed.Minor())
	}
	for _, line := range options.APIVersions {
		line = strings.TrimSpace(line)
		// A kind starts with a capital, and a version does not.
		if i := strings.LastIndex(line, "/"); i >= 0 && line[i:] != strings.ToLower(line[i:]) {
			c.apiVersions[line[:i]] = true
		}
		if line != "" {
			c.apiVersions[line] = true
		}
	}
	for _, crd := range options.CRDs {
		if d := loadDefinition(crd, c.minor); d != nil {
			c.definitions[d.key] = append(c.definitions[d.key], d)
		}
	}
	return c, nil
}

// Validate returns what the server would refuse in a new object, in the order
// of the paths. checked is false if there is no usable schema for its kind; its
// metadata may still have problems.
func (c *Cluster) Validate(object map[string]any) (problems []Problem, checked bool) {
	f := inspect(object, c.minor)
	if items, has := object["items"]; has && (items == nil || f.get("items").list() != nil) && strings.HasSuffix(f.get("kind").text(), "List") {
		return c.validateList(f.get("items"))
	}
	key, apiVersion := typeOf(f)
	if key.kind == "" || apiVersion == "" {
		f.require("apiVersion", "kind")
		return f.result(), false
	}
	if sops.IsPlaceholder(object["apiVersion"]) || sops.IsPlaceholder(key.kind) {
		return nil, false
	}
	builtin := builtins().kinds[key][apiVersion]
	switch definitions := c.definitions[key]; {
	case len(definitions) > 0 && (builtin == nil || builtin.isCRD):
		return c.validateCustom(object, definitions)
	case builtin != nil && c.serves(key.group, apiVersion, builtin):
		// Of an API that was removed long ago, only the name is known.
		if checked = builtin.goType.form == structForm; checked {
			checkBuiltin(f, key, builtin)
		}
	default:
		c.explainUnserved(f, key, apiVersion)
		if checked = len(f.problems) > 0; !checked {
			checkAnyMetadata(f, pathSegment, false)
		}
	}
	return f.result(), checked
}

func typeOf(object *field) (key groupKind, version string) {
	key.kind = object.get("kind").text()
	key.group, version = splitAPIVersion(object.get("apiVersion").text())
	return key, version
}

func (c *Cluster) validateList(items *field) (problems []Problem, checked bool) {
	checked = true
	for item := range items.items() {
		found, itemChecked := c.Validate(item.fields())
		for _, problem := range found {
			problem.Path = append(item.path(), problem.Path...)
			problems = append(problems, problem)
		}
		checked = checked && itemChecked
	}
	return problems, checked
}

// Namespaced reports whether objects of a kind live in a namespace, if the kind is known.
func (c *Cluster) Namespaced(group, kind string) (namespaced, known bool) {
	key := groupKind{group, kind}
	// All versions of a kind have one scope.
	for _, builtin := range builtins().kinds[key] {
		if !builtin.isCRD || len(c.definitions[key]) == 0 {
			return builtin.namespaced, true
		}
	}
	if definitions := c.definitions[key]; len(definitions) > 0 {
		return definitions[0].namespaced, true
	}
	return false, false
}
