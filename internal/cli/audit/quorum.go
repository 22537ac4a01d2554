package audit

import (
	"time"

	"github.com/pravega/zookeeper-operator/api/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var noQuorum = &validation.Rule{
	ID: "no-quorum", Severity: validation.Warn,
	Consequence: "No majority of the members is ready, so the ensemble serves no client. Only an audit applies this rule. " +
		"Where a start, a roll or a change of size could explain it, it waits ten minutes.",
	Remedy:  "Find out from the pods' events and logs what keeps the members down, and mend that before any other edit.",
	Example: `{spec: {replicas: 3}, status: {replicas: 3, readyReplicas: 1, metaRootCreated: true}}`,
}

func findLostQuorum(c *stored, found *validation.Collector) {
	if c.isBeingDeleted() || !c.IsWhole(statusField) {
		return
	}
	members, ready := c.headcount()
	if ready > members/2 || !c.isMoreThanPassing(members, ready) {
		return
	}
	if ready == 0 {
		members = max(members, int(c.Spec.Replicas))
	}
	found.Add(statusField.Child("readyReplicas"), "%d of %d members are ready, which is no quorum: see what keeps the others down: %s",
		ready, members, c.Kubectl("describe", "pods", "-l", "app="+c.Name))
}

// headcount counts the members that have been started, and so not those that a scale-up has yet to add.
func (c *stored) headcount() (members, ready int) {
	members, ready = int(c.Status.Replicas), int(c.Status.ReadyReplicas)
	// The cluster's own status stands still after a failed upgrade, and while the operator is down.
	if set, _ := c.LiveSet(); set != nil && set.Status.ObservedGeneration > 0 {
		members, ready = int(set.Status.Replicas), int(set.Status.ReadyReplicas)
	}
	// A StatefulSet replaces no lost pod while an earlier one is down, which leaves a gap.
	for ordinal := range c.Members() {
		if pod, _ := state.Pods.Get(c.State, state.MemberName(c.Name, ordinal)); pod != nil {
			members = max(members, ordinal+1)
		}
	}
	return members, ready
}

// isMoreThanPassing tells an outage from a start, a roll or a change of size, each of which has one member down at a time.
func (c *stored) isMoreThanPassing(members, ready int) bool {
	switch {
	case !c.Status.MetaRootCreated && c.Status.CurrentVersion == "":
		// Until the others have joined, the first member is a quorum by itself.
		set, _ := c.LiveSet()
		return ready == 0 && set != nil && set.Status.ObservedGeneration > 0 && c.isLongAgo(set.CreationTimestamp.Time)
	case members-ready > 1:
		return true
	case ready > 0 && members < int(c.Spec.Replicas):
		// The one that is down may be new, and so no voter yet.
		return false
	}
	_, podsReady := c.Status.GetClusterCondition(v1beta1.ClusterConditionPodsReady)
	if podsReady == nil {
		return !c.Status.IsClusterInUpgradingState()
	}
	since, err := time.Parse(time.RFC3339, podsReady.LastTransitionTime)
	return !c.Status.IsClusterInReadyState() && err == nil && c.isLongAgo(since)
}
