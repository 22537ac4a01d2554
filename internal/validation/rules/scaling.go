package rules

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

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
				"then scales down at once, which may lose the quorum again", ready, members).
				Fix("get them all ready first")
		}
	},
}

var replicasBeforeFormed = &validation.Rule{
	ID: "replicas-before-formed", Severity: validation.Warn,
	Consequence: "Until every member has been ready once, the operator cannot scale. " +
		"While replicas differs from the count that the cluster was created with, no edit at all reaches the StatefulSet.",
	Remedy:  "Keep the count, and fix what keeps the members from starting. Scale once status.metaRootCreated is true.",
	Before:  `{spec: {replicas: 3}, status: {replicas: 2, readyReplicas: 1}}`,
	Example: `spec: {replicas: 5}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		if u.Spec.Replicas != u.Old.Spec.Replicas && operator.HasNeverFormed(&u.Old.ZookeeperCluster) {
			found.Add(replicasField,
				"no edit takes effect while this differs from the original count, because the members have never all been ready").
				Fix("keep that count until status.metaRootCreated is true").
				FixInSolrCloud("keep that count until the ZookeeperCluster's status.metaRootCreated is true")
		}
	},
}

var scaleUpTooSoon = &validation.Rule{
	ID: "scale-up-too-soon", Severity: validation.Warn,
	Consequence: "A scale-down has not finished, so the removed members' PVCs are still there, even under reclaimPolicy " +
		"Delete. A member that starts on one finds itself missing from the member list, and exits.",
	Remedy: "Wait until the removed members' pods and PVCs are gone. If it has happened, delete that member's PVC and " +
		"pod.",
	Before:  `{spec: {replicas: 3}, status: {replicas: 4, readyReplicas: 4, metaRootCreated: true}}`,
	Example: `spec: {replicas: 5}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		was := u.Old.Spec.Replicas
		if u.Spec.Replicas > was && u.Old.Status.Replicas > was && !u.IsEphemeral() &&
			!operator.HasNeverFormed(&u.Old.ZookeeperCluster) {
			found.Add(replicasField, "a new member would fail on a removed one's PVC, because the scale-down to %d has not finished", was).
				Fix("wait until the pods and PVCs from data-%s-%d up are gone", u.Name, was)
		}
	},
}

var scaleDownRetainsDisks = &validation.Rule{
	ID: "scale-down-retains-disks", Severity: validation.Warn,
	Consequence: "The removed members' disks stay, with the old member list on them. " +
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
