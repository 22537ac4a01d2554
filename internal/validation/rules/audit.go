package rules

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// patience is how long a change may take before it counts as stuck. The operator gives a member as long to upgrade.
const patience = 10 * time.Minute

func isLongAgo(c cluster.Inspection, when time.Time) bool { return c.Time.Sub(when) > patience }

func isBeingDeleted(c cluster.Inspection) bool { return c.Stored.DeletionTimestamp != nil }

// hasNoRecentWrite reports whether nobody has written to the cluster lately. It is false if no time is recorded.
func hasNoRecentWrite(c cluster.Inspection) bool {
	isRecent := func(write metav1.ManagedFieldsEntry) bool { return write.Time != nil && !isLongAgo(c, write.Time.Time) }
	return len(c.Stored.ManagedFields) > 0 && !slices.ContainsFunc(c.Stored.ManagedFields, isRecent)
}

// clearStatus returns the command that removes a field of the status, which the operator then writes again.
func clearStatus(c *cluster.Cluster, field string) string {
	return c.Kubectl("patch",
		"zk", c.Name, fmt.Sprintf(`--subresource=status --type=merge -p '{"status":{%q:null}}'`, field))
}

func findStrandedFinalizer(c cluster.Inspection, found *validation.Collector) {
	if !c.Metadata.HasOperatorFinalizer || c.IsPartial() {
		return
	}
	at := fieldpath.Parse("metadata.finalizers")
	switch deletesPVCs := operator.DeletesPVCs(&c.Spec); {
	case !deletesPVCs && isBeingDeleted(c):
		found.Add(at, "the deletion hangs, since the operator removes its finalizer only under reclaimPolicy Delete").
			Fix("remove %s", decoding.OperatorFinalizer)
	case !deletesPVCs:
		found.Add(at, "a deletion would hang, since the operator removes its finalizer only under reclaimPolicy Delete").
			Fix("remove %s", decoding.OperatorFinalizer)
	case isBeingDeleted(c) && isLongAgo(c, c.Stored.DeletionTimestamp.Time):
		found.Add(at, "the deletion has waited for the operator's finalizer since %s",
			c.Stored.DeletionTimestamp.UTC().Format(time.RFC3339)).
			Fix("check that the operator runs, and read its log")
	}
}

var specNotApplied = &validation.Rule{
	ID: "spec-not-applied", Severity: validation.Warn, Audit: findUnappliedSpec,
	Consequence: "What runs is not what the spec says. The operator never changes the storage or the " +
		"PodDisruptionBudget, and passes nothing on while its reconcile fails. Only an audit applies this rule. For what " +
		"the operator may yet pass on, it waits until ten minutes after the cluster's last write.",
	Remedy: "Write the value that runs. Or apply the spec by hand: see disk-grown for a bigger disk, delete the " +
		"PodDisruptionBudget to have it recreated, and otherwise read the operator's log.",
	Example: `spec: {maxUnavailableReplicas: 2, replicas: 5}
---
# around it
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: zk}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: zk}}}`,
}

func findUnappliedSpec(c cluster.Inspection, found *validation.Collector) {
	if isBeingDeleted(c) || c.IsPartial() {
		return
	}
	findOldPDB(c.Cluster, found)
	sts, known := c.LiveStatefulSet()
	if sts != nil {
		findOldStorage(c.Cluster, sts, found)
	}
	switch {
	case c.Status.IsClusterInUpgradeFailedState():
		// upgrade-failed reports this.
	case sts != nil:
		findOldMembers(c, sts, found)
	case known && hasNoRecentWrite(c):
		found.Add(specField, "the operator has made no StatefulSet").
			Fix("check that it runs and watches this namespace, and read its log")
	}
}

