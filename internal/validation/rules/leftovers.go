package rules

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// These rules are about what an earlier cluster of the same name left, or a restore brought back.

// reconcileStatefulSet fails on a label owner-rv that is above the cluster's resourceVersion.
var statefulSetAhead = &validation.Rule{
	ID: "statefulset-ahead", Severity: validation.Warn, HarmlessCommand: true,
	Consequence: "The operator labels its StatefulSet with the cluster's resourceVersion. A StatefulSet that is " +
		"restored into another Kubernetes cluster may bring a higher one. Every reconcile then fails, so no edit takes " +
		"effect and no Service is fixed.",
	Remedy: "Remove the label owner-rv from the StatefulSet. The operator sets it again.",
	Example: example(`spec: {}`,
		`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: zk, resourceVersion: "230", labels: {app: zk, owner-rv: "1414"}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		sts, _ := u.LiveStatefulSet()
		if sts == nil {
			return
		}
		// The StatefulSet's own version counts too, since the operator may have written it after the cluster was read.
		latest, _ := strconv.ParseUint(sts.ResourceVersion, 10, 64)
		latest = max(latest, u.Metadata.ResourceVersion)
		if u.Old != nil {
			latest = max(latest, u.Old.Metadata.ResourceVersion)
		}
		if label, known := cluster.PassedOnVersion(sts); known && latest > 0 && label > latest && editsSpec(u) {
			found.Add(nameField, "the StatefulSet's label owner-rv is ahead, as after a restore, so every reconcile fails").
				Fix("remove it").Run(u.Kubectl("label", "sts", u.Name, "owner-rv-"))
		}
	},
}

// reconcileClusterStatus creates the znode /zookeeper-operator, and fails if it exists.
var claimsInherited = &validation.Rule{
	ID: "claims-inherited", Severity: validation.Warn, HarmlessCommand: true,
	Consequence: "The members start on an earlier cluster's PVCs, and serve its data. The operator then fails to create " +
		"its znode, which is there already. So it never completes the status: PodsReady stays False, and no version is " +
		"recorded.",
	Remedy: "Once every member is Ready, delete the znode /zookeeper-operator, as the message shows. It holds only the " +
		"ensemble's size. To start empty instead, delete the PVCs before you create the cluster.",
	Example: example(`spec: {}`, `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-zk-0, labels: {app: zk, uid: 3211a028}}
spec: {resources: {requests: {storage: 20Gi}}}
status: {phase: Bound}`),
	State: func(u cluster.Update, found *validation.Collector) {
		if u.Old != nil || u.IsEphemeral() || u.Status.MetaRootCreated || mayRunAlready(u) {
			return
		}
		pvcs, _ := u.LivePVCs()
		hasEarlierData := func(pvc *corev1.PersistentVolumeClaim) bool {
			return pvc.Labels["uid"] != "" && !isOwnPVC(u, pvc) && pvc.Status.Phase != corev1.ClaimPending
		}
		if slices.ContainsFunc(pvcs, hasEarlierData) {
			found.Add(persistenceField, "an earlier cluster's data on these PVCs stalls the status").
				Fix("once all are Ready run").Run(deleteOperatorZnode(u.Cluster))
		}
	},
}

// mayRunAlready reports whether a manifest that is checked as new already has a StatefulSet in the state.
func mayRunAlready(u cluster.Update) bool {
	sts, _ := u.LiveStatefulSet()
	return u.UID == "" && sts != nil && len(sts.OwnerReferences) > 0
}

func deleteOperatorZnode(c *cluster.Cluster) string {
	return zkCliOn(c, c.Name+"-0", "deleteall /zookeeper-operator")
}

var statusUnfinished = &validation.Rule{
	ID: "status-unfinished", Severity: validation.Warn, Audit: onMembers(findUnfinishedStatus),
	Consequence: "Every member serves, and the operator never completes the status: PodsReady stays False, and no version " +
		"is recorded. It fails to create its znode if that is there already, as when a cluster is created over old PVCs.",
	Remedy: "Delete the znode /zookeeper-operator, as the message shows. It holds only the ensemble's size. If the status " +
		"stays as it is, check that the operator runs, and read its log.",
	Example: saying(`status: {replicas: 3, readyReplicas: 2}`, "All three members have been Ready for minutes, and serve."),
}

func findUnfinishedStatus(c *cluster.Cluster, e *ensemble.Ensemble, found *validation.Collector) {
	hasBegun := len(c.Status.Conditions) > 0 || operator.HasMembers(&c.Status)
	if hasBegun && !c.Status.MetaRootCreated && c.Status.CurrentVersion == "" && e.Works() && c.Pending() == "" && e.IsSettled() {
		found.Add(statusField.Child("metaRootCreated"),
			"every member serves, but the operator has not completed the status, as happens on an earlier cluster's PVCs").
			Fix("if the operator runs, delete its znode, which holds only the ensemble's size").Run(deleteOperatorZnode(c))
	}
}
