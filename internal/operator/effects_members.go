package operator

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

const mostNamed = 100

var (
	replicasField      = specField.Child("replicas")
	storageTypeField   = specField.Child("storageType")
	reclaimPolicyField = specField.Child("persistence", "reclaimPolicy")
)

func (s *Stage) member(ordinal int) string { return s.Name + "-" + strconv.Itoa(ordinal) }

// members names those from one ordinal up to, and without, another.
func (s *Stage) members(from, to int) (names []string) {
	for ordinal := from; ordinal < min(to, from+mostNamed); ordinal++ {
		names = append(names, s.member(ordinal))
	}
	return names
}

func (e Edit) creation() []Effect {
	size := sizeOf(e.New.Set)
	members := e.New.members(0, size)
	var objects, children []string
	for _, child := range e.New.Children.All() {
		objects = append(objects, child.Kind+"/"+child.Object.GetName())
		children = append(children, child.Kind+" "+child.Object.GetName())
	}
	return []Effect{
		newEffect(AddMembers, replicasField, ofKind("Pod", members...), "%s %s%s",
			inWords(members, size), plural(size, "starts", "start"), e.onDisks(e.New.Set.Spec.VolumeClaimTemplates, 0, size)),
		newEffect(Update, specField, objects, "the operator creates the %s", inWords(children, len(children))),
	}
}

// onDisks says what new members start on.
func (e Edit) onDisks(templates []corev1.PersistentVolumeClaim, from, to int) string {
	if len(templates) == 0 {
		return ", on ephemeral storage"
	}
	var found []string
	for _, ordinal := range slices.Sorted(maps.Keys(e.Live.Claims)) {
		if claim := e.Live.Claims[ordinal]; claim != nil && from <= ordinal && ordinal < to {
			found = append(found, claim.Name)
		}
	}
	if len(found) > 0 {
		return fmt.Sprintf(", and %s, with old data, %s used again", inWords(found, len(found)), plural(len(found), "is", "are"))
	}
	return fmt.Sprintf(", %swith a claim of %s", plural(to-from, "", "each "), templates[0].Spec.Resources.Requests.Storage())
}

func (o outcome) scaling() []Effect {
	was, now := o.MembersBefore(), sizeOf(o.New.Set)
	if o.released != nil {
		was = sizeOf(o.runningSet())
	}
	isEdited := o.Old.Spec.Replicas != o.New.Spec.Replicas
	switch {
	case o.hold != nil && isEdited:
		return []Effect{newEffect(Ignored, replicasField, nil, "the ensemble stays at %d %s %s", was, plural(was, "member", "members"), o.hold.until)}
	case was == now && isEdited:
		return []Effect{newEffect(Ignored, replicasField, nil, "the StatefulSet never took the old value, so it has this one already")}
	case was == now:
		return nil
	}
	members, count := o.New.members(min(was, now), max(was, now)), max(was-now, now-was)
	opening := fmt.Sprintf("from %d to %d: %s", was, now, inWords(members, count))
	wait := ""
	if ready, known := o.readiness(); known && ready <= was/2 {
		wait = fmt.Sprintf("; with %d of %d members ready, the operator waits until a quorum is back", ready, was)
	}
	if now > was {
		disks := o.onDisks(o.runningSet().Spec.VolumeClaimTemplates, was, now)
		return []Effect{newEffect(AddMembers, replicasField, ofKind("Pod", members...), "%s %s%s%s",
			opening, plural(count, "joins", "join"), disks, wait)}
	}
	kept := ""
	if len(o.runningSet().Spec.VolumeClaimTemplates) > 0 && len(o.deletedDisks()) == 0 {
		kept = plural(count, ", and its claim is kept", ", and their claims are kept")
	}
	return []Effect{newEffect(RemoveMembers, replicasField, ofKind("Pod", members...), "%s %s%s%s",
		opening, plural(count, "leaves", "leave"), kept, wait)}
}

