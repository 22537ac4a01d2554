package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pravega/zookeeper-operator/api/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var memberStalled = &validation.Rule{
	ID: "member-stalled", Severity: validation.Warn, Audit: findStalledMembers,
	Consequence: "A member does not become Ready. Until it does, the StatefulSet starts no further member and replaces " +
		"none, so a first start or a rolling restart is blocked. A pod that keeps failing counts after two minutes at most, and any " +
		"other after ten.",
	Remedy: "Fix the cause that the message names. The StatefulSet gives no edit to a stalled pod, so the message then says " +
		`which pods to delete. A member that is "not in the peer list" has the disk of one that left: delete its PVC and pod.`,
	Example: `status:
  replicas: 2
  readyReplicas: 1
  conditions: [{type: PodsReady, status: "False", lastTransitionTime: "2020-01-01T00:00:00Z"}]`,
}

func findStalledMembers(c cluster.Inspection, found *validation.Collector) {
	e := c.Ensemble
	switch {
	case isBeingDeleted(c):
	case e == nil || len(e.Members) == 0:
		findStalledStart(c, found)
	default:
		for _, m := range e.Filter(func(m *ensemble.Member) bool { return isStalled(c.Cluster, m) }) {
			reportStalled(c.Cluster, m, found)
		}
		findMissingPod(c, e, found)
	}
}

// findStalledStart goes by the status alone. If no member is Ready, no-quorum reports that instead.
func findStalledStart(c cluster.Inspection, found *validation.Collector) {
	_, ready := headcount(c.Cluster)
	if c.Status.MetaRootCreated || c.Status.CurrentVersion != "" || ready == 0 || ready >= int(c.Spec.Replicas) {
		return
	}
	since := c.Stored.CreationTimestamp.Time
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
			Fix("see why the next member does not start").Run(c.Kubectl("describe", "pods", "-l", "app="+c.Name))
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
	case pod.CrashLoops, pod.Log.Cause == ensemble.NotInPeerList:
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
			Fix("check whether its node is down").Run(describe).DependsOn(m.Name)
		return
	}
	cause := cmp.Or(pod.Obstacle, "its readiness probe does not pass")
	if pod.Log.Cause != "" {
		cause += fmt.Sprintf(", and its log says %q", pod.Log.Cause)
	}
	f := found.Add(membersField, "%s does not become Ready, which blocks every start and "+
		"rolling restart: %s", m.Name, cause).DependsOn(m.Name)
	const thenDelete = `, and run "webhook status" again to see which pods to delete`
	switch outdated := podsToReplace(c, m); {
	case pod.Log.Cause == ensemble.NotInPeerList && c.Ensemble.OthersHoldData(m):
		f.Fix("it has the disk of a member that left, so empty it, which loses only that old copy of the data").Run(deleteDisks(c, m))
	case pod.Log.Cause == ensemble.NotInPeerList:
		f.Fix("it has the disk of a member that left, but keep that until the others are known to serve the data")
	case len(outdated) > 0:
		f.Fix("it does not have the latest edit, which may be the fix, and the StatefulSet will not replace it").
			Run(c.Kubectl("delete", append(append([]string{"pod"}, ensemble.Names(outdated)...), "--wait=false")...))
	case slices.Contains(c.OutdatedMembers(), m) && canReplacePod(c, m):
		f.Fix("fix that in place if you can, since it gets the latest edit only if it is deleted together with every higher pod, " +
			"which can lose the quorum until they are back. To see more, run").Run(describe)
	case pod.Log.Cause == ensemble.RecordTooLarge:
		f.Fix("%s"+thenDelete, raiseMaxBuffer(m))
	case pod.Log.Cause == ensemble.CgroupUnreadable:
		f.Fix("its Java cannot read the cgroups of this kernel, so add -XX:-UseContainerSupport to JAVA_TOOL_OPTIONS" + thenDelete)
	case isBlockedByNetty(c):
		f.Fix(leaveOldNetty+thenDelete, images.Pravega.LatestTag)
	default:
		f.Fix("fix that. To see more, run").Run(describe)
	}
}

