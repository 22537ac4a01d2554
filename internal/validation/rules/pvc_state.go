package rules

import (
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
	Consequence: "A claim stays Pending, and its member with it: its storage class does not exist, there is no default class, " +
		"or the class makes no volumes and too few are free.",
	Remedy: "Name a class from \"kubectl get storageclass\", or add volumes. The StatefulSet keeps the class that it was created " +
		"with, so after a change of class delete it and its Pending claims.",
	Example: example(`spec: {persistence: {spec: {storageClassName: fsat}}}`,
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: csi.example.com}`,
		`{apiVersion: v1, kind: PersistentVolume, metadata: {name: other}, status: {phase: Bound}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		// A control plane with neither nodes nor classes is still being set up, or only for tests.
		isBare := state.StorageClasses.Count(u.State)+state.Nodes.Count(u.State) == 0
		if !state.StorageClasses.Known(u.State) || !state.Volumes.Known(u.State) || isBare {
			return
		}
		for _, group := range newClaims(u) {
			checkVolumes(u, group, found)
		}
	},
}

func checkVolumes(u cluster.Update, group claimGroup, found *validation.Collector) {
	claim := group.claims[0]
	name := plugins.ClassOf(claim)
	class, _ := state.StorageClasses.Get(u.State, name)
	if claim.Spec.VolumeName != "" || class != nil && class.Provisioner != plugins.NoProvisioner {
		return
	}
	bindable := plugins.CountBindable(group.claims, u.State)
	if bindable == len(group.claims) {
		return
	}
	at, stuck := group.field.Child("storageClassName"), group.members[bindable]
	switch {
	case bindable > 0 || class != nil || name == "" && plugins.NamesClass(claim):
		found.Add(at, "nothing makes volumes for this class, and the free ones fit only %d of %d new claims, so %s would stay Pending", bindable, len(group.claims), stuck).
			Fix("add volumes of %s", claim.Spec.Resources.Requests.Storage())
	case name == "":
		found.Add(at, "there is no default storage class, and no free volume fits, so %s would stay Pending", stuck).
			Fix("name a class")
	default:
		found.Add(at, "there is no storage class %s, and no free volume fits, so %s would stay Pending", quote(name), stuck).
			Fix("name one that exists")
	}
}

var claimsDiffer = &validation.Rule{
	ID: "claims-differ", Severity: validation.Warn,
	Consequence: "A member takes any existing claim of its name, with that claim's size, class and data. " +
		"The operator never deletes the claims of an earlier cluster, even under reclaimPolicy Delete.",
	Remedy: "To keep the data, write the size and class that the claims have. Otherwise delete them before you create the cluster. " +
		"Never delete the claim of a member that runs: to grow it, see disk-grown.",
	Example: example(`spec: {persistence: {spec: {resources: {requests: {storage: 50Gi}}}}}`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-zk-0}, spec: {resources: {requests: {storage: 20Gi}}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		claims, _ := u.LiveClaims()
		if len(claims) == 0 || u.IsEphemeral() {
			return
		}
		// While there is a StatefulSet, the rules about changes speak.
		set, known := u.LiveSet()
		if u.Old != nil && (set != nil || !known || u.Old.IsEphemeral()) {
			return
		}
		checkClass(u, claims, found)
		checkSize(u, claims, found)
		checkReclaim(u, claims, found)
	},
}

func checkClass(u cluster.Update, claims []*corev1.PersistentVolumeClaim, found *validation.Collector) {
	wanted := u.Claim().StorageClassName
	if wanted == nil || u.Old != nil && u.Old.Claim().StorageClassName != nil && *u.Old.Claim().StorageClassName == *wanted {
		return
	}
	for _, claim := range claims {
		if !plugins.NamesClass(claim) || plugins.ClassOf(claim) == *wanted {
			continue
		}
		f := found.Add(classField, "the claim %s exists with another class, and its member keeps it", claim.Name)
		switch {
		case claim.Status.Phase == corev1.ClaimPending:
			f.Fix("it is Pending, so delete it and its pod")
		case mayBeInUse(u, claim):
			f.Fix("write its class")
		default:
			f.Fix("write its class, or delete it if its data can go")
		}
		return
	}
}

