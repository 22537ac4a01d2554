package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pravega/zookeeper-operator/api/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var memberStalled = &validation.Rule{
	ID: "member-stalled", Severity: validation.Warn, Audit: findStalledMembers,
	Consequence: "A member does not become Ready. Until it does, the StatefulSet starts no further member and replaces " +
		"none, so a first start or a roll stands still. A pod that keeps failing counts after two minutes at most, and any " +
		"other after ten.",
	Remedy: "Fix the cause that the message names. If that takes an edit, delete the stalled pod after it, since the " +
		`StatefulSet does not. A member that is "not in the peer list" has the disk of one that left: delete its PVC and pod.`,
	Example: `status:
  replicas: 2
  readyReplicas: 1
  conditions: [{type: PodsReady, status: "False", lastTransitionTime: "2020-01-01T00:00:00Z"}]`,
}

func findStalledMembers(c *cluster.Cluster, found *validation.Collector) {
	e := c.Ensemble
	switch {
	case isBeingDeleted(c):
	case e == nil || len(e.Members) == 0:
		findStalledStart(c, found)
	default:
		for _, m := range e.Those(func(m *ensemble.Member) bool { return isStalled(c, m) }) {
			reportStalled(c, m, found)
		}
		findMissingPod(c, e, found)
	}
}

// findStalledStart goes by the status alone. With no member Ready it is no-quorum that speaks.
func findStalledStart(c *cluster.Cluster, found *validation.Collector) {
	_, ready := headcount(c)
	if c.Status.MetaRootCreated || c.Status.CurrentVersion != "" || ready == 0 || ready >= int(c.Spec.Replicas) {
		return
	}
	since := c.Audit.CreationTimestamp.Time
	if sts, _ := c.LiveStatefulSet(); sts != nil {
		since = sts.CreationTimestamp.Time
	}
	if _, podsReady := c.Status.GetClusterCondition(v1beta1.ClusterConditionPodsReady); podsReady != nil {
		if changed, err := time.Parse(time.RFC3339, podsReady.LastTransitionTime); err == nil {
			since = changed
		}
	}
	if !since.IsZero() && isLongAgo(c, since) {
		found.Add(statusField.Child("readyReplicas"), "the first start is stuck, with %d of %d members ready", ready, c.Spec.Replicas).
			Fix("see what keeps the next one down").Run(c.Kubectl("describe", "pods", "-l", "app="+c.Name))
	}
}

func isStalled(c *cluster.Cluster, m *ensemble.Member) bool {
	const patienceWithErrors = 2 * time.Minute
	pod, now := &m.Pod, c.Ensemble.Time
	switch {
	case pod.IsTerminating():
		return now.Sub(pod.Deadline) > patienceWithErrors
	case pod.IsReady, isNonVoter(c, m):
		return false
	case pod.CrashLoops, pod.LogCause == ensemble.NotInPeerList:
		return true
	case pod.HasFailed:
		return now.Sub(pod.Since) > patienceWithErrors
	}
	return now.Sub(pod.Since) > patience
}

func reportStalled(c *cluster.Cluster, m *ensemble.Member, found *validation.Collector) {
	pod, describe := &m.Pod, c.Kubectl("describe", "pod", m.Name)
	if pod.IsTerminating() {
		found.Add(membersField, "%s should have been gone by %s, and is still terminating", m.Name, pod.Deadline.UTC().Format(time.RFC3339)).
			Fix("see whether its node is down").Run(describe).RestsOn(m.Name)
		return
	}
	cause := cmp.Or(pod.Obstacle, "its readiness probe does not pass")
	if pod.LogCause != "" {
		cause += fmt.Sprintf(", and its log says %q", pod.LogCause)
	}
	f := found.Add(membersField, "%s does not become Ready, which holds up every start and roll: %s", m.Name, cause).RestsOn(m.Name)
	switch {
	case pod.LogCause == ensemble.NotInPeerList && c.Ensemble.OthersHoldData(m):
		f.Fix("it has the disk of a member that left, so empty it, which loses only that old copy of the data").Run(deleteDisks(c, m))
	case pod.LogCause == ensemble.NotInPeerList:
		f.Fix("it has the disk of a member that left, but keep that until the others are known to serve the data")
	case canReplacePod(c, m):
		f.Fix("fix that, and delete the pod if it took an edit. To see more, run").Run(describe)
	default:
		f.Fix("fix that. To see more, run").Run(describe)
	}
}

// findMissingPod is for a pod that the API server refuses, such as for a quota.
func findMissingPod(c *cluster.Cluster, e *ensemble.Ensemble, found *validation.Collector) {
	// A pod's deletion makes the operator write the status, so the cluster is not at rest while one is being replaced.
	sts, _ := c.LiveStatefulSet()
	if sts == nil || len(e.Members) >= min(int(*sts.Spec.Replicas), c.Members()) ||
		!isAtRest(c) || e.Time.Sub(e.LastChange()) <= patience {
		return
	}
	id := 1
	for e.Member(id) != nil && e.Member(id).Pod.IsReady {
		id++
	}
	if e.Member(id) == nil {
		found.Add(membersField, "the StatefulSet does not create the pod %s", e.NameOf(id)).
			Fix("see why in its events").Run(c.Kubectl("describe", "sts", c.Name)).RestsOn(e.NameOf(id))
	}
}
