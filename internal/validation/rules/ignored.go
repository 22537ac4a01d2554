package rules

import (
	"maps"

	"github.com/pravega/zookeeper-operator/api/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// WithDefaults cannot tell a zero from an absent field.
var zeroReplaced = &validation.Rule{
	ID: "zero-replaced", Severity: validation.Warn, SafeToApply: true,
	Consequence: "The operator takes a zero for an absent field, and replaces it with the default. Flux and " +
		"Argo CD then put it back at every sync, and Helm 4 fails its next upgrade with a conflict.",
	Remedy:  "Write the value that you mean. For maxClientCnxns and the purge interval, -1 means off.",
	Example: `spec: {config: {maxClientCnxns: 0}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		const problem = "the operator replaces 0 with %v, which conflicts with any tool that applies the 0 again"
		const writeTheValue = "write the value that you mean"
		defaulted := numericSettings(&c.Spec.Conf)
		for i, setting := range numericSettings(&c.Written.Conf) {
			if setting.value != 0 || defaulted[i].value == 0 || !c.Has("config", setting.name) {
				continue
			}
			advice := writeTheValue
			if setting.name == "maxClientCnxns" || setting.name == "autoPurgePurgeInterval" {
				advice = "write -1 to turn it off"
			}
			found.Add(configField.Child(setting.name), problem, defaulted[i].value).Fix("%s", advice).DependsOn("0")
		}
		if c.Written.Pod.TerminationGracePeriodSeconds == 0 && c.Has("pod", "terminationGracePeriodSeconds") {
			found.Add(podField.Child("terminationGracePeriodSeconds"), problem, v1beta1.DefaultTerminationGracePeriod).
				Fix("write 1 for the quickest stop")
		}
		if written := c.Written.Persistence; written != nil && !c.IsEphemeral() {
			if size, set := written.PersistentVolumeClaimSpec.Resources.Requests["storage"]; set && size.IsZero() {
				found.Add(sizeField, problem, v1beta1.DefaultZookeeperCacheVolumeSize).Fix(writeTheValue)
			}
		}
	},
}

// The operator puts the secrets on a service account, and never touches "default".
var pullSecretsIgnored = &validation.Rule{
	ID: "pull-secrets-ignored", Severity: validation.Warn,
	Consequence: `Pull secrets do nothing with the "default" service account, so a private image cannot be pulled.`,
	Remedy:      "Set serviceAccountName. The operator creates that account with the secrets.",
	Example:     `spec: {pod: {imagePullSecrets: [{name: registry}]}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if len(c.Spec.Pod.ImagePullSecrets) > 0 && c.Spec.Pod.ServiceAccountName == "default" {
			found.Add(pullSecretsField, `these are ignored with the "default" service account, so a private image cannot be pulled`).
				Fix("set %s, and the operator creates that account", serviceAccountField)
		}
	},
}

// The label "app" is overwritten too, but charts set it all the time, and harmlessly.
var labelOverwritten = &validation.Rule{
	ID: "label-overwritten", Severity: validation.Warn, SafeToApply: true,
	Consequence: `The operator sets the label "kind" on pods and "uid" on PVCs, so a selector on your value matches none of them.`,
	Remedy:      "Use another key.",
	Example:     `spec: {pod: {labels: {kind: coordination}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		checkKind := func(at fieldpath.Path, labels map[string]string) {
			if kind, set := labels["kind"]; set && kind != "ZookeeperMember" {
				found.Add(at.Key("kind"), `on pods the operator replaces %s with "ZookeeperMember"`, quote(kind)).
					Fix("use another key")
			}
		}
		checkKind(labelsField, c.Spec.Labels)
		checkKind(podField.Child("labels"), c.Spec.Pod.Labels)
		if uid, set := c.Spec.Labels["uid"]; set && !c.IsEphemeral() {
			found.Add(labelsField.Key("uid"), "on PVCs the operator replaces %s with the cluster's UID", quote(uid)).
				Fix("use another key")
		}
	},
}

// Charts change these labels with every release, and nothing selects by them.
var versionLabels = []string{"helm.sh/chart", "chart", "app.kubernetes.io/version"}

// SyncService and SyncStatefulSet copy no labels.
var labelsChangeIgnored = &validation.Rule{
	ID: "labels-change-ignored", Severity: validation.Warn,
	Consequence: "An edit of labels restarts the members with the new ones. The Services, the ConfigMap, the " +
		"PodDisruptionBudget and the StatefulSet itself keep the old, so a ServiceMonitor that selects by a new label " +
		"finds nothing.",
	Remedy:  "Label those objects with kubectl label. The operator leaves their labels alone.",
	Before:  `spec: {labels: {team: search}}`,
	Example: `spec: {labels: {team: payments}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		was, now := maps.Clone(u.Old.Spec.Labels), maps.Clone(u.Spec.Labels)
		for _, key := range versionLabels {
			delete(was, key)
			delete(now, key)
		}
		if !maps.Equal(was, now) && !isRefusedAt(u.Cluster, labelsField) &&
			!isRefusedAt(u.Old, labelsField) && !u.NoMemberRan() {
			found.Add(labelsField, "only the pods get the new labels, and the Services, the PodDisruptionBudget and the "+
				"StatefulSet keep their old labels").
				Fix("change those with kubectl label")
		}
	},
}
