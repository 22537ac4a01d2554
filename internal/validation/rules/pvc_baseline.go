package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// baseline is the storage that an edit is compared with: what really runs where that is known, and else the old spec.
type baseline struct {
	// template is the StatefulSet's volumeClaimTemplate, or nil if it has none.
	template *corev1.PersistentVolumeClaim
	pvcs     []*corev1.PersistentVolumeClaim
	// isGone is set if there is no StatefulSet, so that the operator makes one from the new spec.
	isGone bool
	// isRepair is set if the state shows that no member has run, and isUnmade if the operator has created nothing yet.
	isRepair, isUnmade bool
}

// operatorHasActed reports whether the state shows a child. Until it does, the operator may yet act on the old spec.
func operatorHasActed(u cluster.Update) bool {
	sts, _ := u.LiveStatefulSet()
	pvcs, _ := u.LivePVCs()
	hasConfig, _ := state.ConfigMaps.Has(u.State, u.ConfigMapName())
	return sts != nil || hasConfig || len(pvcs) > 0
}

func baselineOf(u cluster.Update) (base baseline) {
	if !u.Old.IsEphemeral() {
		base.template = &corev1.PersistentVolumeClaim{Spec: *u.Old.PVC()}
		base.template.Annotations = u.Old.Spec.Persistence.Annotations
	}
	if u.State == nil {
		return base
	}
	base.pvcs, _ = u.LivePVCs()
	sts, known := u.LiveStatefulSet()
	if sts != nil {
		base.template = nil
		if templates := sts.Spec.VolumeClaimTemplates; len(templates) > 0 {
			base.template = &templates[0]
		}
	}
	if sts == nil && known {
		base.isGone = operatorHasActed(u)
		base.isUnmade = !base.isGone
	}
	base.isRepair = known && u.NoMemberRan()
	return base
}

// allPVCs reports whether there are PVCs, and each passes a test.
func (b baseline) allPVCs(passes func(*corev1.PersistentVolumeClaim) bool) bool {
	return len(b.pvcs) > 0 &&
		!slices.ContainsFunc(b.pvcs, func(pvc *corev1.PersistentVolumeClaim) bool { return !passes(pvc) })
}

// cannotExpand is the test of the API server's PersistentVolumeClaimResize plugin.
func (b baseline) cannotExpand(snapshot *state.Snapshot) bool {
	pvcs := b.pvcs
	if len(pvcs) == 0 && plugins.NamesClass(b.template) {
		pvcs = append(pvcs, b.template)
	}
	return slices.ContainsFunc(pvcs, func(pvc *corev1.PersistentVolumeClaim) bool {
		class, known := state.StorageClasses.Get(snapshot, plugins.ClassOf(pvc))
		return known && (class == nil || !ptr.Deref(class.AllowVolumeExpansion, false))
	})
}

const repairRemedy = "If no member has ever run, make the edit, and then delete the Pending PVCs and the StatefulSet."

// adviseRepair gives the steps that carry out an edit of a cluster that never ran. They delete no PVC that has a
// volume. No procedure applies, since those are for running members.
func (b baseline) adviseRepair(u cluster.Update, found *validation.Collector, at fieldpath.Path) {
	if b.isUnmade {
		found.Add(at, "the operator has created nothing yet, but may still create a StatefulSet with the old value").
			Fix("if it does, delete that StatefulSet").Applies(pvcField).Procedure = ""
		return
	}
	var objects []string
	for _, pvc := range b.pvcs {
		if pvc.Status.Phase != corev1.ClaimPending {
			found.Add(at, "no member has run, but %s has its volume and keeps the old value", pvc.Name).
				Fix("delete that PVC if you do not need its data, and the StatefulSet").Applies(pvcField).Procedure = ""
			return
		}
		objects = append(objects, "pvc/"+pvc.Name)
	}
	// A PVC stays until its pod has gone with the StatefulSet, and no new pod takes one that is being deleted.
	objects = append(objects, "sts/"+u.Name)
	found.Add(at, "the StatefulSet keeps the old value").Fix("no member has run, so replace it").
		Run(u.Kubectl("delete", objects...)).Applies(pvcField).Procedure = ""
}
