package rules

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var specNotApplied = &validation.Rule{
	ID: "spec-not-applied", Severity: validation.Warn, Audit: findUnappliedSpec,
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

func findUnappliedSpec(c *cluster.Cluster, found *validation.Collector) {
	if isBeingDeleted(c) || c.IsPartial() {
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
	case known && isAtRest(c):
		found.Add(specField, "the operator has made no StatefulSet").
			Fix("see whether it runs and watches this namespace, and what it logs")
	}
}

func findOldBudget(c *cluster.Cluster, found *validation.Collector) {
	budget, _ := c.LiveBudget()
	if budget == nil || budget.Spec.MaxUnavailable == nil || *budget.Spec.MaxUnavailable == *c.Children().Budget.Spec.MaxUnavailable {
		return
	}
	found.Add(budgetField, "the disruption budget has %s, not %d, and the operator never changes it", budget.Spec.MaxUnavailable, c.Spec.MaxUnavailableReplicas).
		Fix("to have it made anew, run").Run(c.Kubectl("delete", "pdb", c.Name))
}

func findOldStorage(c *cluster.Cluster, set *appsv1.StatefulSet, found *validation.Collector) {
	wanted, templates := c.Claim(), set.Spec.VolumeClaimTemplates
	switch {
	case wanted == nil && len(templates) == 0:
		return
	case wanted == nil:
		found.Add(storageTypeField, "the members still keep their data on claims, which a StatefulSet cannot lose").
			Fix("write persistence")
		return
	case len(templates) == 0:
		found.Add(storageTypeField, "the members' storage is still ephemeral, and no edit arrives while the spec asks for claims, which a StatefulSet cannot gain").
			Fix("write ephemeral")
		return
	}
	template := &templates[0]
	if size := template.Spec.Resources.Requests.Storage(); !size.Equal(*wanted.Resources.Requests.Storage()) {
		found.Add(sizeField, "the StatefulSet still makes disks of %s, not %s", size, wanted.Resources.Requests.Storage()).
			Fix(`write %s, or grow them as "webhook rules disk-grown" says`, size)
	}
	if wanted.StorageClassName != nil && plugins.NamesClass(template) && plugins.ClassOf(template) != *wanted.StorageClassName {
		found.Add(classField, "the StatefulSet still makes disks of the class %s, not %s", plaintext.Quote(plugins.ClassOf(template)), plaintext.Quote(*wanted.StorageClassName)).
			Fix("write that class")
	}
}

func findOldMembers(c *cluster.Cluster, set *appsv1.StatefulSet, found *validation.Collector) {
	size := *set.Spec.Replicas
	if size != c.Spec.Replicas && operator.HasNeverFormed(&c.ZookeeperCluster) {
		found.Add(replicasField, "the StatefulSet still has %d members, and no edit arrives, since the operator cannot scale an ensemble that has never formed", size).
			Fix("write %d until status.metaRootCreated is true", size)
		return
	}
	// With each update the operator labels the StatefulSet with the cluster's version. If that is
	// the present one, what differs is the work of a fork or of a mutating webhook.
	passedOn, err := strconv.ParseUint(set.Labels["owner-rv"], 10, 64)
	if err != nil || passedOn == c.Metadata.ResourceVersion || !isAtRest(c) {
		return
	}
	advice, command := "see whether the operator runs, and what it logs", ""
	if passedOn > c.Metadata.ResourceVersion {
		advice = "its label owner-rv is ahead of the cluster, as after a restore, so the operator refuses it"
		command = c.Kubectl("label", "sts", c.Name, "owner-rv-")
	}
	switch {
	case size != c.Spec.Replicas:
		found.Add(replicasField, "the StatefulSet still has %d members, not %d", size, c.Spec.Replicas).
			Fix("%s", advice).Run(command)
	case !equality.Semantic.DeepEqual(&set.Spec.Template, &c.StoredSet().Spec.Template):
		found.Add(specField, "the StatefulSet still has the pods of an earlier spec").
			Fix("%s", advice).Run(command)
	}
}
