package rules

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// isDegraded reports whether the status shows a member that is down, as after an edit that went wrong.
func isDegraded(c *cluster.Cluster) bool {
	return c.Status.ReadyReplicas < c.Status.Replicas || len(c.Status.Members.Unready) > 0
}

// restarts reports whether an update replaces every member's pod.
func restarts(u cluster.Update) bool {
	return u.Spec.TriggerRollingRestart || u.ReplacesMembers()
}

var configNeedsRestart = &validation.Rule{
	ID: "config-needs-restart", Severity: validation.Warn, Procedure: changeConfig,
	Consequence: "Members read zoo.cfg only when they start, and an edit of config restarts none.",
	Remedy: "Change an entry of pod.annotations in the same edit, or of zookeeperPodPolicy.annotations in a SolrCloud. " +
		"Don't commit triggerRollingRestart: the operator resets it, so Flux or Argo CD would set it again, and restart " +
		"the members forever.",
	Before:  `spec: {config: {snapCount: 10000}}`,
	Example: `spec: {config: {snapCount: 20000}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		if equality.Semantic.DeepEqual(&u.Old.Spec.Conf, &u.Spec.Conf) || restarts(u) {
			return
		}
		annotations := phrase.Of("%s", podAnnotationsField)
		if u.Metadata.HasController {
			annotations = phrase.Of("the pods' annotations in the owner (zookeeperPodPolicy.annotations in a SolrCloud)").
				OrInSolrCloud("%s", podAnnotationsField)
		}
		found.Add(configField, "running members keep their old settings until they restart").
			Fix("to restart them, change any entry of %s, such as config-revision", annotations).Applies(configField)
	},
}

var restartFlagField = specField.Child("triggerRollingRestart")

var restartFlagInManifest = &validation.Rule{
	ID: "restart-flag-in-manifest", Severity: validation.Warn,
	Consequence: "The operator resets triggerRollingRestart once it has acted on it. Each later apply or sync of the " +
		"manifest sets it again, so under Flux or Argo CD the members restart forever.",
	Remedy: "Remove it, and change an entry of pod.annotations to restart the members. For a single restart, set it " +
		"with kubectl patch, which gets no warning.",
	Example: `spec: {triggerRollingRestart: true}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if !c.Spec.TriggerRollingRestart {
			return
		}
		if isApplied, _ := decoding.IsApplied(c.Raw, "spec", "triggerRollingRestart"); isApplied || found.Request.IsManifest {
			found.Add(restartFlagField,
				"the operator resets this, so each apply or sync of the manifest restarts every member again").
				Fix("remove it, and change an entry of %s instead", podAnnotationsField)
		}
	},
}

var ephemeralRestart = &validation.Rule{
	ID: "ephemeral-restart", Severity: validation.Warn,
	Consequence: "With ephemeral storage each restarted member starts empty, and may not get all the data back from the " +
		"others. A rolling restart has lost znodes while every member was Ready.",
	Remedy: `With three members or more, set forceSnapshotSync: "true" in additionalConfig, in this edit or before it. ` +
		`A single member always loses its data. For data that must last, use persistent storage.`,
	Before:  `spec: {storageType: ephemeral}`,
	Example: `spec: {storageType: ephemeral, image: {tag: 0.2.15}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		if !u.IsEphemeral() || !u.Old.IsEphemeral() || u.Old.Spec.TriggerRollingRestart || !restarts(u) || u.NoMemberRan() {
			return
		}
		// A leader that once joined as an observer sends an empty member only the latest changes, unless this forbids it.
		_, forced, _ := settingOf(u.Cluster, "forceSnapshotSync")
		switch {
		case zookeeper.ToleratedLosses(u.Old.Spec.Replicas) == 0:
			found.Add(restartCause(u), "this restarts the ensemble on empty disks, which loses its znodes").
				Fix("back them up first, or move to a cluster with persistent storage").
				FixInSolrCloud("back them up first, or move to a SolrCloud with %s", persistenceField)
		case !strings.EqualFold(forced, "true"):
			found.Add(restartCause(u),
				"this restarts every member on an empty disk, which can lose znodes while all look Ready").
				Fix(`set forceSnapshotSync: "true" in %s too`, additionalConfig)
		}
	},
}

func restartCause(u cluster.Update) fieldpath.Path {
	if u.Spec.TriggerRollingRestart {
		return restartFlagField
	}
	return firstChange(u, "replicas", "config", "maxUnavailableReplicas", "domainName",
		"adminServerService", "clientService", "headlessService")
}
