package rules

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var scaleDownWithoutQuorum = &validation.Rule{
	ID: "scale-down-without-quorum", Severity: validation.Warn,
	Consequence: "Members leave through a reconfiguration, which needs a quorum. " +
		"Without one they stay in the membership, and the smaller ensemble may never form a quorum again.",
	Remedy:  "Get a majority of the members ready first.",
	Before:  `{spec: {replicas: 5, storageType: ephemeral}, status: {replicas: 5, readyReplicas: 2}}`,
	Example: `spec: {replicas: 3, storageType: ephemeral}`,
	Change: func(u validation.Update, found *validation.Collector) {
		status, members := u.Old.Status, u.Old.Spec.Replicas
		known := status.Replicas > 0 || status.ReadyReplicas > 0 || len(status.Members.Unready) > 0
		if known && u.Spec.Replicas < members && status.ReadyReplicas <= members/2 {
			found.Add(replicasField, "only %d of %d members are ready, and members cannot leave without a quorum, so the ensemble may "+
				"never recover: get %d ready first", status.ReadyReplicas, members, members/2+1)
		}
	},
}

var scaleDownRetainsDisks = &validation.Rule{
	ID: "scale-down-retains-disks", Severity: validation.Warn,
	Consequence: "The removed members' disks stay, with the old membership on them. " +
		"A later scale-up starts from those disks, and the members fail to rejoin.",
	Remedy:  "Delete the removed members' claims before you scale up again.",
	Before:  `spec: {replicas: 5}`,
	Example: `spec: {replicas: 3}`,
	Change: func(u validation.Update, found *validation.Collector) {
		if u.Spec.Replicas < u.Old.Spec.Replicas && !u.IsEphemeral() && !deletesClaims(u.Cluster) {
			found.Add(replicasField, "the removed members' disks are retained, and a later scale-up fails on them: "+
				"once their pods are gone, delete the claims from data-%s-%d up", u.Name, u.Spec.Replicas)
		}
	},
}

var replicasDropped = &validation.Rule{
	ID: "replicas-dropped", Severity: validation.Warn, AsSent: true,
	Consequence: "Removing replicas resizes the ensemble to 3. Under reclaimPolicy Delete, the other members' disks are deleted.",
	Remedy:      "Keep the field.",
	Before:      `spec: {replicas: 5, storageType: ephemeral}`,
	Example:     `spec: {storageType: ephemeral}`,
	Change: func(u validation.Update, found *validation.Collector) {
		was := u.Old.Spec.Replicas
		if u.Written.Replicas != 0 || was == defaulting.Replicas {
			return
		}
		loss := ""
		if was > defaulting.Replicas && !u.IsEphemeral() && deletesClaims(u.Cluster) {
			loss = " and the other members' disks are deleted"
		}
		found.Add(replicasField, "without this field the ensemble goes from %d members to %d%s: write replicas: %[1]d to keep it",
			was, defaulting.Replicas, loss)
	},
}
