package audit

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var specNotApplied = &validation.Rule{
	ID: "spec-not-applied", Severity: validation.Warn,
	Consequence: "What runs is not what the spec says. The operator never changes the storage or the disruption budget, " +
		"and passes nothing on while its reconcile fails. Only an audit applies this rule. " +
		"For what the operator may yet pass on, it waits until ten minutes after the cluster's last write.",
	Remedy: "Write the value that runs. Or make the children follow: see disk-grown for a bigger disk, delete the budget to have it " +
		"made anew, and otherwise read the operator's log.",
	Example: `spec: {maxUnavailableReplicas: 2, replicas: 5}
---
# around it
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: zk}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: zk}}}`,
}

func findUnappliedSpec(c *stored, found *validation.Collector) {
	if c.isBeingDeleted() || !c.IsWhole(specField) {
		return
	}
	findOldBudget(c, found)
	set, known := c.LiveSet()
	if set != nil {
		findOldStorage(c, set, found)
	}
	switch {
	case c.Status.IsClusterInUpgradeFailedState():
		// That rule says it all.
	case set != nil:
		findOldMembers(c, set, found)
	case known && c.isAtRest():
		found.Add(specField, "the operator has made no StatefulSet: see whether it runs and watches this namespace, and what it logs")
	}
}

func findOldBudget(c *stored, found *validation.Collector) {
	budget, _ := c.LiveBudget()
	if budget == nil || budget.Spec.MaxUnavailable == nil || *budget.Spec.MaxUnavailable == *c.Children().Budget.Spec.MaxUnavailable {
		return
	}
	found.Add(specField.Child("maxUnavailableReplicas"), "the disruption budget has %s, not %d, and the operator never changes it: "+
		"to have it made anew, run: %s", budget.Spec.MaxUnavailable, c.Spec.MaxUnavailableReplicas, c.Kubectl("delete", "pdb", c.Name))
}

func findOldStorage(c *stored, set *appsv1.StatefulSet, found *validation.Collector) {
	wanted, templates := c.Claim(), set.Spec.VolumeClaimTemplates
	switch {
	case wanted == nil && len(templates) == 0:
		return
	case wanted == nil:
		found.Add(specField.Child("storageType"), "the members still keep their data on claims, which a StatefulSet cannot lose: "+
			"write persistence")
		return
	case len(templates) == 0:
		found.Add(specField.Child("storageType"), "the members' storage is still ephemeral, and no edit arrives while the spec asks "+
			"for claims, which a StatefulSet cannot gain: write ephemeral")
		return
	}
	claim, template := fieldpath.Parse("spec.persistence.spec"), &templates[0]
	if size := template.Spec.Resources.Requests.Storage(); !size.Equal(*wanted.Resources.Requests.Storage()) {
		found.Add(claim.Child("resources").Child("requests").Key("storage"), "the StatefulSet still makes disks of %s, not %s: "+
			`write %[1]s, or grow them as "webhook rules disk-grown" says`, size, wanted.Resources.Requests.Storage())
	}
	if wanted.StorageClassName != nil && plugins.NamesClass(template) && plugins.ClassOf(template) != *wanted.StorageClassName {
		found.Add(claim.Child("storageClassName"), "the StatefulSet still makes disks of the class %s, not %s: write that class",
			plaintext.Quote(plugins.ClassOf(template)), plaintext.Quote(*wanted.StorageClassName))
	}
}

func findOldMembers(c *stored, set *appsv1.StatefulSet, found *validation.Collector) {
	size := *set.Spec.Replicas
	if size != c.Spec.Replicas && operator.HasNeverFormed(&c.ZookeeperCluster) {
		found.Add(specField.Child("replicas"), "the StatefulSet still has %d members, and no edit arrives, since the operator cannot "+
			"scale an ensemble that has never formed: write %[1]d until status.metaRootCreated is true", size)
		return
	}
	// With each update the operator labels the StatefulSet with the cluster's version. If that is
	// the present one, what differs is the work of a fork or of a mutating webhook.
	passedOn, err := strconv.ParseUint(set.Labels["owner-rv"], 10, 64)
	present, _ := strconv.ParseUint(c.meta.ResourceVersion, 10, 64)
	if err != nil || passedOn == present || !c.isAtRest() {
		return
	}
	advice := "see whether the operator runs, and what it logs"
	if passedOn > present {
		advice = "its label owner-rv is ahead of the cluster, as after a restore, so the operator refuses it: " +
			c.Kubectl("label", "sts", c.Name, "owner-rv-")
	}
	switch {
	case size != c.Spec.Replicas:
		found.Add(specField.Child("replicas"), "the StatefulSet still has %d members, not %d: %s", size, c.Spec.Replicas, advice)
	case !equality.Semantic.DeepEqual(&set.Spec.Template, &c.StoredSet().Spec.Template):
		found.Add(specField, "the StatefulSet still has the pods of an earlier spec: %s", advice)
	}
}
