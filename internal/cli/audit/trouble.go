package audit

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Rules returns the rules that only an audit applies, since no request shows what they find.
func Rules() []*validation.Rule { return []*validation.Rule{noQuorum, specNotApplied} }

// troubles has, by rule, what shows that a cluster is in trouble now. The first two rules also warn of the edit that leads there.
var troubles = map[string]func(*stored, *validation.Collector){
	"upgrade-failed":     findFailedUpgrade,
	"finalizer-stranded": findStrandedFinalizer,
	noQuorum.ID:          findLostQuorum,
	specNotApplied.ID:    findUnappliedSpec,
}

// patience is how long something may be merely under way. The operator gives a member that long to upgrade.
const patience = 10 * time.Minute

var specField, statusField = fieldpath.Parse("spec"), fieldpath.Parse("status")

// stored is a cluster as an API server holds it at some time.
type stored struct {
	*validation.Cluster
	meta metav1.ObjectMeta
	now  time.Time
}

func (c *stored) isLongAgo(when time.Time) bool { return c.now.Sub(when) > patience }

func (c *stored) isBeingDeleted() bool { return c.meta.DeletionTimestamp != nil }

// isAtRest reports whether nobody has written to the cluster lately. It is false if no time is recorded.
func (c *stored) isAtRest() bool {
	isRecent := func(write metav1.ManagedFieldsEntry) bool { return write.Time != nil && !c.isLongAgo(write.Time.Time) }
	return len(c.meta.ManagedFields) > 0 && !slices.ContainsFunc(c.meta.ManagedFields, isRecent)
}

// clearStatus returns the command that removes a field of the status, which the operator then writes anew.
func (c *stored) clearStatus(field string) string {
	return c.Kubectl("patch", "zk", c.Name, fmt.Sprintf(`--subresource=status --type=merge -p '{"status":{%q:null}}'`, field))
}

func findFailedUpgrade(c *stored, found *validation.Collector) {
	if c.Status.IsClusterInUpgradeFailedState() && !c.isBeingDeleted() {
		found.Add(statusField.Child("conditions"), "an upgrade has failed, and no edit reaches the pods, not even a rollback: "+
			"mend the spec, run this, and delete the stuck pod: %s", c.clearStatus("conditions"))
	}
}

func findStrandedFinalizer(c *stored, found *validation.Collector) {
	if !c.Metadata.HasOperatorFinalizer || !c.IsWhole(specField) {
		return
	}
	at := fieldpath.Parse("metadata.finalizers")
	switch deletesClaims := operator.DeletesClaims(&c.Spec); {
	case !deletesClaims && c.isBeingDeleted():
		found.Add(at, "the deletion hangs, since the operator removes its finalizer only under reclaimPolicy Delete: remove %s",
			decoding.OperatorFinalizer)
	case !deletesClaims:
		found.Add(at, "a deletion would hang, since the operator removes its finalizer only under reclaimPolicy Delete: remove %s",
			decoding.OperatorFinalizer)
	case c.isBeingDeleted() && c.isLongAgo(c.meta.DeletionTimestamp.Time):
		found.Add(at, "the deletion has waited for the operator's finalizer since %s: see whether the operator runs, and what it logs",
			c.meta.DeletionTimestamp.UTC().Format(time.RFC3339))
	}
}
