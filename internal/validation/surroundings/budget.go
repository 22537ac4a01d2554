package surroundings

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// The operator creates the budget if none has its name, and never looks at it again.

var budgetTaken = &validation.Rule{
	ID: "budget-taken", Severity: validation.Warn,
	Consequence: "The operator keeps a disruption budget that has the cluster's name, whatever it selects. " +
		"The members then have none, and a node drain may evict them all at once.",
	Remedy: "Give the cluster or the budget another name.",
	Example: example(`spec: {}`,
		`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: zk}, spec: {selector: {matchLabels: {app: web}}}}`),
	Around: func(u validation.Update, found *validation.Collector) {
		if budget, _ := state.Budgets.Get(u.State, u.Name); u.Old == nil && budget != nil && len(budgetsOn(u.Cluster, u.State)) == 0 {
			found.Add(nameField, "a PodDisruptionBudget of this name selects other pods, so the members get none, "+
				"and a drain may take the quorum: rename that budget or the cluster")
		}
	},
}

// budgetsOn names the budgets that would select a cluster's members, the operator's own first.
func budgetsOn(c *validation.Cluster, around *state.Snapshot) (names []string) {
	if own, _ := state.Budgets.Get(around, c.Name); own == nil || c.IsSelectedBy(own.Spec.Selector) {
		names = append(names, c.Name)
	}
	for budget := range state.Budgets.All(around) {
		if budget.Name != c.Name && c.IsSelectedBy(budget.Spec.Selector) {
			names = append(names, budget.Name)
		}
	}
	return names
}

var secondBudget = &validation.Rule{
	ID: "second-budget", Severity: validation.Warn,
	Consequence: "Kubernetes refuses to evict a pod that two disruption budgets select, so every node drain hangs on a member.",
	Remedy:      "Delete the other budget, or narrow its selector. The operator makes one from maxUnavailableReplicas.",
	Example: example(`spec: {}`,
		`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: zk-pdb}, spec: {selector: {matchLabels: {app: zk}}}}`),
	Around: func(u validation.Update, found *validation.Collector) {
		if state.Budgets.Count(u.State) == 0 {
			return
		}
		names := budgetsOn(u.Cluster, u.State)
		if len(names) < 2 || u.Old != nil && len(budgetsOn(u.Old, u.State)) > 1 {
			return
		}
		found.Add(specField.Child("maxUnavailableReplicas"), "the PodDisruptionBudget %s selects the members too, and with two budgets "+
			"every node drain hangs: delete it, or narrow its selector", quote(names[1]))
	},
}

var liveBudgetRisksQuorum = &validation.Rule{
	ID: "live-budget-risks-quorum", Severity: validation.Warn,
	Consequence: "The existing disruption budget follows neither maxUnavailableReplicas nor the ensemble's size. " +
		"It lets a node drain evict so many members that the rest have no quorum.",
	Remedy: "Delete the PodDisruptionBudget. The operator creates it anew.",
	Before: `spec: {replicas: 5, persistence: {reclaimPolicy: Delete}, pod: {terminationGracePeriodSeconds: 60}}`,
	Example: example(`spec: {replicas: 3, persistence: {reclaimPolicy: Delete}, pod: {terminationGracePeriodSeconds: 60}}`, `apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: zk}
spec: {maxUnavailable: 2, selector: {matchLabels: {app: zk}}}`),
	Around: func(u validation.Update, found *validation.Collector) {
		// An edit of the budget itself gets the same advice from budget-change-ignored.
		if u.Old != nil && (u.Spec.Replicas >= u.Old.Spec.Replicas || u.Spec.MaxUnavailableReplicas != u.Old.Spec.MaxUnavailableReplicas) {
			return
		}
		budget, _ := u.LiveBudget()
		if budget == nil {
			return
		}
		members := int(u.Spec.Replicas)
		evictable, safe := mostEvicted(budget, members), max((members-1)/2, 1)
		if evictable > safe && evictable > int(u.Spec.MaxUnavailableReplicas) {
			found.Add(replicasField, "the existing budget lets a drain evict %d of %d members, which takes the quorum", evictable, members).
				Advise("have it made anew", u.Kubectl("delete pdb", u.Name))
		}
	},
}

// mostEvicted returns 0 for a budget that it cannot read.
func mostEvicted(budget *policyv1.PodDisruptionBudget, members int) int {
	if budget.Spec.MaxUnavailable != nil {
		count, _ := intstr.GetScaledValueFromIntOrPercent(budget.Spec.MaxUnavailable, members, true)
		return min(count, members)
	}
	kept, err := intstr.GetScaledValueFromIntOrPercent(budget.Spec.MinAvailable, members, true)
	if err != nil {
		return 0
	}
	return members - kept
}
