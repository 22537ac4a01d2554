package rules

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// patience is how long something may be merely under way. The operator gives a member that long to upgrade.
const patience = 10 * time.Minute

func isLongAgo(c *cluster.Cluster, when time.Time) bool { return c.Audit.Time.Sub(when) > patience }

func isBeingDeleted(c *cluster.Cluster) bool { return c.Audit.DeletionTimestamp != nil }

// isAtRest reports whether nobody has written to the cluster lately. It is false if no time is recorded.
func isAtRest(c *cluster.Cluster) bool {
	isRecent := func(write metav1.ManagedFieldsEntry) bool { return write.Time != nil && !isLongAgo(c, write.Time.Time) }
	return len(c.Audit.ManagedFields) > 0 && !slices.ContainsFunc(c.Audit.ManagedFields, isRecent)
}

// clearStatus returns the command that removes a field of the status, which the operator then writes anew.
func clearStatus(c *cluster.Cluster, field string) string {
	return c.Kubectl("patch", "zk", c.Name, fmt.Sprintf(`--subresource=status --type=merge -p '{"status":{%q:null}}'`, field))
}

func findStrandedFinalizer(c *cluster.Cluster, found *validation.Collector) {
	if !c.Metadata.HasOperatorFinalizer || c.IsPartial() {
		return
	}
	at := fieldpath.Parse("metadata.finalizers")
	switch deletesClaims := operator.DeletesClaims(&c.Spec); {
	case !deletesClaims && isBeingDeleted(c):
		found.Add(at, "the deletion hangs, since the operator removes its finalizer only under reclaimPolicy Delete").
			Fix("remove %s", decoding.OperatorFinalizer)
	case !deletesClaims:
		found.Add(at, "a deletion would hang, since the operator removes its finalizer only under reclaimPolicy Delete").
			Fix("remove %s", decoding.OperatorFinalizer)
	case isBeingDeleted(c) && isLongAgo(c, c.Audit.DeletionTimestamp.Time):
		found.Add(at, "the deletion has waited for the operator's finalizer since %s", c.Audit.DeletionTimestamp.UTC().Format(time.RFC3339)).
			Fix("see whether the operator runs, and what it logs")
	}
}
