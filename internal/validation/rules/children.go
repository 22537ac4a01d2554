package rules

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

const childRefusedID = "child-refused"

var childRefused = &validation.Rule{
	ID: childRefusedID, Severity: validation.Deny,
	Consequence: "Kubernetes would refuse the StatefulSet, a pod, a claim, a Service, the ConfigMap, the ServiceAccount or the " +
		"disruption budget. The error would show only in the operator's log or in an event.",
	Remedy:  "Mend the field as the message says. The verdict and its reason are Kubernetes' own.",
	Example: `spec: {containers: [{name: exporter, image: "exporter:1", livenessProbe: {grpc: {port: 70000}}}]}`,
	State: func(c *validation.Cluster, found *validation.Collector) {
		problems, knowsVolumes := c.Problems(), c.IsWhole(volumesField)
		doubt := doubtOnOlderRelease(c)
		for _, problem := range problems.Errors {
			if problem.Type == field.ErrorTypeNotFound && !knowsVolumes {
				continue
			}
			f := found.Add(problem.Field, "Kubernetes would refuse %s: %s", problem.Child, describeProblem(problem))
			// Every release refuses the same names.
			if problem.Field.HasPrefix(specField) {
				f.Message += doubt
			}
			f.Type = problem.Type
			setBasis(f, c, problem)
		}
		if problems.Untraced > 0 {
			found.Add(specField, "Kubernetes finds still more faults, which were not traced: mend these first").
				RestsOn(strconv.Itoa(problems.Untraced))
		}
	},
}

// doubtOnOlderRelease ends a denial that the rules of a release which cannot be emulated might not give.
func doubtOnOlderRelease(c *validation.Cluster) string {
	release := children.OlderRelease()
	if release == nil || slices.Contains(slices.Collect(c.AllowedIDs()), childRefusedID) {
		return ""
	}
	return fmt.Sprintf(" (this is the rule of Kubernetes %s, and may be one in which %s differs: if %[2]s accepts this, "+
		"lift the denial with the annotation %s: %s, or with --rule %[4]s=warn)",
		children.OldestKubernetes, release, api.AllowAnnotation, childRefusedID)
}

// setBasis tells the ratchet which values Kubernetes objects to.
func setBasis(f *validation.Finding, c *validation.Cluster, problem children.Problem) {
	value, _ := fieldpath.Reach(reflect.ValueOf(&c.ZookeeperCluster), problem.Field)
	_, isScalar := fieldpath.ScalarText(value)
	last := problem.Field.Last()
	isKey := last.Bracketed && last.Name == problem.Value
	if !isScalar || isKey {
		f.RestsOn(problem.Value)
	}
	// Only the detail says which limit a request is over.
	_, limit, isOverLimit := strings.Cut(problem.Detail, "equal to ")
	switch {
	case last.Name == "requests" && isOverLimit:
		f.RestsOn(problem.Value, limit)
	case problem.Type == field.ErrorTypeDuplicate, problem.Detail == "must be unique":
		f.BetweenItems()
	case problem.Type != field.ErrorTypeNotFound && !isKey:
		// Kubernetes often stops at the first fault of an object.
		f.HiddenBy(problem.Field.Parent())
	}
}

// isRefusedAt reports whether Kubernetes refuses something at or below a path, which then never took effect.
func isRefusedAt(c *validation.Cluster, path fieldpath.Path) bool {
	return slices.ContainsFunc(c.Problems().Errors, func(problem children.Problem) bool { return problem.Field.HasPrefix(path) })
}

func describeProblem(problem children.Problem) string {
	text := strings.ToLower(problem.Type.String())
	if problem.Value != "" && problem.Type != field.ErrorTypeTooLong {
		text += " " + quote(problem.Value)
	}
	if problem.Detail != "" {
		return text + ": " + problem.Detail
	}
	switch problem.Type {
	case field.ErrorTypeRequired:
		return text + ": set this field"
	case field.ErrorTypeDuplicate:
		return text + ": give each entry its own"
	default:
		return text
	}
}

var childWarning = &validation.Rule{
	ID: "child-warning", Severity: validation.Warn, Fallback: true,
	Consequence: "Kubernetes accepts what the operator creates, but warns about it, and only the operator would hear.",
	Remedy:      "Do as the message says. It is Kubernetes' own.",
	Example:     `spec: {pod: {resources: {limits: {memory: 512m}}}}`,
	State: func(c *validation.Cluster, found *validation.Collector) {
		for _, problem := range c.Problems().Warnings {
			detail := problem.Detail
			if strings.HasPrefix(detail, "fractional byte value") {
				detail += `: the suffix "m" means a thousandth, so write Mi or Gi`
			}
			f := found.Add(problem.Field, "Kubernetes warns about %s: %s", problem.Child, detail)
			// Kubernetes does not warn about a child that it refuses.
			f.HiddenBy(specField)
			if problem.Type == field.ErrorTypeDuplicate {
				f.BetweenItems()
			}
		}
	},
}
