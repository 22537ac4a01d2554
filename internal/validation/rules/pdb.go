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

// safeEvictions returns how many members a drain may evict at once. It is at least one, the operator's minimum.
func safeEvictions(c *cluster.Cluster) int32 {
	return max(zookeeper.ToleratedLosses(c.Spec.Replicas), 1)
}

// adviseNewPDB advises deleting the PodDisruptionBudget, unless the operator would then create an unsafe one.
func adviseNewPDB(c *cluster.Cluster, f *validation.Finding, command string) {
	if safe := safeEvictions(c); c.Spec.MaxUnavailableReplicas > safe {
		f.Fix("set %s to %d before you replace it", maxUnavailableField, safe)
		return
	}
	f.Fix("to have it recreated, run").Run(command)
}

var budgetRisksQuorum = &validation.Rule{
	ID: "budget-risks-quorum", Severity: validation.Warn,
	Consequence: "The PodDisruptionBudget lets a node drain evict so many members that the rest have no quorum.",
	Remedy:      "Keep maxUnavailableReplicas at or below (replicas - 1) / 2.",
	Example:     `spec: {replicas: 3, maxUnavailableReplicas: 2}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {

		if safe := safeEvictions(c); c.Spec.MaxUnavailableReplicas > safe {
			found.Add(maxUnavailableField, "a node drain may evict %d of %d members at once, which loses the quorum",
				c.Spec.MaxUnavailableReplicas, c.Spec.Replicas).
				Fix("write %d", safe).DependsOn(fmt.Sprint(c.Spec.MaxUnavailableReplicas, safe))
		}
	},
}

var budgetBelowOne = &validation.Rule{
	ID: "budget-below-one", Severity: validation.Warn, AsSent: true,
	Consequence: "A maxUnavailableReplicas below 1 becomes 1, so it does not stop evictions.",
	Remedy:      "Write 1 or more.",
	Example:     `spec: {maxUnavailableReplicas: 0}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if written := c.Written.MaxUnavailableReplicas; written < 1 && c.Has("maxUnavailableReplicas") {
			found.Add(maxUnavailableField, "%d becomes 1, so a node drain can still evict one member", written).
				Fix("write 1 or more").DependsOn(fmt.Sprint(written))
		}
	},
}

// reconcilePodDisruptionBudget creates the PodDisruptionBudget and never updates it.
var budgetChangeIgnored = &validation.Rule{
	ID: "budget-change-ignored", Severity: validation.Warn, HarmlessCommand: true,
	Consequence: "The operator creates the PodDisruptionBudget once, and never changes it. Only Adobe's latest does.",
	Remedy:      "After the edit, delete the PodDisruptionBudget. The operator recreates it.",
	Before:      `spec: {replicas: 5, maxUnavailableReplicas: 1}`,
	Example:     `spec: {replicas: 5, maxUnavailableReplicas: 2}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		if u.Old.Spec.MaxUnavailableReplicas == u.Spec.MaxUnavailableReplicas || u.Operator.UpdatesPDB {
			return
		}
		was := fmt.Sprint(u.Old.Spec.MaxUnavailableReplicas)
		live, known := u.LivePDB()
		switch {
		case live != nil && live.Spec.MaxUnavailable != nil:
			was = live.Spec.MaxUnavailable.String()
		case live == nil && known && operatorHasActed(u):
			// The operator will create it from this spec.
			return
		}
		if was != fmt.Sprint(u.Spec.MaxUnavailableReplicas) {
			f := found.Add(maxUnavailableField, "this edit has no effect, and the existing PodDisruptionBudget stays at %s", was)
			adviseNewPDB(u.Cluster, f, u.Kubectl("delete pdb", u.Name))
		}
	},
}

// The operator creates the PodDisruptionBudget if none has its name, and never looks at it again.

var budgetTaken = &validation.Rule{
	ID: "budget-taken", Severity: validation.Warn,
	Consequence: "The operator keeps a PodDisruptionBudget that has the cluster's name, whatever it selects. " +
		"The members then have none, and a node drain may evict them all at once.",
	Remedy: "Give the cluster or the PodDisruptionBudget another name.",
	Example: example(`spec: {}`,
		`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: zk}, spec: {selector: {matchLabels: {app: web}}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		pdb, _ := state.PDBs.Get(u.State, u.Name)
		if u.Old == nil && pdb != nil && !u.Operator.UpdatesPDB && len(pdbsOn(u.Cluster, u.State)) == 0 {
			found.Add(nameField,
				"a PodDisruptionBudget of this name selects other pods, so the members get none, and a drain may lose the quorum").
				Fix("rename that PodDisruptionBudget or the %s", clusterKind)
		}
	},
}

