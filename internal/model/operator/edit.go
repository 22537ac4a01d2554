package operator

import (
	"bytes"
	"slices"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// Stage is a defaulted cluster before or after an edit, with what the operator renders for it.
type Stage struct {
	*v1beta1.ZookeeperCluster
	// Written is the spec before the operator's defaults.
	Written  *v1beta1.ZookeeperClusterSpec
	Children *Children
	// Set is the StatefulSet with Kubernetes' defaults.
	Set *appsv1.StatefulSet
	// HasFinalizer is about the operator's. A manifest on disk does not show it.
	HasFinalizer bool
	// IsPartial is set if the spec had a value that could not be read. Removing that shows as no change.
	IsPartial bool
}

// Live is what is known of the children that exist. Where it is silent, they are taken to follow the old spec.
type Live struct {
	Set *appsv1.StatefulSet
	// Claims has the members' claims by ordinal, with nil for one that is known to be absent.
	Claims map[int]*corev1.PersistentVolumeClaim
	// OtherClaims have the cluster's label app, and no member's name. A copy of a claim may be among them.
	OtherClaims []*corev1.PersistentVolumeClaim
	// KnowsEveryClaim is set if no claim with that label is missing from those two.
	KnowsEveryClaim bool
	// Services has them by name.
	Services map[string]*corev1.Service
	// Account is the ServiceAccount that the new spec names.
	Account *corev1.ServiceAccount
	// NothingRuns is set if there is no StatefulSet, and no member has ever run.
	NothingRuns bool
	// BudgetIsGone is set if the operator will make the disruption budget anew.
	BudgetIsGone bool
}

// Edit is one write to a cluster. Old is nil on a create, and New on a deletion.
type Edit struct {
	Old, New *Stage
	Live     Live
}

// runningSet returns the StatefulSet as it is before the edit.
func (e Edit) runningSet() *appsv1.StatefulSet {
	if e.Live.Set != nil {
		return e.Live.Set
	}
	return e.Old.Set
}

// ReplacesPods reports whether an update gives every member a new pod, once the operator passes it on.
func (e Edit) ReplacesPods() bool {
	if e.triggersRestart() {
		return true
	}
	// The old spec may never have taken effect.
	return !samePods(e.New.Set, e.Old.Set) && (e.Live.Set == nil || !samePods(e.New.Set, e.Live.Set))
}

func (e Edit) triggersRestart() bool {
	return e.New.Spec.TriggerRollingRestart && !e.Old.Spec.TriggerRollingRestart
}

// samePods compares the stored bytes, as the StatefulSet controller does: 1Gi for 1073741824 restarts every pod.
func samePods(a, b *appsv1.StatefulSet) bool {
	// Kubernetes' generated encoders have no failing path.
	first, _ := a.Spec.Template.Marshal()
	second, _ := b.Spec.Template.Marshal()
	return bytes.Equal(first, second)
}

// MembersBefore returns the size from which an update scales.
func (e Edit) MembersBefore() int {
	if e.Old.Spec.Replicas == e.New.Spec.Replicas {
		return max(int(e.Old.Spec.Replicas), 0)
	}
	return sizeOf(e.runningSet())
}

func sizeOf(set *appsv1.StatefulSet) int { return max(int(*set.Spec.Replicas), 0) }

// HasMembers reports whether the status shows any, which that of a manifest on disk does not.
func HasMembers(status *v1beta1.ZookeeperClusterStatus) bool {
	return status.Replicas > 0 || status.ReadyReplicas > 0 || len(status.Members.Unready) > 0
}

// HasNeverFormed reports whether the operator cannot scale a cluster yet: it needs the znode that it creates once every member is ready.
func HasNeverFormed(z *v1beta1.ZookeeperCluster) bool {
	status := &z.Status
	return HasMembers(status) && !status.MetaRootCreated && status.CurrentVersion == "" && status.ReadyReplicas < z.Spec.Replicas
}

// hold is why the operator does not pass a spec on to the StatefulSet.
type hold struct {
	// until completes "nothing reaches the StatefulSet".
	until string
	// endedBy is the field whose edit lets the spec through, if one does.
	endedBy fieldpath.Path
	// The reconciler either skips the StatefulSet with its ServiceAccount, or fails there and never gets to the Services.
	skipsAccount, skipsServices bool
}

var (
	afterFailedUpgrade = &hold{until: "until the UpgradeFailed condition is cleared", skipsAccount: true}
	beforeFormed       = &hold{until: "while replicas differs, since the ensemble has never formed", endedBy: replicasField, skipsServices: true}
	withoutDataVolume  = &hold{until: "while the spec asks for disks that it cannot gain", endedBy: storageTypeField, skipsServices: true}
)

// holdOn returns what keeps the old or the new spec from the StatefulSet, or nil.
func (e Edit) holdOn(s *Stage) *hold {
	running := e.runningSet()
	isData := func(volume corev1.Volume) bool { return volume.Name == dataVolume }
	switch {
	case e.Old.Status.IsClusterInUpgradeFailedState():
		return afterFailedUpgrade
	case sizeOf(s.Set) != sizeOf(running) && HasNeverFormed(e.Old.ZookeeperCluster):
		return beforeFormed
	case len(running.Spec.VolumeClaimTemplates) == 0 && !slices.ContainsFunc(s.Set.Spec.Template.Spec.Volumes, isData):
		return withoutDataVolume
	}
	return nil
}
