package rules

import (
	"maps"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Charts change these with every release, and nothing selects by them.
var versionLabels = []string{"helm.sh/chart", "chart", "app.kubernetes.io/version"}

// SyncService and SyncStatefulSet copy no labels.
var labelsChangeIgnored = &validation.Rule{
	ID: "labels-change-ignored", Severity: validation.Warn,
	Consequence: "An edit of labels restarts the members with the new ones. " +
		"The Services, the ConfigMap, the disruption budget and the StatefulSet itself keep the old, so a ServiceMonitor that selects " +
		"by a new label finds nothing.",
	Remedy:  "Label those objects with kubectl label. The operator leaves their labels alone.",
	Before:  `spec: {labels: {team: search}}`,
	Example: `spec: {labels: {team: payments}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		was, now := maps.Clone(u.Old.Spec.Labels), maps.Clone(u.Spec.Labels)
		for _, key := range versionLabels {
			delete(was, key)
			delete(now, key)
		}
		if !maps.Equal(was, now) && !isRefusedAt(u.Cluster, labelsField) && !isRefusedAt(u.Old, labelsField) && !u.NoMemberRan() {
			found.Add(labelsField, "only the pods follow this edit, and the Services, the budget and the StatefulSet keep their old labels").
				Fix("change those with kubectl label")
		}
	},
}
