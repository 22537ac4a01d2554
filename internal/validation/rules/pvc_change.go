package rules

import (
	"maps"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// The operator's SyncStatefulSet copies only replicas, the pod template and the update strategy. The
// volumeClaimTemplate stays as it was created.

var storageTypeChanged = &validation.Rule{
	ID: "storage-type-changed", Severity: validation.Deny, HarmsNoMember: true,
	Consequence: "A StatefulSet's PVCs cannot be added or removed. Going to persistence is refused at the StatefulSet, " +
		"and going to ephemeral restarts every pod on the same disks.",
	Remedy:  "Create a new cluster, and move the data. " + repairRemedy,
	Before:  `spec: {storageType: persistence}`,
	Example: `spec: {storageType: ephemeral}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		if u.Old.IsEphemeral() == u.IsEphemeral() {
			return
		}
		base := baselineOf(u)
		keepDisks := phrase.Of(`keep "persistence", or create a new cluster`).
			OrInSolrCloud("keep the disks with %s, or create a new SolrCloud", persistenceField)
		switch {
		case base.isGone:
			if u.IsEphemeral() && len(base.pvcs) > 0 {
				found.Add(storageTypeField, "the members would restart on empty disks, and leave their data behind in their PVCs").
					Fix("%s", keepDisks).HarmsMembers = true
			}
		case (base.template == nil) == u.IsEphemeral():
			// The old spec never took effect.
		case base.isRepair:
			base.adviseRepair(u, found, storageTypeField)
		case u.IsEphemeral():
			found.Add(storageTypeField, "every pod would restart on the same disks, because PVCs cannot be removed from a StatefulSet").
				Fix("%s", keepDisks)
		default:
			found.Add(storageTypeField, "this and every later edit would have no effect, because PVCs cannot be added to a StatefulSet").
				Fix(`keep "ephemeral", or create a new cluster`).
				FixInSolrCloud("stay without disks with %s: {}, or create a new SolrCloud", ephemeralField)
		}
	},
}

// pvcRule runs check on updates that have a PVC before and after, and a StatefulSet that keeps its template.
func pvcRule(check func(cluster.Update, baseline, *validation.Collector)) func(cluster.Update, *validation.Collector) {
	return func(u cluster.Update, found *validation.Collector) {
		if u.Old.IsEphemeral() || u.IsEphemeral() {
			return
		}
		if base := baselineOf(u); base.template != nil && !base.isGone {
			check(u, base, found)
		}
	}
}

func sizeOf(pvc *corev1.PersistentVolumeClaimSpec) *resource.Quantity {
	return pvc.Resources.Requests.Storage()
}

// resizes compares the size that an edit writes with the template's. It returns 0 if the edit leaves the size alone.
func resizes(u cluster.Update, base baseline) int {
	if sizeOf(u.PVC()).Equal(*sizeOf(u.Old.PVC())) {
		return 0
	}
	return sizeOf(u.PVC()).Cmp(*sizeOf(&base.template.Spec))
}

var diskShrunk = &validation.Rule{
	ID: "disk-shrunk", Severity: validation.Deny, HarmsNoMember: true,
	Consequence: "Disks cannot shrink, and even new members get the size that the cluster was created with.",
	Remedy: "Keep the size. Overrule the denial only to undo an increase that was never carried out, where the " +
		"StatefulSet cannot be seen. " + repairRemedy,
	Before:  `spec: {persistence: {spec: {resources: {requests: {storage: 20Gi}}}}}`,
	Example: `spec: {persistence: {spec: {resources: {requests: {storage: 5Gi}}}}}`,
	Change: pvcRule(func(u cluster.Update, base baseline, found *validation.Collector) {
		to := sizeOf(u.PVC())
		if resizes(u, base) >= 0 ||
			base.allPVCs(func(c *corev1.PersistentVolumeClaim) bool { return sizeOf(&c.Spec).Equal(*to) }) {
			return
		}
		if base.isRepair {
			base.adviseRepair(u, found, sizeField)
			return
		}
		size := phrase.Of("%s", to)
		if to.String() == v1beta1.DefaultZookeeperCacheVolumeSize {
			// Solr has a default of its own.
			size = phrase.Of("%s (the default)", to).OrInSolrCloud("%s", to)
		}
		found.Add(sizeField, "disks cannot shrink from %s to %s, so this would never take effect",
			sizeOf(&base.template.Spec), size).
			Fix("keep %s, or create a new %s", sizeOf(&base.template.Spec), clusterKind)
	}),
}

const deleteKeepingPods = "delete sts --cascade=orphan"

var diskGrown = &validation.Rule{
	ID: "disk-grown", Severity: validation.Warn, Procedure: growADisk,
	Consequence: "The operator resizes no disk, and even new members get the old size.",
	Remedy: "After this edit, raise the size of each PVC, then delete the StatefulSet with --cascade=orphan. " +
		"The operator recreates it around the running pods. The PVCs' class needs allowVolumeExpansion. " + repairRemedy,
	Before:  `spec: {persistence: {spec: {resources: {requests: {storage: 20Gi}}}}}`,
	Example: `spec: {persistence: {spec: {resources: {requests: {storage: 50Gi}}}}}`,
	Change: pvcRule(func(u cluster.Update, base baseline, found *validation.Collector) {
		from, to := sizeOf(&base.template.Spec), sizeOf(u.PVC())
		switch {
		case resizes(u, base) <= 0:
		case base.isRepair:
			base.adviseRepair(u, found, sizeField)
		case base.allPVCs(func(c *corev1.PersistentVolumeClaim) bool { return sizeOf(&c.Spec).Cmp(*to) >= 0 }):
			found.Add(sizeField, "the PVCs have grown, but new members would get %s", from).
				Fix("run").Run(u.Kubectl(deleteKeepingPods, u.Name)).Applies(pvcField, pvcAnnotationsField)
		case base.cannotExpand(u.State):
			found.Add(sizeField, "the disks stay at %s, and their storage class cannot expand them", from).
				Fix("set allowVolumeExpansion on the class, or move to a new %s", clusterKind)
		default:
			found.Add(sizeField, "the disks stay at %s", from).
				Fix("patch each PVC to %s, then run", to).Run(u.Kubectl(deleteKeepingPods, u.Name)).Applies(pvcField, pvcAnnotationsField)
		}
	}),
}

var storageClassChanged = &validation.Rule{
	ID: "storage-class-changed", Severity: validation.Deny, HarmsNoMember: true,
	Consequence: "No disk changes its class, and even new members get the class that the cluster was created with.",
	Remedy: "Keep the class. Overrule the denial only if you move the disks by hand, or name the class that they already " +
		"have where the PVCs cannot be seen. " + repairRemedy,
	Before:  `spec: {persistence: {spec: {storageClassName: slow}}}`,
	Example: `spec: {persistence: {spec: {storageClassName: fast}}}`,
	Change: pvcRule(func(u cluster.Update, base baseline, found *validation.Collector) {
		was, now := base.template.Spec.StorageClassName, u.PVC().StorageClassName
		if ptr.Equal(u.Old.PVC().StorageClassName, now) || ptr.Equal(was, now) {
			return
		}
		wanted := plugins.DefaultPVC(&corev1.PersistentVolumeClaim{Spec: *u.PVC()}, u.State).Spec.StorageClassName
		if wanted != nil &&
			base.allPVCs(func(c *corev1.PersistentVolumeClaim) bool { return plugins.ClassOf(c) == *wanted }) {
			return
		}
		at := classField
		if base.isRepair {
			base.adviseRepair(u, found, at)
			return
		}
		kept := "the default class"
		if was != nil {
			kept = "the class " + quote(*was)
		}
		found.Add(at, "all disks, new ones too, keep %s, so this would never take effect", kept).
			Fix("undo the edit, or create a new %s", clusterKind)
	}),
}

var claimChangeIgnored = &validation.Rule{
	ID: "claim-change-ignored", Severity: validation.Warn,
	Consequence: "Neither existing nor new PVCs get an edit of the PVC's annotations or spec.",
	Remedy: "Edit the existing PVCs by hand. For new ones, delete the StatefulSet with --cascade=orphan. " +
		repairRemedy,
	Before:  `spec: {}`,
	Example: `spec: {persistence: {annotations: {backup: daily}}}`,
	Change: pvcRule(func(u cluster.Update, base baseline, found *validation.Collector) {
		report := func(at fieldpath.Path) {
			if base.isRepair {
				base.adviseRepair(u, found, at)
				return
			}
			found.Add(at, "no PVC gets this edit").
				Fix("change the existing ones by hand, and for new ones run").Run(u.Kubectl(deleteKeepingPods, u.Name)).Applies(pvcField, pvcAnnotationsField)
		}
		annotations := u.Spec.Persistence.Annotations
		if !maps.Equal(annotations, u.Old.Spec.Persistence.Annotations) &&
			!maps.Equal(annotations, base.template.Annotations) {
			report(pvcAnnotationsField)
		}
		rest := restOfPVC(*u.PVC())
		isEdited := !equality.Semantic.DeepEqual(rest, restOfPVC(*u.Old.PVC()))
		if isEdited && !equality.Semantic.DeepEqual(rest, restOfPVC(base.template.Spec)) {
			report(pvcField)
		}
	}),
}

// restOfPVC leaves out what has a rule of its own, and what only spells out a default.
func restOfPVC(pvc corev1.PersistentVolumeClaimSpec) corev1.PersistentVolumeClaimSpec {
	pvc.StorageClassName, pvc.Resources.Requests = nil, nil
	if ptr.Deref(pvc.VolumeMode, "") == corev1.PersistentVolumeFilesystem {
		pvc.VolumeMode = nil
	}
	return pvc
}

// A manifest on disk does not show the finalizer that the operator has set.
func mayHaveFinalizer(c *cluster.Cluster) bool {
	return !c.Metadata.IsStored || c.Metadata.HasOperatorFinalizer
}

var finalizerStranded = &validation.Rule{
	ID: "finalizer-stranded", Severity: validation.Warn, Audit: findStrandedFinalizer,
	Consequence: "The operator removes its finalizer only under reclaimPolicy Delete, so deleting the cluster would hang.",
	Remedy:      "Remove " + decoding.OperatorFinalizer + " from metadata.finalizers, with this edit or after it.",
	Before:      `spec: {persistence: {reclaimPolicy: Delete}}`,
	Example:     `spec: {persistence: {reclaimPolicy: Retain}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		if operator.DeletesPVCs(&u.Old.Spec) && !operator.DeletesPVCs(&u.Spec) && mayHaveFinalizer(u.Cluster) {
			found.Add(reclaimField, "the operator will never remove its finalizer now, so a delete would hang").
				Fix("remove %s from metadata.finalizers", decoding.OperatorFinalizer).
				FixInSolrCloud("remove %s from the ZookeeperCluster's finalizers", decoding.OperatorFinalizer)
		}
	},
}
