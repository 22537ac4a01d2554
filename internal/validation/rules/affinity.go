package rules

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func requiredNodeTerms(c *cluster.Cluster) []corev1.NodeSelectorTerm {
	if nodes := c.Spec.Pod.Affinity.NodeAffinity; nodes != nil &&
		nodes.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return nodes.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

var emptyNodeTerm = &validation.Rule{
	ID: "empty-node-term", Severity: validation.Warn,
	Consequence: "An empty node selector term matches no node. If it is the only term, every pod stays Pending.",
	Remedy:      "Give the term an expression, or remove it.",
	Example:     `spec: {pod: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for i, term := range requiredNodeTerms(c) {
			if len(term.MatchExpressions) == 0 && len(term.MatchFields) == 0 {
				found.Add(requiredTerms.Index(i), "an empty term matches no node, so pods may stay Pending").
					Fix("add matchExpressions, or remove it")
			}
		}
	},
}

var nodeComparison = &validation.Rule{
	ID: "node-comparison", Severity: validation.Warn,
	Consequence: "The scheduler compares Gt and Lt as whole numbers, and cannot use a term with any other value.",
	Remedy:      "Write a whole number, or use In.",
	Example: `spec: {pod: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: ` +
		`{nodeSelectorTerms: [{matchExpressions: [{key: memory, operator: Gt, values: [8Gi]}]}]}}}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for i, term := range requiredNodeTerms(c) {
			checkComparisons(requiredTerms.Index(i), term, found)
		}
		if nodes := c.Spec.Pod.Affinity.NodeAffinity; nodes != nil {
			for i, term := range nodes.PreferredDuringSchedulingIgnoredDuringExecution {
				checkComparisons(preferredTerms.Index(i).Child("preference"), term.Preference, found)
			}
		}
	},
}

func checkComparisons(at fieldpath.Path, term corev1.NodeSelectorTerm, found *validation.Collector) {
	for i, expression := range term.MatchExpressions {
		compares := expression.Operator == corev1.NodeSelectorOpGt || expression.Operator == corev1.NodeSelectorOpLt
		if !compares || len(expression.Values) != 1 {
			continue
		}
		if _, err := strconv.ParseInt(expression.Values[0], 10, 64); err != nil {
			found.Add(at.Child("matchExpressions").Index(i).Child("values").Index(0),
				"%s matches no node with %s, so pods may stay Pending", expression.Operator, quote(expression.Values[0])).
				Fix("write a whole number").HiddenBy(at)
		}
	}
}