// podsToReplace returns the pods to delete so that a stalled member gets the StatefulSet's latest template, or nil if it
// has that, or if it would cost data or the quorum.
func podsToReplace(c *cluster.Cluster, stalled *ensemble.Member) []*ensemble.Member {
	outdated, e := c.OutdatedMembers(), c.Ensemble
	if !slices.Contains(outdated, stalled) || !canReplacePod(c, stalled) {
		return nil
	}
	if e.ServesNobody() {
		return outdated
	}
	// The controller creates a pod from the old template if its ordinal is below the count of the pods that have that.
	sts, _ := c.LiveStatefulSet()
	unrolled := slices.DeleteFunc(outdated, func(m *ensemble.Member) bool { return m == stalled || m.Pod.Revision != sts.Status.CurrentRevision })
	if stalled.Ordinal < len(unrolled) {
		return nil
	}
	return []*ensemble.Member{stalled}
}

func raiseMaxBuffer(m *ensemble.Member) phrase.Phrase {
	if size := m.Pod.Log.RecordBytes; size > 0 && size < math.MaxInt32-mebibyte {
		return phrase.Of("put -Djute.maxbuffer=%d or more in SERVER_JVMFLAGS", (size/mebibyte+1)*mebibyte)
	}
	return phrase.Of("raise -Djute.maxbuffer in SERVER_JVMFLAGS above the largest znode")
}

const leaveOldNetty = "with Netty this image answers no probe without a quorum, so set the tag %s"

func isBlockedByNetty(c *cluster.Cluster) bool {
	return c.Spec.Replicas > 1 && c.IsSilentWithoutQuorum() && (c.Ensemble == nil || !c.Ensemble.Works())
}

var memberKilled = &validation.Rule{
	ID: "member-killed", Severity: validation.Warn, Audit: onMembers(findKilledMembers),
	Consequence: "A member has restarted three times or more, and was last killed: for its memory, for a full heap, or by its " +
		"liveness probe. It may be Ready in between, but each kill drops its clients, and two at once can lose the quorum. The " +
		"finding ends once the member has run for five minutes, and three times as long as it last did.",
	Remedy: "Raise the memory limit if the pod was OOMKilled, and the heap if its log has an OutOfMemoryError. Otherwise its " +
		"events say whether the liveness probe needs more time.",
	Example: saying(`spec: {replicas: 3}`, "zk-1 is Ready, has restarted 14 times, and was OOMKilled a minute ago."),
}

func findKilledMembers(c *cluster.Cluster, e *ensemble.Ensemble, found *validation.Collector) {
	for _, m := range e.Filter(func(m *ensemble.Member) bool {
		return m.Pod.Kills.Recur(e.Time) && !m.Pod.IsTerminating() && !isStalled(c, m)
	}) {
		report := func(how string) *validation.Finding {
			return found.Add(membersField, "%s has restarted %d times, and was last killed %s", m.Name, m.Pod.Kills.Restarts, how).DependsOn(m.Name)
		}
		switch {
		case m.Pod.Kills.ForMemory:
			report("for exceeding its memory limit (OOMKilled)").Fix("raise %s, or lower the heap", limitsField.Key("memory"))
		case m.Pod.Log.Cause == ensemble.HeapExhausted:
			report("for a full heap (OutOfMemoryError)").Fix("raise the heap, and the memory limit with it")
		default:
			report("by a signal").Fix("check in its events whether the liveness probe needs more time").
				Run(c.Kubectl("describe", "pod", m.Name))
		}
	}
}

// findMissingPod is for a pod that the API server refuses, such as for a quota.
func findMissingPod(c cluster.Inspection, e *ensemble.Ensemble, found *validation.Collector) {
	// A pod's deletion makes the operator write the status, so the cluster is not at rest while one is being replaced.
	sts, _ := c.LiveStatefulSet()
	if sts == nil || len(e.Members) >= min(int(*sts.Spec.Replicas), c.Members()) ||
		!hasNoRecentWrite(c) || e.Time.Sub(e.LastChange()) <= patience {
		return
	}
	id := e.IDOf(0)
	for e.Member(id) != nil && e.Member(id).Pod.IsReady {
		id++
	}
	if e.Member(id) == nil {
		found.Add(membersField, "the StatefulSet does not create the pod %s", e.NameOf(id)).
			Fix("see why in its events").Run(c.Kubectl("describe", "sts", c.Name)).DependsOn(e.NameOf(id))
	}
}
