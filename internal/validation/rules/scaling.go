package rules

import (
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// zookeeperTeardown.sh waits up to 30 s for clients to leave, and only then starts the two JVMs that remove the member.
const graceToLeave = 45

var longerGrace = phrase.Of("first roll out %s: 60, in an edit of its own",
	podField.Child("terminationGracePeriodSeconds"))

const (
	killedBeforeLeaving = "A member that has clients waits 30 seconds before it leaves the membership, which is its whole default " +
		"grace period. On the default image an idle member waits too. Killed first, it stays a voter. "
	longerGraceRemedy = "Set pod.terminationGracePeriodSeconds to 60, wait until every member has restarted, and scale " +
		"down in a later edit."
)

var scaleDownLosesQuorum = &validation.Rule{
	ID: "scale-down-loses-quorum", Severity: validation.Deny, Procedure: scaleDown,
	Consequence: killedBeforeLeaving + "If half the old members or more go that way, the rest have no quorum for good.",
	Remedy:      longerGraceRemedy + " This only warns while a member is down, since no restart can be rolled out then.",
	Before:      `spec: {replicas: 3, persistence: {reclaimPolicy: Delete}}`,
	Example:     `spec: {replicas: 1, persistence: {reclaimPolicy: Delete}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		if was, now, isTooShort := scaleDownWithShortGrace(u); isTooShort && !zookeeper.HasQuorum(now, was) {
			f := found.Add(replicasField,
				"%s may be killed before they leave, and then %d of %d voters have no quorum for good", slowToLeave(u.Old), now, was).
				Fix("%s", longerGrace)
			f.MayBeRepair = operator.HasMembers(&u.Old.Status) && int(u.Old.Status.ReadyReplicas) < was
		}
	},
}

var scaleDownLeavesVoter = &validation.Rule{
	ID: "scale-down-leaves-voter", Severity: validation.Warn, Procedure: scaleDown,
	Consequence: killedBeforeLeaving +
		"The ensemble serves on, but needs that voter's share of a quorum from the others. " +
		"The next rolling restart, or the next scale-down, can then be an outage.",
	Remedy:  longerGraceRemedy,
	Before:  `spec: {replicas: 5, persistence: {reclaimPolicy: Delete}}`,
	Example: `spec: {replicas: 3, persistence: {reclaimPolicy: Delete}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		if was, now, isTooShort := scaleDownWithShortGrace(u); isTooShort && zookeeper.HasQuorum(now, was) {
			found.Add(replicasField,
				"%s may be killed before they leave, and stay voters, so a restart can be an outage", slowToLeave(u.Old)).
				Fix("%s", longerGrace)
		}
	},
}

// scaleDownWithShortGrace reports whether an update removes members whose grace period is too short for them to leave
// the membership.
func scaleDownWithShortGrace(u cluster.Update) (was, now int, isTooShort bool) {
	was, now = int(u.Old.Spec.Replicas), int(u.Spec.Replicas)
	if was == now || operator.HasNeverFormed(&u.Old.ZookeeperCluster) {
		return was, now, false
	}
	// The pods that leave keep the period that they started with, which a roll may not have replaced yet.
	grace := u.Old.Spec.Pod.TerminationGracePeriodSeconds
	if sts, _ := u.LiveStatefulSet(); sts != nil {
		was, grace = int(*sts.Spec.Replicas), ptr.Deref(sts.Spec.Template.Spec.TerminationGracePeriodSeconds, grace)
	}
	for ordinal := max(now, 0); ordinal < min(was, state.MaxMembers); ordinal++ {
		if pod, _ := state.Pods.Get(u.State, state.MemberName(u.Name, ordinal)); pod != nil {
			grace = min(grace, ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, grace))
		}
	}
	return was, now, now < was && grace < graceToLeave && waitsForClients(u.Old) && !u.NoMemberRan()
}

func slowToLeave(c *cluster.Cluster) phrase.Phrase {
	if c.Image.Every(func(r *images.Release) bool { return r.Scripts.WaitWhenIdle }) {
		return phrase.Of("even idle members")
	}
	return phrase.Of("members with clients")
}

// waitsForClients is false where the teardown script may look for them on the wrong port, and so leave at once.
func waitsForClients(c *cluster.Cluster) bool {
	const netcatsPort = 2181
	return c.ZookeeperPorts().Client == netcatsPort || c.Image.Every(func(r *images.Release) bool { return !r.Scripts.UseNetcat })
}

