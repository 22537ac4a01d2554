package rules

import (
	"fmt"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// safeEvictions returns how many members a drain may evict at once. The operator allows at least one, so that is never a fault.
func safeEvictions(c *cluster.Cluster) int32 {
	return max(zookeeper.ToleratedLosses(c.Spec.Replicas), 1)
}

var budgetRisksQuorum = &validation.Rule{
	ID: "budget-risks-quorum", Severity: validation.Warn,
	Consequence: "The disruption budget lets a node drain evict so many members that the rest have no quorum.",
	Remedy:      "Keep maxUnavailableReplicas at or below (replicas - 1) / 2.",
	Example:     `spec: {replicas: 3, maxUnavailableReplicas: 2}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {

		if safe := safeEvictions(c); c.Spec.MaxUnavailableReplicas > safe {
			found.Add(budgetField, "a node drain may evict %d of %d members at once, which takes the quorum", c.Spec.MaxUnavailableReplicas, c.Spec.Replicas).
				Fix("write %d", safe).RestsOn(fmt.Sprint(c.Spec.MaxUnavailableReplicas, safe))
		}
	},
}

var budgetBelowOne = &validation.Rule{
	ID: "budget-below-one", Severity: validation.Warn, AsSent: true,
	Consequence: "A budget below 1 becomes 1, so it does not stop evictions.",
	Remedy:      "Write 1 or more.",
	Example:     `spec: {maxUnavailableReplicas: 0}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if budget := c.Written.MaxUnavailableReplicas; budget < 1 && c.Has("maxUnavailableReplicas") {
			found.Add(budgetField, "%d becomes 1, so a node drain can still evict one member", budget).
				Fix("write 1 or more").RestsOn(fmt.Sprint(budget))
		}
	},
}

// reconcilePodDisruptionBudget creates the budget and never updates it.
var budgetChangeIgnored = &validation.Rule{
	ID: "budget-change-ignored", Severity: validation.Warn, HarmlessCommand: true,
	Consequence: "The operator creates the disruption budget once, and never changes it.",
	Remedy:      "After the edit, delete the PodDisruptionBudget. The operator creates it anew.",
	Before:      `spec: {replicas: 5, maxUnavailableReplicas: 1}`,
	Example:     `spec: {replicas: 5, maxUnavailableReplicas: 2}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		if u.Old.Spec.MaxUnavailableReplicas == u.Spec.MaxUnavailableReplicas {
			return
		}
		was := fmt.Sprint(u.Old.Spec.MaxUnavailableReplicas)
		live, known := u.LiveBudget()
		switch {
		case live != nil && live.Spec.MaxUnavailable != nil:
			was = live.Spec.MaxUnavailable.String()
		case live == nil && known && operatorHasActed(u):
			// The operator will create it from this spec.
			return
		}
		if was != fmt.Sprint(u.Spec.MaxUnavailableReplicas) {
			found.Add(budgetField, "the existing budget stays at %s", was).
				Fix("to have the operator recreate it, run").Run(u.Kubectl("delete pdb", u.Name))
		}
	},
}

// The operator creates the budget if none has its name, and never looks at it again.

var budgetTaken = &validation.Rule{
	ID: "budget-taken", Severity: validation.Warn,
	Consequence: "The operator keeps a disruption budget that has the cluster's name, whatever it selects. " +
		"The members then have none, and a node drain may evict them all at once.",
	Remedy: "Give the cluster or the budget another name.",
	Example: example(`spec: {}`,
		`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: zk}, spec: {selector: {matchLabels: {app: web}}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		if budget, _ := state.Budgets.Get(u.State, u.Name); u.Old == nil && budget != nil && len(budgetsOn(u.Cluster, u.State)) == 0 {
			found.Add(nameField, "a PodDisruptionBudget of this name selects other pods, so the members get none, and a drain may take the quorum").
				Fix("rename that budget or the %s", clusterKind)
		}
	},
}

// budgetsOn names the budgets that would select a cluster's members, the operator's own first.
func budgetsOn(c *cluster.Cluster, around *state.Snapshot) (names []string) {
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
	State: func(u cluster.Update, found *validation.Collector) {
		if state.Budgets.Count(u.State) == 0 {
			return
		}
		names := budgetsOn(u.Cluster, u.State)
		if len(names) < 2 || u.Old != nil && len(budgetsOn(u.Old, u.State)) > 1 {
			return
		}
		found.Add(budgetField, "the PodDisruptionBudget %s selects the members too, and with two budgets every node drain hangs", quote(names[1])).
			Fix("delete it, or narrow its selector")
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
	State: func(u cluster.Update, found *validation.Collector) {
		// An edit of the budget itself gets the same advice from budget-change-ignored.
		if u.Old != nil && (u.Spec.Replicas >= u.Old.Spec.Replicas || u.Spec.MaxUnavailableReplicas != u.Old.Spec.MaxUnavailableReplicas) {
			return
		}
		budget, _ := u.LiveBudget()
		if budget == nil {
			return
		}
		members := int(u.Spec.Replicas)
		evictable, safe := mostEvicted(budget, members), int(safeEvictions(u.Cluster))
		if evictable > safe && evictable > int(u.Spec.MaxUnavailableReplicas) {
			found.Add(replicasField, "the existing budget lets a drain evict %d of %d members, which takes the quorum", evictable, members).
				Fix("have it made anew").Run(u.Kubectl("delete pdb", u.Name))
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
