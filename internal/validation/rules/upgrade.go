package rules

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// upgradeStatefulSet records the target once, and reports it as current at the end.
var upgradeInProgress = &validation.Rule{
	ID: "upgrade-in-progress", Severity: validation.Warn, Procedure: undoUpgrade,
	Consequence: "When the tag changes during an upgrade, the pods follow the new tag, except one that is stuck on the old. " +
		"status.currentVersion ends up naming the earlier target.",
	Remedy: "If a pod is stuck, make the edit at once, since the operator ignores edits once the upgrade has stood still for " +
		"ten minutes. Delete that pod when the StatefulSet has the new tag. If none is stuck, let the upgrade finish first.",
	Before:  `{spec: {image: {tag: 0.2.14}}, status: {targetVersion: 0.2.14, conditions: [{type: Upgrading, status: "True"}]}}`,
	Example: `spec: {image: {tag: 0.2.15}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		status := &u.Old.Status
		if u.Spec.Image.Tag != u.Old.Spec.Image.Tag && u.Spec.Image.Tag != status.TargetVersion &&
			status.IsClusterInUpgradingState() && !status.IsClusterInUpgradeFailedState() {
			found.Add(tagField, "status.currentVersion will name %s, and a pod stuck on that tag "+
				"is not replaced", quote(status.TargetVersion)).
				Fix("delete any such pod once the StatefulSet has this edit")
		}
	},
}

// reconcileStatefulSet returns at once in this state.
var upgradeFailed = &validation.Rule{
	ID: "upgrade-failed", Severity: validation.Warn, Procedure: undoUpgrade, HarmlessCommand: true,
	Consequence: "After a failed upgrade the operator leaves the StatefulSet alone, so no edit reaches the pods, not " +
		"even a rollback. Adobe's operator resumes once every pod is ready and up to date.",
	Remedy: `Make the edit, and clear the conditions: kubectl patch zk NAME --subresource=status --type=merge -p ` +
		`'{"status":{"conditions":null}}'. The operator may take 30 seconds to notice. Delete the stuck pod only when the ` +
		`StatefulSet has the edit, or it comes back unchanged.`,
	Before:  `{spec: {image: {tag: 0.2.15}}, status: {conditions: [{type: Error, status: "True", reason: UpgradeFailed}]}}`,
	Example: `spec: {image: {tag: 0.2.14}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		live, _ := u.LiveStatefulSet()
		if !u.Operator.HoldsAfterFailedUpgrade(&u.Old.Status, live) || equality.Semantic.DeepEqual(u.Spec, u.Old.Spec) {
			return
		}
		problem, remedy := "the last upgrade failed, so the operator ignores spec changes", `run this, then "webhook status"`
		if u.Operator.ClearsFailedUpgrade {
			problem, remedy = "the last upgrade failed, so this waits until the pods recover", "if they cannot, "+remedy
		}
		found.Add(firstChange(u), "%s", problem).
			Fix("%s", remedy).Run(clearStatus(u.Cluster, "conditions")).Applies(imageField, podField)
	},
	Audit: func(c cluster.Inspection, found *validation.Collector) {
		if live, _ := c.LiveStatefulSet(); c.Operator.HoldsAfterFailedUpgrade(&c.Status, live) && !isBeingDeleted(c) {
			found.Add(statusField.Child("conditions"),
				"an upgrade has failed, and no edit reaches the pods, not even a rollback").
				Fix("fix the spec, run this, and delete the stuck pod only once the StatefulSet has the edit").Run(clearStatus(c.Cluster, "conditions"))
		}
	},
}

// firstChange returns the path of a field that the update changes, other than those named.
func firstChange(u cluster.Update, except ...string) fieldpath.Path {
	if u.Spec.Image.Tag != u.Old.Spec.Image.Tag {
		return tagField
	}
	was, now := reflect.ValueOf(u.Old.Spec), reflect.ValueOf(u.Spec)
	for _, field := range fieldpath.Fields(now.Type()) {
		if field.Name == "ports" && samePorts(u.Spec.Ports, u.Old.Spec.Ports) {
			continue
		}
		same := equality.Semantic.DeepEqual(now.FieldByIndex(field.Index).Interface(), was.FieldByIndex(field.Index).Interface())
		if !same && !slices.Contains(except, field.Name) {
			return specField.Child(field.Name)
		}
	}
	return specField
}
