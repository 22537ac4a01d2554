package rules

import (
	"slices"
	"time"

	"github.com/pravega/zookeeper-operator/api/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// The operator documents ensembles of 1 to 7.
const maxEnsembleSize = 7

var evenEnsemble = &validation.Rule{
	ID: "even-ensemble", Severity: validation.Warn,
	Consequence: "An even ensemble tolerates no more failures than one with a member fewer, and two members tolerate none.",
	Remedy:      "Use 1, 3, 5 or 7 replicas.",
	Example:     `spec: {replicas: 4}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		members := c.Spec.Replicas
		switch {
		case members == 2:
			found.Add(replicasField, "2 members lose their quorum when either stops, as in every rolling restart").
				Fix("use 3")
		case members > 2 && members < maxEnsembleSize &&
			zookeeper.ToleratedLosses(members) == zookeeper.ToleratedLosses(members-1):
			found.Add(replicasField, "%d members tolerate no more failures than %d do", members, members-1).
				Fix("use %d or %d", members-1, members+1)
		}
	},
}

var largeEnsemble = &validation.Rule{
	ID: "large-ensemble", Severity: validation.Warn,
	Consequence: "The operator supports up to seven members. Every further voter slows every write.",
	Remedy:      "Use at most 7 replicas.",
	Example:     `spec: {replicas: 9}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if c.Spec.Replicas > maxEnsembleSize {
			found.Add(replicasField, "%d members are more than the operator supports, and each one slows every write",
				c.Spec.Replicas).
				Fix("use at most %d", maxEnsembleSize)
		}
	},
}

var noQuorum = &validation.Rule{
	ID: "no-quorum", Severity: validation.Warn, Procedure: recoverFromLostQuorum, Audit: findLostQuorum,
	Consequence: "No majority of the members is ready, or they are and cannot elect a leader, so the ensemble serves no " +
		"client. Where a start, a rolling restart or a change of size could explain too few ready members, the rule waits ten minutes.",
	Remedy:  "Find out from the pods' events and logs what keeps the members down, and fix that before any other edit.",
	Example: `{spec: {replicas: 3}, status: {replicas: 3, readyReplicas: 1, metaRootCreated: true}}`,
}

func findLostQuorum(c cluster.Inspection, found *validation.Collector) {
	if isBeingDeleted(c) || !c.IsWhole(statusField) {
		return
	}
	members, ready := headcount(c.Cluster)
	if zookeeper.HasQuorum(ready, members) || !isLastingOutage(c, members, ready) {
		findLostElection(c.Cluster, found)
		return
	}
	if e := c.Ensemble; e != nil && e.Works() && slices.ContainsFunc(e.Sides()[0], func(m *ensemble.Member) bool { return m.Pod.IsReady }) {
		// The members' answers are newer than the status, which may be stale.
		return
	}
	if ready == 0 {
		members = max(members, int(c.Spec.Replicas))
	}
	f := found.Add(statusField.Child("readyReplicas"), "%d of %d members are ready, which is no quorum", ready, members)
	if ready == 0 && isBlockedByNetty(c.Cluster) {
		f.Fix(leaveOldNetty+", and delete the pods once the StatefulSet has it", images.Pravega.LatestTag).Procedure = ""
		return
	}
	f.Fix("see why the others are not ready").Run(c.Kubectl("describe", "pods", "-l", "app="+c.Name))
}

// findLostElection is for members that are Ready, which says only that their processes answer.
func findLostElection(c *cluster.Cluster, found *validation.Collector) {
	e := c.Ensemble
	if e == nil || !e.ServesNobody() || !e.IsSettled() {
		return
	}
	if ready := e.Filter(func(m *ensemble.Member) bool { return m.Pod.IsReady && m.HasAnswered() }); len(ready) > 0 {
		found.Add(membersField, "no client is served: the pods are Ready, but there is no leader for %s", namesOf(ready)).
			Fix("read a log to see which voters cannot be reached, such as those that a scale-down removed").Run(showLog(c, ready[0]))
	}
}

// headcount counts the members that have been started, which excludes those that a scale-up has yet to add.
func headcount(c *cluster.Cluster) (members, ready int) {
	members, ready = int(c.Status.Replicas), int(c.Status.ReadyReplicas)
	// The cluster's own status goes stale after a failed upgrade, and while the operator is down.
	if sts, _ := c.LiveStatefulSet(); sts != nil && sts.Status.ObservedGeneration > 0 {
		members, ready = int(sts.Status.Replicas), int(sts.Status.ReadyReplicas)
	}
	// A StatefulSet replaces no lost pod while an earlier one is down, which leaves a gap.
	for ordinal := range c.Members() {
		if pod, _ := state.Pods.Get(c.State, state.MemberName(c.Name, ordinal)); pod != nil {
			members = max(members, ordinal+1)
		}
	}
	return members, ready
}

// isLastingOutage reports whether more is down than the one member that a start, a restart or a resize takes down.
func isLastingOutage(c cluster.Inspection, members, ready int) bool {
	switch {
	case !c.Status.MetaRootCreated && c.Status.CurrentVersion == "":
		// Until the others have joined, the first member is a quorum by itself.
		sts, _ := c.LiveStatefulSet()
		return ready == 0 && sts != nil && sts.Status.ObservedGeneration > 0 && isLongAgo(c, sts.CreationTimestamp.Time)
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
	return !c.Status.IsClusterInReadyState() && err == nil && isLongAgo(c, since)
}