// deletedDisks follows cleanupOrphanPVCs, which acts once as many members are ready as the spec asks for.
func (o outcome) deletedDisks() []Effect {
	size := sizeOf(o.New.Set)
	cause := replicasField
	switch {
	case !DeletesClaims(&o.New.Spec), o.hold != nil && int(o.Old.Status.ReadyReplicas) != size:
		return nil
	case o.Old.Spec.Replicas != o.New.Spec.Replicas || o.released != nil:
	case !DeletesClaims(&o.Old.Spec):
		// Earlier scale-downs may have left claims.
		cause = reclaimPolicyField
	default:
		return nil
	}
	doomed := o.ownClaims(size)
	if o.ownClaimsBelow(size)+doomed.count <= size {
		return nil
	}
	return doomed.effect(cause)
}

// claimList is some claims, of which only the first have their names listed.
type claimList struct {
	names []string
	count int
}

func (l claimList) inWords() string {
	return plural(l.count, "the claim ", "the claims ") + inWords(l.names, l.count) + plural(l.count, " is", " are")
}

func (l claimList) effect(cause fieldpath.Path) []Effect {
	if l.count == 0 {
		return nil
	}
	return []Effect{newEffect(DeleteDisks, cause, ofKind("PersistentVolumeClaim", l.names...), "%s deleted", l.inWords())}
}

// isOwn is the operator's test, by which it never deletes a claim that an earlier cluster of this name left.
func (e Edit) isOwn(claim *corev1.PersistentVolumeClaim) bool {
	return e.Old.UID == "" || claim.Labels["uid"] == string(e.Old.UID)
}

// makesOwnClaims reports whether the claims that the StatefulSet makes are ones that the operator would delete.
func (e Edit) makesOwnClaims() bool {
	templates := e.runningSet().Spec.VolumeClaimTemplates
	return len(templates) > 0 && e.isOwn(&templates[0])
}

// ownClaims lists the claims from an ordinal up that the operator takes for the cluster's.
func (e Edit) ownClaims(from int) (list claimList) {
	size, last := sizeOf(e.runningSet()), from
	for ordinal := range e.Live.Claims {
		last = max(last, ordinal+1)
	}
	last = max(last, min(size, from+mostNamed))
	for ordinal := from; ordinal < last; ordinal++ {
		claim, known := e.Live.Claims[ordinal]
		if claim != nil && e.isOwn(claim) || !known && ordinal < size && e.makesOwnClaims() {
			list.names = append(list.names, dataVolume+"-"+e.Old.member(ordinal))
		}
	}
	list.count = len(list.names)
	if e.makesOwnClaims() {
		list.count += max(size-last, 0)
	}
	return list
}

// ownClaimsBelow counts those that the members will have, new members too.
func (e Edit) ownClaimsBelow(size int) (count int) {
	seen := 0
	for ordinal, claim := range e.Live.Claims {
		if claim == nil || ordinal >= size {
			continue
		}
		seen++
		if e.isOwn(claim) {
			count++
		}
	}
	if e.makesOwnClaims() {
		count += size - seen
	}
	return count
}

// runsWithoutFinalizer is true under an operator whose finalizers are turned off.
func (s *Stage) runsWithoutFinalizer() bool {
	return s.UID != "" && s.Status.MetaRootCreated && !s.HasFinalizer
}

func (e Edit) deletion() []Effect {
	size := sizeOf(e.runningSet())
	members := e.Old.members(0, size)
	own := e.ownClaims(0)
	var effects []Effect
	fate := ""
	switch {
	case len(e.runningSet().Spec.VolumeClaimTemplates) == 0 && own.count == 0:
		fate = ", and the data on ephemeral storage is lost"
	case own.count == 0:
		fate = ", and no claim is deleted"
	case !DeletesClaims(&e.Old.Spec) || e.Old.runsWithoutFinalizer():
		fate = ", and " + own.inWords() + " kept"
	default:
		effects = own.effect(reclaimPolicyField)
	}
	if e.Old.HasFinalizer && !DeletesClaims(&e.Old.Spec) {
		fate += "; the deletion waits until you remove the operator's finalizer"
	}
	return append(effects, newEffect(RemoveMembers, replicasField, ofKind("Pod", members...), "%s %s for good%s",
		inWords(members, size), plural(size, "stops", "stop"), fate))
}
