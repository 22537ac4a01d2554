package rules

import (
	"slices"

	"strings"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var noVolume = &validation.Rule{
	ID: "no-volume", Severity: validation.Warn,
	Consequence: "A PVC stays Pending, and its member with it: its storage class does not exist, there is no default " +
		"class, or the class makes no volumes and too few are free. The operator asks for ReadWriteOnce whatever the spec " +
		"says, so a volume that lists only other access modes does not count.",
	Remedy: "Name a class from \"kubectl get storageclass\", or add volumes. The StatefulSet keeps the class that it " +
		"was created with, so after a change of class delete it and its Pending PVCs.",
	Example: example(`spec: {persistence: {spec: {storageClassName: fsat}}}`,
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: csi.example.com}`,
		`{apiVersion: v1, kind: PersistentVolume, metadata: {name: other}, status: {phase: Bound}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		// A control plane with neither nodes nor classes is still being set up, or only for tests.
		isBare := state.StorageClasses.Count(u.State)+state.Nodes.Count(u.State) == 0
		if !state.StorageClasses.Known(u.State) || !state.PVs.Known(u.State) || isBare {
			return
		}
		for _, group := range newPVCs(u) {
			checkVolumes(u, group, found)
		}
	},
}

func checkVolumes(u cluster.Update, group pvcGroup, found *validation.Collector) {
	pvc := group.pvcs[0]
	name := plugins.ClassOf(pvc)
	class, _ := state.StorageClasses.Get(u.State, name)
	if pvc.Spec.VolumeName != "" || class != nil && class.Provisioner != plugins.NoProvisioner {
		return
	}
	bindable := plugins.CountBindable(group.pvcs, u.State)
	if bindable == len(group.pvcs) {
		return
	}
	at, stuck := group.field.Child("storageClassName"), group.members[bindable]
	switch {
	case countBindableInAnyMode(u, group) > bindable:
		found.Add(at, "free volumes fit only %d of %d new PVCs, since others lack the access mode %s, so %s would stay Pending",
			bindable, len(group.pvcs), pvc.Spec.AccessModes[0], stuck).
			Fix("add it to their accessModes")
	case bindable > 0 || class != nil || name == "" && plugins.NamesClass(pvc):
		found.Add(at, "nothing makes volumes for this class, and the free ones fit only %d of %d new PVCs, so %s "+
			"would stay Pending", bindable, len(group.pvcs), stuck).
			Fix("add volumes of %s", pvc.Spec.Resources.Requests.Storage())
	case name == "":
		found.Add(at, "there is no default storage class, and no free volume fits, so %s would stay Pending", stuck).
			Fix("name a class")
	default:
		found.Add(at, "there is no storage class %s, and no free volume fits, so %s would stay Pending", quote(name), stuck).
			Fix("name one that exists")
	}
}

func countBindableInAnyMode(u cluster.Update, group pvcGroup) int {
	pvcs := slices.Clone(group.pvcs)
	pvcs[0] = pvcs[0].DeepCopy()
	pvcs[0].Spec.AccessModes = nil
	return plugins.CountBindable(pvcs, u.State)
}

var claimsDiffer = &validation.Rule{
	ID: "claims-differ", Severity: validation.Warn, SafeToApply: true,
	Consequence: "A member takes any existing PVC of its name, with that PVC's size, class and data. " +
		"The operator never deletes the PVCs of an earlier cluster, even under reclaimPolicy Delete.",
	Remedy: "To keep the data, write the size and class that the PVCs have. Otherwise delete them before you create the " +
		"cluster. Never delete the PVC of a member that runs: to grow it, see disk-grown.",
	Example: example(`spec: {persistence: {spec: {resources: {requests: {storage: 50Gi}}}}}`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-zk-0}, spec: {resources: {requests: {storage: 20Gi}}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		pvcs, _ := u.LivePVCs()
		if len(pvcs) == 0 || u.IsEphemeral() {
			return
		}
		// While the StatefulSet exists, the rules about changes report this.
		sts, known := u.LiveStatefulSet()
		if u.Old != nil && (sts != nil || !known || u.Old.IsEphemeral()) {
			return
		}
		checkClass(u, pvcs, found)
		checkSize(u, pvcs, found)
		checkReclaim(u, pvcs, found)
	},
}

func checkClass(u cluster.Update, pvcs []*corev1.PersistentVolumeClaim, found *validation.Collector) {
	wanted := u.PVC().StorageClassName
	if wanted == nil || u.Old != nil && u.Old.PVC().StorageClassName != nil && *u.Old.PVC().StorageClassName == *wanted {
		return
	}
	for _, pvc := range pvcs {
		if !plugins.NamesClass(pvc) || plugins.ClassOf(pvc) == *wanted {
			continue
		}
		f := found.Add(classField, "the PVC %s exists with another class, and its member keeps it", pvc.Name)
		switch {
		case pvc.Status.Phase == corev1.ClaimPending:
			f.Fix("it is Pending, so delete it and its pod")
		case mayBeInUse(u, pvc):
			f.Fix("write its class")
		default:
			f.Fix("write its class, or delete it if you do not need its data")
		}
		return
	}
}

func checkSize(u cluster.Update, pvcs []*corev1.PersistentVolumeClaim, found *validation.Collector) {
	wanted := u.PVC().Resources.Requests.Storage()
	if u.Old != nil && u.Old.PVC().Resources.Requests.Storage().Equal(*wanted) {
		return
	}
	for _, pvc := range pvcs {
		size := pvc.Spec.Resources.Requests.Storage()
		wasGrown := size.Cmp(*wanted) > 0 && u.Old == nil && isOwnPVC(u, pvc)
		if size.Equal(*wanted) || wasGrown {
			continue
		}
		f := found.Add(sizeField, "the PVC %s exists with %s, and its member gets that and not %s", pvc.Name, size, wanted).
			Fix("write %s", size)
		switch {
		case !mayBeInUse(u, pvc):
			f.Fix("write %s, or delete the PVC if you do not need its data", size)
		case size.Cmp(*wanted) < 0:
			f.Fix("write %s, or grow it", size).Procedure = growADisk
		}
		return
	}
}

// mayBeInUse is false only for a PVC that no member has: the cluster is new, and has neither a StatefulSet nor that
// pod.
func mayBeInUse(u cluster.Update, pvc *corev1.PersistentVolumeClaim) bool {
	sts, _ := u.LiveStatefulSet()
	hasPod, _ := state.Pods.Has(u.State, strings.TrimPrefix(pvc.Name, "data-"))
	isUnread := state.Pods.Failed(u.State) || state.StatefulSets.Failed(u.State)
	return u.Old != nil || u.Metadata.IsStored || sts != nil || hasPod || isUnread
}

func isOwnPVC(u cluster.Update, pvc *corev1.PersistentVolumeClaim) bool {
	return u.UID != "" && pvc.Labels["uid"] == string(u.UID)
}

// The operator deletes the PVCs whose label uid is the cluster's.
func checkReclaim(u cluster.Update, pvcs []*corev1.PersistentVolumeClaim, found *validation.Collector) {
	if u.Old != nil || u.Spec.Persistence.VolumeReclaimPolicy != v1beta1.VolumeReclaimPolicyDelete {
		return
	}
	sts, _ := u.LiveStatefulSet()
	for _, pvc := range pvcs {
		mayBeOwn := mayRunAlready(u) && pvc.Labels["uid"] == string(sts.OwnerReferences[0].UID)
		if !isOwnPVC(u, pvc) && !mayBeOwn {
			found.Add(reclaimField, "the PVC %s is older than this cluster, so the operator will never delete it", pvc.Name).
				Fix("delete it yourself after the cluster")
			return
		}
	}
}

var claimsRetained = &validation.Rule{
	ID: "claims-retained", Severity: validation.Warn,
	Consequence: "A new member starts on the PVC that a removed one left, with the old member list on it, and fails to " +
		"rejoin.",
	Remedy: "Delete the PVCs of the added members before you scale up. Afterwards, delete each PVC together with its " +
		"pod, and the StatefulSet recreates both.",
	Before: `spec: {replicas: 3}`,
	Example: example(`spec: {replicas: 5}`, `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-zk-3, labels: {app: zk, uid: 3211a028}}
status: {phase: Bound}`),
	State: func(u cluster.Update, found *validation.Collector) {
		// Without the pods, a PVC that a member still has cannot be told from one that was left.
		if u.Old == nil || u.IsEphemeral() || state.Pods.Failed(u.State) {
			return
		}
		var objects []string
		for ordinal := u.FirstAdded(); ordinal < u.Members(); ordinal++ {
			pvc, _ := state.PVCs.Get(u.State, state.PVCName(u.Name, ordinal))
			if pvc == nil || pvc.Labels["uid"] == "" || pvc.DeletionTimestamp != nil || pvc.Status.Phase == corev1.ClaimPending {
				continue
			}
			// A member that has not left yet keeps its place.
			if runs, _ := state.Pods.Has(u.State, state.MemberName(u.Name, ordinal)); runs {
				continue
			}
			objects = append(objects, "pvc/"+pvc.Name, "pod/"+state.MemberName(u.Name, ordinal))
		}
		if len(objects) > 0 {
			found.Add(replicasField, "new members fail to rejoin on old disks such as %s",
				strings.TrimPrefix(objects[0], "pvc/")).
				Fix("delete them").Run(u.Kubectl("delete --ignore-not-found", objects...))
		}
	},
}