// pdbsOn names the PodDisruptionBudgets that would select a cluster's members, the operator's own first.
func pdbsOn(c *cluster.Cluster, snapshot *state.Snapshot) (names []string) {
	if own, _ := state.PDBs.Get(snapshot, c.Name); own == nil || c.IsSelectedBy(own.Spec.Selector) {
		names = append(names, c.Name)
	}
	for pdb := range state.PDBs.All(snapshot) {
		if pdb.Name != c.Name && c.IsSelectedBy(pdb.Spec.Selector) {
			names = append(names, pdb.Name)
		}
	}
	return names
}

var secondBudget = &validation.Rule{
	ID: "second-budget", Severity: validation.Warn,
	Consequence: "Kubernetes refuses to evict a pod that two PodDisruptionBudgets select, so every node drain hangs on " +
		"a member.",
	Remedy: "Delete the other PodDisruptionBudget, or narrow its selector. The operator makes one from " +
		"maxUnavailableReplicas.",
	Example: example(`spec: {}`,
		`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: zk-pdb}, spec: {selector: {matchLabels: {app: zk}}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		if state.PDBs.Count(u.State) == 0 {
			return
		}
		names := pdbsOn(u.Cluster, u.State)
		if len(names) < 2 || u.Old != nil && len(pdbsOn(u.Old, u.State)) > 1 {
			return
		}
		found.Add(maxUnavailableField,
			"the PodDisruptionBudget %s selects the members too, and with two of them every node drain hangs", quote(names[1])).
			Fix("delete it, or narrow its selector")
	},
}

var liveBudgetRisksQuorum = &validation.Rule{
	ID: "live-budget-risks-quorum", Severity: validation.Warn,
	Consequence: "The existing PodDisruptionBudget follows neither maxUnavailableReplicas nor the ensemble's size. " +
		"It lets a node drain evict so many members that the rest have no quorum.",
	Remedy: "Delete the PodDisruptionBudget. The operator recreates it.",
	Before: `spec: {replicas: 5, persistence: {reclaimPolicy: Delete}, pod: {terminationGracePeriodSeconds: 60}}`,
	Example: example(`spec: {replicas: 3, persistence: {reclaimPolicy: Delete}, pod: {terminationGracePeriodSeconds: 60}}`, `apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: zk}
spec: {maxUnavailable: 2, selector: {matchLabels: {app: zk}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		// An edit of the PodDisruptionBudget itself gets the same advice from budget-change-ignored.
		if u.Old != nil &&
			(u.Spec.Replicas >= u.Old.Spec.Replicas || u.Spec.MaxUnavailableReplicas != u.Old.Spec.MaxUnavailableReplicas) {
			return
		}
		pdb, _ := u.LivePDB()
		if pdb == nil || u.Operator.UpdatesPDB {
			return
		}
		members := int(u.Spec.Replicas)
		evictable, safe := maxEvictions(pdb, members), int(safeEvictions(u.Cluster))
		if evictable > safe && evictable > int(u.Spec.MaxUnavailableReplicas) {
			f := found.Add(replicasField,
				"the existing PodDisruptionBudget lets a drain evict %d of %d members, which loses the quorum", evictable, members)
			adviseNewPDB(u.Cluster, f, u.Kubectl("delete pdb", u.Name))
		}
	},
}

// maxEvictions returns 0 for a PodDisruptionBudget that it cannot read.
func maxEvictions(pdb *policyv1.PodDisruptionBudget, members int) int {
	if pdb.Spec.MaxUnavailable != nil {
		count, _ := intstr.GetScaledValueFromIntOrPercent(pdb.Spec.MaxUnavailable, members, true)
		return min(count, members)
	}
	kept, err := intstr.GetScaledValueFromIntOrPercent(pdb.Spec.MinAvailable, members, true)
	if err != nil {
		return 0
	}
	return members - kept
}
