package rules

import (
	"maps"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// The operator's SyncStatefulSet copies only replicas, the pod template and the
// update strategy. The claim template stays as it was created.

var storageTypeChanged = &validation.Rule{
	ID: "storage-type-changed", Severity: validation.Deny,
	Consequence: "A StatefulSet's claims cannot be added or removed. Going to persistence is refused at the StatefulSet, and going to " +
		"ephemeral restarts every pod on the same disks.",
	Remedy:  "Create a new cluster, and move the data.",
	Before:  `spec: {storageType: persistence}`,
	Example: `spec: {storageType: ephemeral}`,
	Change: func(u validation.Update, found *validation.Collector) {
		switch {
		case u.Old.IsEphemeral() && !u.IsEphemeral():
			found.Add(storageTypeField, `the StatefulSet cannot gain disks, so it would refuse this and every later edit: `+
				`keep "ephemeral", or create a new cluster`)
		case u.IsEphemeral() && !u.Old.IsEphemeral():
			found.Add(storageTypeField, `the StatefulSet cannot lose its disks, so every pod would restart for nothing: `+
				`keep "persistence", or create a new cluster`)
		}
	},
}

type claimCheck func(u validation.Update, was, now *corev1.PersistentVolumeClaimSpec, found *validation.Collector)

// claimRule runs check on updates that have a claim before and after.
func claimRule(check claimCheck) func(validation.Update, *validation.Collector) {
	return func(u validation.Update, found *validation.Collector) {
		if was, now := u.Old.Claim(), u.Claim(); was != nil && now != nil {
			check(u, was, now, found)
		}
	}
}

var diskShrunk = &validation.Rule{
	ID: "disk-shrunk", Severity: validation.Deny,
	Consequence: "Disks cannot shrink, and even new members get the size that the cluster was created with.",
	Remedy:      "Keep the size. To take back a growth that was never carried out, use the allow annotation.",
	Before:      `spec: {persistence: {spec: {resources: {requests: {storage: 20Gi}}}}}`,
	Example:     `spec: {persistence: {spec: {resources: {requests: {storage: 5Gi}}}}}`,
	Change: claimRule(func(_ validation.Update, was, now *corev1.PersistentVolumeClaimSpec, found *validation.Collector) {
		if from, to := was.Resources.Requests.Storage(), now.Resources.Requests.Storage(); to.Cmp(*from) < 0 {
			size := to.String()
			if size == v1beta1.DefaultZookeeperCacheVolumeSize {
				size += " (the default)"
			}
			found.Add(sizeField, "disks cannot shrink from %s to %s, so this would never take effect: "+
				"keep %[1]s, or create a new cluster", from, size)
		}
	}),
}

var diskGrown = &validation.Rule{
	ID: "disk-grown", Severity: validation.Warn,
	Consequence: "The operator resizes no disk, and even new members get the old size.",
	Remedy: "After this edit, raise the size of each claim, then delete the StatefulSet with --cascade=orphan. " +
		"The operator creates it anew around the running pods.",
	Before:  `spec: {persistence: {spec: {resources: {requests: {storage: 20Gi}}}}}`,
	Example: `spec: {persistence: {spec: {resources: {requests: {storage: 50Gi}}}}}`,
	Change: claimRule(func(u validation.Update, was, now *corev1.PersistentVolumeClaimSpec, found *validation.Collector) {
		if from, to := was.Resources.Requests.Storage(), now.Resources.Requests.Storage(); to.Cmp(*from) > 0 {
			found.Add(sizeField, `the disks stay at %s: patch each claim to %s, then run: kubectl delete sts --cascade=orphan %s`,
				from, to, target(u.Cluster))
		}
	}),
}

var storageClassChanged = &validation.Rule{
	ID: "storage-class-changed", Severity: validation.Deny,
	Consequence: "No disk changes its class, and even new members get the class that the cluster was created with.",
	Remedy: "Keep the class. If you are moving the disks by hand, or only naming the class that they already have, use the allow " +
		"annotation.",
	Before:  `spec: {persistence: {spec: {storageClassName: slow}}}`,
	Example: `spec: {persistence: {spec: {storageClassName: fast}}}`,
	Change: claimRule(func(_ validation.Update, was, now *corev1.PersistentVolumeClaimSpec, found *validation.Collector) {
		if ptr.Equal(was.StorageClassName, now.StorageClassName) {
			return
		}
		kept := "the default class"
		if was.StorageClassName != nil {
			kept = "the class " + quote(*was.StorageClassName)
		}
		found.Add(claimField.Child("storageClassName"), "all disks, new ones too, keep %s, so this would never take effect: "+
			"undo the edit, or create a new cluster", kept)
	}),
}

var claimChangeIgnored = &validation.Rule{
	ID: "claim-change-ignored", Severity: validation.Warn,
	Consequence: "Neither existing nor new claims follow an edit of the claim's annotations or spec.",
	Remedy:      "Edit the existing claims by hand. For new ones, delete the StatefulSet with --cascade=orphan.",
	Before:      `spec: {}`,
	Example:     `spec: {persistence: {annotations: {backup: daily}}}`,
	Change: claimRule(func(u validation.Update, was, now *corev1.PersistentVolumeClaimSpec, found *validation.Collector) {
		const advice = `no claim follows this edit: change the existing ones by hand, and for new ones run: ` +
			`kubectl delete sts --cascade=orphan %s`
		if !maps.Equal(u.Old.Spec.Persistence.Annotations, u.Spec.Persistence.Annotations) {
			found.Add(fieldpath.Parse("spec.persistence.annotations"), advice, target(u.Cluster))
		}
		if !equality.Semantic.DeepEqual(restOfClaim(*was), restOfClaim(*now)) {
			found.Add(claimField, advice, target(u.Cluster))
		}
	}),
}

// restOfClaim leaves out what has a rule of its own, and what only spells out a default.
func restOfClaim(claim corev1.PersistentVolumeClaimSpec) corev1.PersistentVolumeClaimSpec {
	claim.StorageClassName, claim.Resources.Requests = nil, nil
	if ptr.Deref(claim.VolumeMode, "") == corev1.PersistentVolumeFilesystem {
		claim.VolumeMode = nil
	}
	return claim
}

// deletesClaims is the condition under which the operator sets, and later removes, its finalizer.
func deletesClaims(c *validation.Cluster) bool {
	return c.Spec.Persistence == nil || c.Spec.Persistence.VolumeReclaimPolicy == v1beta1.VolumeReclaimPolicyDelete
}

// A manifest on disk does not show the finalizer that the operator has set.
func mayHaveFinalizer(c *validation.Cluster) bool {
	return !c.Metadata.IsStored || c.Metadata.HasOperatorFinalizer
}

var finalizerStranded = &validation.Rule{
	ID: "finalizer-stranded", Severity: validation.Warn,
	Consequence: "The operator removes its finalizer only under reclaimPolicy Delete, so deleting the cluster would hang.",
	Remedy:      "Remove " + decoding.OperatorFinalizer + " from metadata.finalizers, with this edit or after it.",
	Before:      `spec: {persistence: {reclaimPolicy: Delete}}`,
	Example:     `spec: {persistence: {reclaimPolicy: Retain}}`,
	Change: func(u validation.Update, found *validation.Collector) {
		if deletesClaims(u.Old) && !deletesClaims(u.Cluster) && mayHaveFinalizer(u.Cluster) {
			found.Add(fieldpath.Parse("spec.persistence.reclaimPolicy"), "the operator will never remove its finalizer now, so a "+
				"delete would hang: remove %s from metadata.finalizers", decoding.OperatorFinalizer)
		}
	},
}
