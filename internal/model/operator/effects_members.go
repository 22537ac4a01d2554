package operator

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

const maxNamed = 100

var (
	replicasField      = specField.Child("replicas")
	storageTypeField   = specField.Child("storageType")
	reclaimPolicyField = specField.Child("persistence", "reclaimPolicy")
)

func (s *Stage) member(ordinal int) string { return s.Name + "-" + strconv.Itoa(ordinal) }

// members names the pods from one ordinal up to, but not including, another.
func (s *Stage) members(from, to int) (names []string) {
	for ordinal := from; ordinal < min(to, from+maxNamed); ordinal++ {
		names = append(names, s.member(ordinal))
	}
	return names
}

func (e Edit) creation() []Effect {
	size := sizeOf(e.New.StatefulSet)
	members := e.New.members(0, size)
	var objects, children []string
	for _, child := range e.New.Children.All() {
		objects = append(objects, child.Kind+"/"+child.Object.GetName())
		children = append(children, child.Kind+" "+child.Object.GetName())
	}
	return []Effect{
		newEffect(AddMembers, replicasField, ofKind("Pod", members...), "%s %s%s",
			plaintext.List(members, size), plural(size, "starts",
				"start"), e.onDisks(e.New.StatefulSet.Spec.VolumeClaimTemplates, 0, size)),
		newEffect(Update, specField, objects, "the operator creates the %s", plaintext.List(children, len(children))),
	}
}

// onDisks says what new members start on.
func (e Edit) onDisks(templates []corev1.PersistentVolumeClaim, from, to int) string {
	if len(templates) == 0 {
		return ", on ephemeral storage"
	}
	var found []string
	for _, ordinal := range slices.Sorted(maps.Keys(e.Live.PVCs)) {
		if pvc := e.Live.PVCs[ordinal]; pvc != nil && from <= ordinal && ordinal < to {
			found = append(found, pvc.Name)
		}
	}
	if len(found) > 0 {
		return fmt.Sprintf(", and %s, with old data, %s used again",
			plaintext.List(found, len(found)), plural(len(found), "is", "are"))
	}
	return fmt.Sprintf(", %swith a PVC of %s",
		plural(to-from, "", "each "), templates[0].Spec.Resources.Requests.Storage())
}

func (o outcome) scaling() []Effect {
	was, now := o.MembersBefore(), sizeOf(o.New.StatefulSet)
	if o.released != nil {
		was = sizeOf(o.runningStatefulSet())
	}
	isEdited := o.Old.Spec.Replicas != o.New.Spec.Replicas
	switch {
	case o.hold != nil && isEdited:
		return []Effect{newEffect(Ignored, replicasField, nil, "the ensemble stays at %d %s %s",
			was, plural(was, "member", "members"), o.hold.until)}
	case was == now && isEdited:
		return []Effect{newEffect(Ignored, replicasField, nil, "the StatefulSet never took the old value, so it has this one already")}
	case was == now:
		return nil
	}
	members, count := o.New.members(min(was, now), max(was, now)), max(was-now, now-was)
	opening := fmt.Sprintf("from %d to %d: %s", was, now, plaintext.List(members, count))
	wait := ""
	if ready, known := o.readiness(); known && !zookeeper.HasQuorum(ready, was) {
		wait = fmt.Sprintf("; with %d of %d members ready, the operator waits until a quorum is back", ready, was)
	}
	if now > was {
		disks := o.onDisks(o.runningStatefulSet().Spec.VolumeClaimTemplates, was, now)
		return []Effect{newEffect(AddMembers, replicasField, ofKind("Pod", members...), "%s %s%s%s",
			opening, plural(count, "joins", "join"), disks, wait)}
	}
	kept := ""
	if len(o.runningStatefulSet().Spec.VolumeClaimTemplates) > 0 && len(o.deletedDisks()) == 0 {
		kept = plural(count, ", and its PVC is kept", ", and their PVCs are kept")
	}
	return []Effect{newEffect(RemoveMembers, replicasField, ofKind("Pod", members...), "%s %s%s%s%s",
		opening, plural(count, "leaves", "leave"), kept, wait, o.clientsOn(now, was))}
}

// clientsOn names the clients of the members from one ordinal up to another, if the members have reported them.
func (e Edit) clientsOn(from, to int) (text string) {
	if e.Live.Ensemble == nil {
		return ""
	}
	for _, m := range e.Live.Ensemble.Members {
		if m.Ordinal < from || m.Ordinal >= to || len(m.Clients) == 0 {
			continue
		}
		var addresses []string
		for _, address := range slices.Compact(slices.SortedFunc(slices.Values(m.Clients), netip.Addr.Compare)) {
			addresses = append(addresses, address.String())
		}
		text += fmt.Sprintf("; %s has %d %s, from %s",
			m.Name, len(m.Clients), plural(len(m.Clients), "client", "clients"), plaintext.List(addresses, len(addresses)))
	}
	return text
}

// runsWithoutFinalizer reports whether the operator seems to run with its finalizers turned off.
func (s *Stage) runsWithoutFinalizer() bool {
	return s.UID != "" && s.Status.MetaRootCreated && !s.HasFinalizer
}

// LosesEphemeralData reports whether the members keep their data in their pods, so that it goes with a deletion.
func (e Edit) LosesEphemeralData() bool {
	return len(e.runningStatefulSet().Spec.VolumeClaimTemplates) == 0 && e.allOwnPVCs().count == 0
}

func (e Edit) allOwnPVCs() pvcList { return e.ownPVCs(0, func(string) bool { return true }) }

func (e Edit) deletion() []Effect {
	size := sizeOf(e.runningStatefulSet())
	members := e.Old.members(0, size)
	own := e.allOwnPVCs()
	var effects []Effect
	fate := ""
	switch {
	case e.LosesEphemeralData():
		effects = []Effect{newEffect(DeleteDisks, fieldpath.Parse("spec.storageType"), nil, "the data on ephemeral storage is lost")}
	case own.count == 0:
		fate = ", and no PVC is deleted"
	case !DeletesPVCs(&e.Old.Spec) || e.Old.runsWithoutFinalizer():
		fate = ", and " + own.inWords() + " kept"
	default:
		effects = own.effect(reclaimPolicyField)
	}
	if e.Old.HasFinalizer && !DeletesPVCs(&e.Old.Spec) {
		fate += "; the deletion waits until you remove the operator's finalizer"
	}
	return append(effects, newEffect(RemoveMembers, replicasField, ofKind("Pod", members...), "%s %s permanently%s",
		plaintext.List(members, size), plural(size, "stops", "stop"), fate))
}
