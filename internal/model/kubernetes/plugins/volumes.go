package plugins

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// NoProvisioner is the provisioner of a class whose volumes are all made by hand.
const NoProvisioner = storagehelpers.NotSupportedProvisioner

// CountBindable returns how many of some equal claims would find an existing volume, wherever their pods run.
func CountBindable(claims []*corev1.PersistentVolumeClaim, around *state.Snapshot) (count int) {
	volumes := slices.Collect(state.Volumes.All(around))
	// With no node, the library leaves access modes to its caller.
	volumes = slices.DeleteFunc(volumes, func(v *corev1.PersistentVolume) bool { return !storagehelpers.CheckAccessModes(claims[0], v) })
	taken := map[string]*corev1.PersistentVolume{}
	for _, claim := range claims {
		isBound := func(v *corev1.PersistentVolume) bool {
			owner := v.Spec.ClaimRef
			return v.Status.Phase == corev1.VolumeBound && owner != nil && owner.Namespace == claim.Namespace && owner.Name == claim.Name
		}
		// Files may have volumes and no PVCs. A volume that is bound to this name then shows that the PVC exists.
		if _, known := state.Claims.Get(around, claim.Name); !known && slices.ContainsFunc(volumes, isBound) {
			count++
			continue
		}
		// It fails on a malformed selector, over which the claim is refused anyway.
		volume, _ := storagehelpers.FindMatchingVolume(claim, volumes, nil, taken, false, true)
		if volume != nil {
			taken[volume.Name] = volume
			count++
		}
	}
	return count
}
