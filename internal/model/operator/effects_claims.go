package operator

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// deletedDisks follows cleanupOrphanPVCs, which acts once as many members are ready as the spec asks for.
func (o outcome) deletedDisks() []Effect {
	size, wasRetaining := sizeOf(o.New.Set), !DeletesClaims(&o.Old.Spec)
	cause := replicasField
	switch {
	case !DeletesClaims(&o.New.Spec), o.hold != nil && int(o.Old.Status.ReadyReplicas) != size:
		return nil
	case o.Old.Spec.Replicas != o.New.Spec.Replicas || o.released != nil:
	case wasRetaining:
		cause = reclaimPolicyField
	default:
		return nil
	}
	var effects []Effect
	doomed := o.ownClaims(size, func(name string) bool { return endsInOrdinalFrom(name, size) })
	if o.ownClaimsBelow(size)+doomed.count > size {
		effects = doomed.effect(cause)
	}
	if running := o.runningSet(); wasRetaining && !o.Live.KnowsEveryClaim && len(running.Spec.VolumeClaimTemplates) > 0 {
		effects = append(effects, newEffect(DeleteDisks, reclaimPolicyField, nil,
			"any claims that an earlier scale-down left are deleted: look for %s and up", o.claimName(max(size, sizeOf(running)))))
	}
	return effects
}

// endsInOrdinalFrom is all that the operator asks of a claim's name before it deletes the claim.
func endsInOrdinalFrom(name string, from int) bool {
	at := strings.LastIndex(name, "-")
	ordinal, err := strconv.Atoi(name[at+1:])
	return at >= 0 && err == nil && ordinal >= from
}

func (e Edit) claimName(ordinal int) string { return dataVolume + "-" + e.Old.member(ordinal) }

// claimList is some claims, of which only the first have their names listed.
type claimList struct {
	names []string
	count int
}

func (l *claimList) add(name string) {
	l.count++
	if len(l.names) < mostNamed {
		l.names = append(l.names, name)
	}
}

func (l *claimList) inWords() string {
	return plural(l.count, "the claim ", "the claims ") + inWords(l.names, l.count) + plural(l.count, " is", " are")
}

func (l *claimList) effect(cause fieldpath.Path) []Effect {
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

// ownClaims lists the claims that the operator takes for the cluster's: the members' from an ordinal up, and the others that takes picks.
func (e Edit) ownClaims(from int, takes func(name string) bool) (list claimList) {
	size := sizeOf(e.runningSet())
	// A member whose claim was not looked for is taken to have one. Past this ordinal those are only counted.
	end := max(from, min(size, from+mostNamed))
	for ordinal := from; ordinal < end; ordinal++ {
		if claim, known := e.Live.Claims[ordinal]; claim != nil && e.isOwn(claim) || !known && e.makesOwnClaims() {
			list.add(e.claimName(ordinal))
		}
	}
	unseen := max(size-end, 0)
	for _, ordinal := range slices.Sorted(maps.Keys(e.Live.Claims)) {
		if end <= ordinal && ordinal < size {
			unseen--
		}
		if claim := e.Live.Claims[ordinal]; ordinal >= end && claim != nil && e.isOwn(claim) {
			list.add(claim.Name)
		}
	}
	for _, claim := range e.Live.OtherClaims {
		if claim.Labels["uid"] != "" && e.isOwn(claim) && takes(claim.Name) {
			list.add(claim.Name)
		}
	}
	if e.makesOwnClaims() {
		list.count += unseen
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