var scaleDownWithoutQuorum = &validation.Rule{
	ID: "scale-down-without-quorum", Severity: validation.Warn,
	Consequence: "The operator holds a scale-down until a quorum is back. " +
		"It then acts at once, before the other members have rejoined, and may lose the quorum again.",
	Remedy: "Get every member ready first.",
	Before: `spec: {replicas: 5, storageType: ephemeral, pod: {terminationGracePeriodSeconds: 60}}
status: {replicas: 5, readyReplicas: 2, metaRootCreated: true}`,
	Example: `spec: {replicas: 3, storageType: ephemeral, pod: {terminationGracePeriodSeconds: 60}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		ready, members := u.Old.Status.ReadyReplicas, u.Old.Spec.Replicas
		if operator.HasMembers(&u.Old.Status) && u.Spec.Replicas < members && !zookeeper.HasQuorum(ready, members) &&
			!operator.HasNeverFormed(&u.Old.ZookeeperCluster) {
			found.Add(replicasField, "only %d of %d members are ready, so the operator waits until a quorum is back, and "+
				"then scales at once, which may lose it again", ready, members).
				Fix("get them all ready first")
		}
	},
}

var replicasBeforeFormed = &validation.Rule{
	ID: "replicas-before-formed", Severity: validation.Warn,
	Consequence: "Until every member has been ready once, the operator cannot scale. " +
		"While replicas differs from the count that the cluster was created with, no edit at all reaches the StatefulSet.",
	Remedy:  "Keep the count, and fix what holds the members up. Scale once status.metaRootCreated is true.",
	Before:  `{spec: {replicas: 3}, status: {replicas: 2, readyReplicas: 1}}`,
	Example: `spec: {replicas: 5}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		if u.Spec.Replicas != u.Old.Spec.Replicas && operator.HasNeverFormed(&u.Old.ZookeeperCluster) {
			found.Add(replicasField,
				"the ensemble has never formed, so no edit reaches it while this differs from the count that it was created with").
				Fix("keep that count until status.metaRootCreated is true").
				FixInSolrCloud("keep that count until the ZookeeperCluster's status.metaRootCreated is true")
		}
	},
}

var scaleUpTooSoon = &validation.Rule{
	ID: "scale-up-too-soon", Severity: validation.Warn,
	Consequence: "A scale-down has not settled, so the removed members' PVCs are still there, even under reclaimPolicy " +
		"Delete. A member that starts on one finds itself outside the membership, and exits.",
	Remedy: "Wait until the removed members' pods and PVCs are gone. If it has happened, delete that member's PVC and " +
		"pod.",
	Before:  `{spec: {replicas: 3}, status: {replicas: 4, readyReplicas: 4, metaRootCreated: true}}`,
	Example: `spec: {replicas: 5}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		was := u.Old.Spec.Replicas
		if u.Spec.Replicas > was && u.Old.Status.Replicas > was && !u.IsEphemeral() &&
			!operator.HasNeverFormed(&u.Old.ZookeeperCluster) {
			found.Add(replicasField, "the scale-down to %d has not settled, and a member fails on a removed one's PVC", was).
				Fix("wait until the pods and PVCs from data-%s-%d up are gone", u.Name, was)
		}
	},
}

var scaleDownRetainsDisks = &validation.Rule{
	ID: "scale-down-retains-disks", Severity: validation.Warn,
	Consequence: "The removed members' disks stay, with the old membership on them. " +
		"A later scale-up starts from those disks, and the members fail to rejoin.",
	Remedy:  "Delete the removed members' PVCs before you scale up again.",
	Before:  `spec: {replicas: 5, pod: {terminationGracePeriodSeconds: 60}}`,
	Example: `spec: {replicas: 3, pod: {terminationGracePeriodSeconds: 60}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		if u.Spec.Replicas < u.Old.Spec.Replicas && !u.IsEphemeral() && !operator.DeletesPVCs(&u.Spec) {
			found.Add(replicasField, "the removed members' disks are retained, and a later scale-up fails on them").
				Fix("once their pods are gone, delete the PVCs from data-%s-%d up", u.Name, u.Spec.Replicas)
		}
	},
}

var replicasDropped = &validation.Rule{
	ID: "replicas-dropped", Severity: validation.Warn, AsSent: true,
	Consequence: "Removing replicas resizes the ensemble to 3. Under reclaimPolicy Delete, the other members' disks are " +
		"deleted.",
	Remedy:  "Keep the field.",
	Before:  `spec: {replicas: 5, storageType: ephemeral, pod: {terminationGracePeriodSeconds: 60}}`,
	Example: `spec: {storageType: ephemeral, pod: {terminationGracePeriodSeconds: 60}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		was := u.Old.Spec.Replicas
		if u.Written.Replicas != 0 || was == defaulting.Replicas {
			return
		}
		loss := ""
		if was > defaulting.Replicas && !u.IsEphemeral() && operator.DeletesPVCs(&u.Spec) {
			loss = " and the other members' disks are deleted"
		}
		found.Add(replicasField, "without this field the ensemble goes from %d members to %d%s",
			was, defaulting.Replicas, loss).
			Fix("write replicas: %d to keep it", was)
	},
}
