package rules

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

const childRefusedID = "child-refused"

var childRefused = &validation.Rule{
	ID: childRefusedID, Severity: validation.Deny,
	Consequence: "Kubernetes would refuse the StatefulSet, a pod, a PVC, a Service, the ConfigMap, the ServiceAccount " +
		"or the PodDisruptionBudget. The error would show only in the operator's log or in an event.",
	Remedy:  "Fix the field as the message says. The verdict and its reason are Kubernetes' own.",
	Example: `spec: {containers: [{name: exporter, image: "exporter:1", livenessProbe: {grpc: {port: 70000}}}]}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		problems, knowsVolumes := c.Problems(), c.IsWhole(volumesField)
		for _, problem := range problems.Errors {
			if problem.Type == field.ErrorTypeNotFound && !knowsVolumes {
				continue
			}
			f := found.Add(problem.Field, "Kubernetes would refuse %s: %s", problem.Child, describeProblem(problem))
			f.Type, f.Remedy = problem.Type, remedyFor(problem)
			// Every release refuses the same names.
			if problem.Field.HasPrefix(specField) {
				f.Notes = noteOnOlderRelease(c)
			}
			setBasis(f, c, problem)
		}
		if problems.Untraced > 0 {
			found.Add(specField, "Kubernetes finds more errors than are listed here").
				Fix("fix these first").DependsOn(strconv.Itoa(problems.Untraced))
		}
	},
}

// noteOnOlderRelease returns the note for a Kubernetes release that is too old to be emulated, and may accept what we
// refuse.
func noteOnOlderRelease(c *cluster.Cluster) []phrase.Phrase {
	release := children.OlderRelease()
	if release == nil || slices.Contains(slices.Collect(api.AnnotationEntries(c.Metadata.Allow)), childRefusedID) {
		return nil
	}
	return []phrase.Phrase{phrase.Of("this was checked against Kubernetes %s: if %s accepts it, pass --rule %s=warn",
		children.OldestKubernetes, release, childRefusedID)}
}

// setBasis tells the ratchet which values Kubernetes objects to.
func setBasis(f *validation.Finding, c *cluster.Cluster, problem children.Problem) {
	value, _ := fieldpath.Reach(reflect.ValueOf(&c.ZookeeperCluster), problem.Field)
	_, isScalar := fieldpath.ScalarText(value)
	last := problem.Field.Last()
	isKey := last.Bracketed && last.Name == problem.Value
	if !isScalar || isKey {
		f.DependsOn(problem.Value)
	}
	// Only the detail says which limit a request is over.
	detail := problem.Detail.String()
	_, limit, isOverLimit := strings.Cut(detail, "equal to ")
	switch {
	case last.Name == "requests" && isOverLimit:
		f.DependsOn(problem.Value, limit)
	case problem.Type == field.ErrorTypeDuplicate, detail == "must be unique":
		f.BetweenItems()
	case problem.Type != field.ErrorTypeNotFound && !isKey:
		// Kubernetes often stops at the first fault of an object.
		f.HiddenBy(problem.Field.Parent())
	}
}

// isRefusedAt reports whether Kubernetes refuses something at or below a path, which then never took effect.
func isRefusedAt(c *cluster.Cluster, path fieldpath.Path) bool {
	return slices.ContainsFunc(c.Problems().Errors,
		func(problem children.Problem) bool { return problem.Field.HasPrefix(path) })
}

func describeProblem(problem children.Problem) phrase.Phrase {
	text := strings.ToLower(problem.Type.String())
	if problem.Value != "" && problem.Type != field.ErrorTypeTooLong {
		text += " " + quote(problem.Value)
	}
	if problem.Detail.IsZero() {
		return phrase.Of("%s", text)
	}
	return phrase.Of("%s: %s", text, problem.Detail)
}

func remedyFor(problem children.Problem) phrase.Phrase {
	switch {
	case problem.Detail.IsZero() && problem.Type == field.ErrorTypeRequired:
		return phrase.Of("set this field")
	case problem.Detail.IsZero() && problem.Type == field.ErrorTypeDuplicate:
		return phrase.Of("give each entry a different value")
	}
	return problem.Remedy
}

var childWarning = &validation.Rule{
	ID: "child-warning", Severity: validation.Warn, Fallback: true,
	Consequence: "Kubernetes accepts what the operator creates, but warns about it, and only the operator would see the warning.",
	Remedy:      "Do as the message says. It is Kubernetes' own.",
	Example:     `spec: {pod: {resources: {limits: {memory: 512m}}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for _, problem := range c.Problems().Warnings {
			f := found.Add(problem.Field, "Kubernetes warns about %s: %s", problem.Child, problem.Detail)
			f.Remedy = problem.Remedy
			// Kubernetes does not warn about a child that it refuses.
			f.HiddenBy(specField)
			if problem.Type == field.ErrorTypeDuplicate {
				f.BetweenItems()
			}
		}
	},
}
