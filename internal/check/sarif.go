package check

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// The types here are the part of SARIF 2.1.0 that code scanning needs.

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
	Properties  Summary           `json:"properties"`
}

type sarifRule struct {
	ID               string       `json:"id"`
	ShortDescription sarifMessage `json:"shortDescription"`
}

type sarifMessage struct {
	Text string `json:"text"`
}

type sarifInvocation struct {
	ExecutionSuccessful bool          `json:"executionSuccessful"`
	Notifications       []sarifResult `json:"toolExecutionNotifications,omitempty"`
}

type sarifResult struct {
	RuleID       string            `json:"ruleId,omitempty"`
	Level        string            `json:"level"`
	Message      sarifMessage      `json:"message"`
	Locations    []sarifLocation   `json:"locations,omitempty"`
	Fingerprints map[string]string `json:"partialFingerprints,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region,omitzero"`
	} `json:"physicalLocation"`
}

// sarifText keeps a text from being read as a link or a placeholder.
func sarifText(text string) sarifMessage {
	return sarifMessage{strings.NewReplacer("](", "] (", "{", "{{", "}", "}}").Replace(fault.Printable(text))}
}

func sarifLocations(file string, line int) []sarifLocation {
	var at sarifLocation
	at.Physical.Artifact.URI, at.Physical.Region.StartLine = (&url.URL{Path: file}).String(), line
	return []sarifLocation{at}
}

// WriteSARIF writes the findings. One with no file of its own is placed at its Application's.
// IsComplete is false if the caller knows of failures that the report leaves to it.
func (r *Report) WriteSARIF(w io.Writer, isComplete bool) error {
	run := sarifRun{Results: []sarifResult{}, Properties: r.Summary}
	run.Tool.Driver.Name = "argocd-loom"
	for _, rule := range Rules() {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{rule.ID, sarifText(rule.Description)})
	}
	for _, f := range r.Findings {
		app := f.Application.phrase(fault.PrintableLine)
		run.Results = append(run.Results, sarifResult{RuleID: f.Rule, Level: "error", Locations: sarifLocations(cmp.Or(f.File, f.Application.File), f.Line),
			Message:      sarifText(fmt.Sprintf("%s (%s): %s\nfix: %s", f.Object, app, f.fault(), f.Fix)),
			Fingerprints: map[string]string{"finding/v1": fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", f.Rule, app, f.Object, f.Field)))}})
	}
	invocation := sarifInvocation{ExecutionSuccessful: isComplete && len(r.Failures) == 0}
	for _, f := range r.Failures {
		invocation.Notifications = append(invocation.Notifications, sarifResult{Level: "error", Locations: sarifLocations(f.Application.File, 0),
			Message: sarifText(f.Application.phrase(fault.PrintableLine) + " is not checked: " + f.Error)})
	}
	run.Invocations = []sarifInvocation{invocation}
	return writeJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}
