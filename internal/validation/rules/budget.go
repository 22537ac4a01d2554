package rules

import (
	"fmt"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var budgetRisksQuorum = &validation.Rule{
	ID: "budget-risks-quorum", Severity: validation.Warn,
	Consequence: "The disruption budget lets a node drain evict so many members that the rest have no quorum.",
	Remedy:      "Keep maxUnavailableReplicas at or below (replicas - 1) / 2.",
	Example:     `spec: {replicas: 3, maxUnavailableReplicas: 2}`,
	State: func(c *validation.Cluster, found *validation.Collector) {
		// The operator knows no budget below 1, so 1 is never the user's fault.
		if safe := max(toleratedLosses(c.Spec.Replicas), 1); c.Spec.MaxUnavailableReplicas > safe {
			found.Add(budgetField, "a node drain may evict %d of %d members at once, which takes the quorum: write %d",
				c.Spec.MaxUnavailableReplicas, c.Spec.Replicas, safe).
				RestsOn(fmt.Sprint(c.Spec.MaxUnavailableReplicas, safe))
		}
	},
}

var budgetBelowOne = &validation.Rule{
	ID: "budget-below-one", Severity: validation.Warn, AsSent: true,
	Consequence: "A budget below 1 becomes 1, so it does not stop evictions.",
	Remedy:      "Write 1 or more.",
	Example:     `spec: {maxUnavailableReplicas: 0}`,
	State: func(c *validation.Cluster, found *validation.Collector) {
		if budget := c.Written.MaxUnavailableReplicas; budget < 1 && c.Has("maxUnavailableReplicas") {
			found.Add(budgetField, "%d becomes 1, so a node drain can still evict one member: write 1 or more",
				budget).RestsOn(fmt.Sprint(budget))
		}
	},
}

// reconcilePodDisruptionBudget creates the budget and never updates it.
var budgetChangeIgnored = &validation.Rule{
	ID: "budget-change-ignored", Severity: validation.Warn,
	Consequence: "The operator creates the disruption budget once, and never changes it.",
	Remedy:      "After the edit, delete the PodDisruptionBudget. The operator creates it anew.",
	Before:      `spec: {replicas: 5, maxUnavailableReplicas: 1}`,
	Example:     `spec: {replicas: 5, maxUnavailableReplicas: 2}`,
	Change: func(u validation.Update, found *validation.Collector) {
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
			found.Add(budgetField, "the existing budget stays at %s until the operator creates it anew, so run: kubectl delete pdb %s",
				was, target(u.Cluster))
		}
	},
}