func findOldPDB(c *cluster.Cluster, found *validation.Collector) {
	pdb, _ := c.LivePDB()
	if c.Operator.UpdatesPDB || pdb == nil || pdb.Spec.MaxUnavailable == nil ||
		*pdb.Spec.MaxUnavailable == *c.Children().PDB.Spec.MaxUnavailable {
		return
	}
	f := found.Add(maxUnavailableField, "the PodDisruptionBudget has %s, not %d, and the operator never changes it",
		pdb.Spec.MaxUnavailable, c.Spec.MaxUnavailableReplicas)
	adviseNewPDB(c, f, c.Kubectl("delete", "pdb", c.Name))
}

func findOldStorage(c *cluster.Cluster, sts *appsv1.StatefulSet, found *validation.Collector) {
	wanted, templates := c.PVC(), sts.Spec.VolumeClaimTemplates
	switch {
	case wanted == nil && len(templates) == 0:
		return
	case wanted == nil:
		found.Add(storageTypeField, "the members still keep their data on PVCs, which cannot be removed from a StatefulSet").
			Fix("write persistence")
		return
	case len(templates) == 0:
		found.Add(storageTypeField, "the members' storage is still ephemeral, and no edit takes effect while the spec "+
			"asks for PVCs, which cannot be added to a StatefulSet").
			Fix("write ephemeral")
		return
	}
	template := &templates[0]
	if size := template.Spec.Resources.Requests.Storage(); !size.Equal(*wanted.Resources.Requests.Storage()) {
		found.Add(sizeField, "the StatefulSet still makes disks of %s, not %s", size, wanted.Resources.Requests.Storage()).
			Fix("write %s, or grow them", size).Procedure = growADisk
	}
	if wanted.StorageClassName != nil && plugins.NamesClass(template) &&
		plugins.ClassOf(template) != *wanted.StorageClassName {
		found.Add(classField, "the StatefulSet still makes disks of the class %s, not %s",
			plaintext.Quote(plugins.ClassOf(template)), plaintext.Quote(*wanted.StorageClassName)).
			Fix("write that class")
	}
}

func findOldMembers(c cluster.Inspection, sts *appsv1.StatefulSet, found *validation.Collector) {
	size := *sts.Spec.Replicas
	if size != c.Spec.Replicas && operator.HasNeverFormed(&c.ZookeeperCluster) {
		found.Add(replicasField, "the StatefulSet still has %d members, and no edit takes effect, since the operator cannot "+
			"scale an ensemble that has never formed", size).
			Fix("write %d until status.metaRootCreated is true", size)
		return
	}
	// On each update, the operator labels the StatefulSet with the cluster's resourceVersion. If the label is current, any
	// difference comes from a fork or a mutating webhook.
	passedOn, known := cluster.PassedOnVersion(sts)
	if !known || passedOn == c.Metadata.ResourceVersion || !hasNoRecentWrite(c) {
		return
	}
	advice, command := "check that the operator runs, and read its log", ""
	if passedOn > c.Metadata.ResourceVersion {
		advice = "its label owner-rv is ahead of the cluster, as after a restore, so the operator refuses it"
		command = c.Kubectl("label", "sts", c.Name, "owner-rv-")
	}
	switch {
	case size != c.Spec.Replicas:
		found.Add(replicasField, "the StatefulSet still has %d members, not %d", size, c.Spec.Replicas).
			Fix("%s", advice).Run(command)
	case !equality.Semantic.DeepEqual(&sts.Spec.Template, &c.StoredStatefulSet().Spec.Template):
		found.Add(specField, "the StatefulSet still has the pods of an earlier spec").
			Fix("%s", advice).Run(command)
	}
}

// WebhookNotCalled is about the install, and not about a cluster, so package fleet reports it itself.
var WebhookNotCalled = &validation.Rule{
	ID: "webhook-not-called", Severity: validation.Warn, Procedure: reachTheWebhook,
	Consequence: "The webhook is installed, but the API server does not call it. With failurePolicy Ignore every write is " +
		"admitted unchecked, and with Fail every change of a spec is refused. Only an audit applies this rule, by sending a " +
		"server-side dry run.",
	Remedy:  "Fix the cause that the message names, and run webhook install-check.",
	Example: "spec: {}\n# A firewall keeps the API server from reaching the webhook's port.",
}
