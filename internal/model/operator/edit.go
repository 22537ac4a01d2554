package operator

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
)

// Stage is a defaulted cluster before or after an edit, with what the operator renders for it.
type Stage struct {
	*v1beta1.ZookeeperCluster
	// Written is the spec before the operator's defaults.
	Written  *v1beta1.ZookeeperClusterSpec
	Children *Children
	// StatefulSet has Kubernetes' defaults.
	StatefulSet *appsv1.StatefulSet
	// HasFinalizer is set if the object has the operator's finalizer, which a manifest on disk never shows.
	HasFinalizer bool
	// IsPartial is set if a value of the spec could not be decoded, so that removing it looks like no change.
	IsPartial bool
	// Logging is the canonical JSON of spec.logging, if the operator has that field.
	Logging string
}

// Live is what is known of the existing children. Those that are unknown are assumed to follow the old spec.
type Live struct {
	StatefulSet *appsv1.StatefulSet
	// PVCs has the members' PVCs by ordinal, with nil for one that is known to be absent.
	PVCs map[int]*corev1.PersistentVolumeClaim
	// OtherPVCs carry the cluster's label "app", but are not named like a member's. A copy of a PVC may be among them.
	OtherPVCs []*corev1.PersistentVolumeClaim
	// KnowsEveryPVC is set if PVCs and OtherPVCs together hold every PVC with that label.
	KnowsEveryPVC bool
	// Pods has the members' pods by ordinal, as far as they are known to exist.
	Pods map[int]*corev1.Pod
	// Services has the cluster's Services by name.
	Services map[string]*corev1.Service
	// Account is the ServiceAccount that the new spec names.
	Account *corev1.ServiceAccount
	// Ensemble is what the members say, or nil.
	Ensemble *ensemble.Ensemble
	// StaysVoter comes with Ensemble. It tells whether a member that the edit removes fails to leave the voters.
	StaysVoter func(ordinal int) bool
	// NothingRuns is set if there is no StatefulSet, and no member has ever run.
	NothingRuns bool
	// PDBIsGone is set if the PodDisruptionBudget was deleted, so that the operator will create it again.
	PDBIsGone bool
}

// Edit is one write to a cluster. Old is nil on a create, and New on a deletion.
type Edit struct {
	Old, New *Stage
	Live     Live
	Operator Variant
}

// runningStatefulSet returns the StatefulSet as it is before the edit.
func (e Edit) runningStatefulSet() *appsv1.StatefulSet {
	if e.Live.StatefulSet != nil {
		return e.Live.StatefulSet
	}
	return e.Old.StatefulSet
}

// ReplacesPods reports whether an update gives every member a new pod, once the operator passes it on.
func (e Edit) ReplacesPods() bool {
	if e.restartsRegardless() {
		return true
	}
	// The old spec may never have taken effect.
	return !samePods(e.New.StatefulSet, e.Old.StatefulSet) &&
		(e.Live.StatefulSet == nil || !samePods(e.New.StatefulSet, e.Live.StatefulSet))
}

func (e Edit) triggersRestart() bool {
	return e.New.Spec.TriggerRollingRestart && !e.Old.Spec.TriggerRollingRestart
}

// restartsRegardless reports whether the operator changes the pods in a way that its rendered StatefulSet does not show.
func (e Edit) restartsRegardless() bool {
	return e.triggersRestart() || e.New.Logging != e.Old.Logging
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
	return sizeOf(e.runningStatefulSet())
}

func sizeOf(sts *appsv1.StatefulSet) int { return max(int(*sts.Spec.Replicas), 0) }

// HasMembers reports whether the status shows any, which that of a manifest on disk does not.
func HasMembers(status *v1beta1.ZookeeperClusterStatus) bool {
	return status.Replicas > 0 || status.ReadyReplicas > 0 || len(status.Members.Unready) > 0
}

// HasNeverFormed reports whether the operator cannot scale a cluster yet: it needs the znode that it creates once every
// member is ready.
func HasNeverFormed(z *v1beta1.ZookeeperCluster) bool {
	status := &z.Status
	return HasMembers(status) && !status.MetaRootCreated && status.CurrentVersion == "" &&
		status.ReadyReplicas < z.Spec.Replicas
}

// hold is a reason why the operator does not update the StatefulSet from the spec.
type hold struct {
	// until finishes the sentence "nothing reaches the StatefulSet …".
	until string
	// endedBy is the field whose edit ends the hold, if there is one.
	endedBy fieldpath.Path
	// The reconciler either skips the StatefulSet and its ServiceAccount, or fails there before it gets to the Services.
	skipsAccount, skipsServices bool
}

var (
	afterFailedUpgrade = &hold{until: "until the UpgradeFailed condition is cleared", skipsAccount: true}
	beforeFormed       = &hold{until: "while replicas differs, since the ensemble has never formed",
		endedBy: replicasField, skipsServices: true}
	withoutDataVolume = &hold{until: "while the spec asks for PVCs, which cannot be added to a StatefulSet",
		endedBy: storageTypeField, skipsServices: true}
)

// holdOn returns what keeps the old or the new spec from the StatefulSet, or nil.
func (e Edit) holdOn(s *Stage) *hold {
	running := e.runningStatefulSet()
	isData := func(volume corev1.Volume) bool { return volume.Name == dataVolume }
	switch {
	case e.Operator.HoldsAfterFailedUpgrade(&e.Old.Status, e.Live.StatefulSet):
		return afterFailedUpgrade
	case sizeOf(s.StatefulSet) != sizeOf(running) && HasNeverFormed(e.Old.ZookeeperCluster):
		return beforeFormed
	case len(running.Spec.VolumeClaimTemplates) == 0 &&
		!slices.ContainsFunc(s.StatefulSet.Spec.Template.Spec.Volumes, isData):
		return withoutDataVolume
	}
	return nil
}

const restartStamp = "restartTime"

// IsOwnRestart recognises the write with which the operator answers
// triggerRollingRestart: it resets the field, and stamps the pods.
func IsOwnRestart(old, now *v1beta1.ZookeeperClusterSpec) bool {
	if !old.TriggerRollingRestart || now.TriggerRollingRestart {
		return false
	}
	expected := *old
	expected.TriggerRollingRestart = false
	expected.Pod.Annotations = map[string]string{}
	maps.Copy(expected.Pod.Annotations, old.Pod.Annotations)
	expected.Pod.Annotations[restartStamp] = now.Pod.Annotations[restartStamp]
	return equality.Semantic.DeepEqual(&expected, now)
}

const dataVolume = "data"

// IsEphemeral reports whether a storageType gives the members no PVCs. The operator ignores its case.
func IsEphemeral(storageType string) bool { return strings.EqualFold(storageType, "ephemeral") }

// DeletesPVCs reports whether the operator deletes the PVCs of members that leave. It sets, and removes, its finalizer
// only then.
func DeletesPVCs(spec *v1beta1.ZookeeperClusterSpec) bool {
	return spec.Persistence == nil || spec.Persistence.VolumeReclaimPolicy == v1beta1.VolumeReclaimPolicyDelete
}
