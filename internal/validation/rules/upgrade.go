package rules

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// upgradeStatefulSet records the target once, and reports it as current at the end.
var upgradeInProgress = &validation.Rule{
	ID: "upgrade-in-progress", Severity: validation.Warn,
	Consequence: "When the tag changes during an upgrade, the pods follow the new tag, but status.currentVersion ends up naming the " +
		"earlier target.",
	Remedy:  "Wait until the Upgrading condition is False.",
	Before:  `{spec: {image: {tag: 0.2.14}}, status: {targetVersion: 0.2.14, conditions: [{type: Upgrading, status: "True"}]}}`,
	Example: `spec: {image: {tag: 0.2.15}}`,
	Change: func(u validation.Update, found *validation.Collector) {
		status := &u.Old.Status
		if u.Spec.Image.Tag != u.Old.Spec.Image.Tag && u.Spec.Image.Tag != status.TargetVersion &&
			status.IsClusterInUpgradingState() && !status.IsClusterInUpgradeFailedState() {
			found.Add(tagField, "the upgrade to %s is still running, and status.currentVersion would end up wrong: "+
				"wait until the Upgrading condition is False", quote(status.TargetVersion))
		}
	},
}

// reconcileStatefulSet returns at once in this state.
var upgradeFailed = &validation.Rule{
	ID: "upgrade-failed", Severity: validation.Warn,
	Consequence: "After a failed upgrade the operator leaves the StatefulSet alone, so no edit reaches the pods, not even a rollback.",
	Remedy: `Make the edit, then clear the conditions: kubectl patch zk NAME --subresource=status --type=merge -p ` +
		`'{"status":{"conditions":null}}'`,
	Before:  `{spec: {image: {tag: 0.2.15}}, status: {conditions: [{type: Error, status: "True", reason: UpgradeFailed}]}}`,
	Example: `spec: {image: {tag: 0.2.14}}`,
	Change: func(u validation.Update, found *validation.Collector) {
		if !u.Old.Status.IsClusterInUpgradeFailedState() || equality.Semantic.DeepEqual(u.Spec, u.Old.Spec) {
			return
		}
		found.Add(firstChange(u), `after UpgradeFailed no edit reaches the pods until you run: `+
			`kubectl patch zk --subresource=status --type=merge -p '{"status":{"conditions":null}}' %s`, target(u.Cluster))
	},
}

// firstChange returns the path of a field that the update changes.
func firstChange(u validation.Update) fieldpath.Path {
	if u.Spec.Image.Tag != u.Old.Spec.Image.Tag {
		return tagField
	}
	was, now := reflect.ValueOf(u.Old.Spec), reflect.ValueOf(u.Spec)
	for _, field := range fieldpath.Fields(now.Type()) {
		if !equality.Semantic.DeepEqual(now.FieldByIndex(field.Index).Interface(), was.FieldByIndex(field.Index).Interface()) {
			return specField.Child(field.Name)
		}
	}
	return specField
}