func checkSize(u cluster.Update, claims []*corev1.PersistentVolumeClaim, found *validation.Collector) {
	wanted := u.Claim().Resources.Requests.Storage()
	if u.Old != nil && u.Old.Claim().Resources.Requests.Storage().Equal(*wanted) {
		return
	}
	for _, claim := range claims {
		size := claim.Spec.Resources.Requests.Storage()
		wasGrown := size.Cmp(*wanted) > 0 && u.Old == nil && isOwnClaim(u, claim)
		if size.Equal(*wanted) || wasGrown {
			continue
		}
		f := found.Add(sizeField, "the claim %s exists with %s, and its member gets that and not %s", claim.Name, size, wanted).
			Fix("write %s", size)
		switch {
		case !mayBeInUse(u, claim):
			f.Fix("write %s, or delete the claim if its data can go", size)
		case size.Cmp(*wanted) < 0:
			f.Fix(`write %s, or grow it as "webhook rules disk-grown" says`, size)
		}
		return
	}
}

// mayBeInUse is false only for a claim that no member has: the cluster is new, and has neither a StatefulSet nor that pod.
func mayBeInUse(u cluster.Update, claim *corev1.PersistentVolumeClaim) bool {
	set, _ := u.LiveSet()
	hasPod, _ := state.Pods.Has(u.State, strings.TrimPrefix(claim.Name, "data-"))
	isUnread := state.Pods.Failed(u.State) || state.StatefulSets.Failed(u.State)
	return u.Old != nil || u.Metadata.IsStored || set != nil || hasPod || isUnread
}

func isOwnClaim(u cluster.Update, claim *corev1.PersistentVolumeClaim) bool {
	return u.UID != "" && claim.Labels["uid"] == string(u.UID)
}

// The operator deletes the claims whose label uid is the cluster's.
func checkReclaim(u cluster.Update, claims []*corev1.PersistentVolumeClaim, found *validation.Collector) {
	if u.Old != nil || u.Spec.Persistence.VolumeReclaimPolicy != v1beta1.VolumeReclaimPolicyDelete {
		return
	}
	set, _ := u.LiveSet()
	for _, claim := range claims {
		mayBeOwn := mayRunAlready(u) && claim.Labels["uid"] == string(set.OwnerReferences[0].UID)
		if !isOwnClaim(u, claim) && !mayBeOwn {
			found.Add(reclaimField, "the claim %s is older than this cluster, so the operator will never delete it", claim.Name).
				Fix("do so yourself when the cluster is gone")
			return
		}
	}
}

var claimsRetained = &validation.Rule{
	ID: "claims-retained", Severity: validation.Warn,
	Consequence: "A new member starts on the claim that a removed one left, with the old membership on it, and fails to rejoin.",
	Remedy: "Delete the claims of the added members before you scale up. Afterwards, delete each claim together with its pod, " +
		"and the StatefulSet creates both anew.",
	Before: `spec: {replicas: 3}`,
	Example: example(`spec: {replicas: 5}`, `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-zk-3, labels: {app: zk, uid: 3211a028}}
status: {phase: Bound}`),
	State: func(u cluster.Update, found *validation.Collector) {
		// Without the pods, a claim that a member still has cannot be told from one that was left.
		if u.Old == nil || u.IsEphemeral() || state.Pods.Failed(u.State) {
			return
		}
		var objects []string
		for ordinal := u.FirstAdded(); ordinal < u.Members(); ordinal++ {
			claim, _ := state.Claims.Get(u.State, state.ClaimName(u.Name, ordinal))
			if claim == nil || claim.Labels["uid"] == "" || claim.DeletionTimestamp != nil || claim.Status.Phase == corev1.ClaimPending {
				continue
			}
			// A member that has not left yet keeps its place.
			if runs, _ := state.Pods.Has(u.State, state.MemberName(u.Name, ordinal)); runs {
				continue
			}
			objects = append(objects, "pvc/"+claim.Name, "pod/"+state.MemberName(u.Name, ordinal))
		}
		if len(objects) > 0 {
			found.Add(replicasField, "new members fail to rejoin on old disks such as %s", strings.TrimPrefix(objects[0], "pvc/")).
				Fix("delete them").Run(u.Kubectl("delete --ignore-not-found", objects...))
		}
	},
}
