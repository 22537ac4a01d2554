package operator

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// deletedDisks follows cleanupOrphanPVCs, which acts once as many members are ready as the spec asks for.
func (o outcome) deletedDisks() []Effect {
	size, wasRetaining := sizeOf(o.New.StatefulSet), !DeletesPVCs(&o.Old.Spec)
	cause := replicasField
	switch {
	case !DeletesPVCs(&o.New.Spec), o.hold != nil && int(o.Old.Status.ReadyReplicas) != size:
		return nil
	case o.Old.Spec.Replicas != o.New.Spec.Replicas || o.released != nil:
	case wasRetaining:
		cause = reclaimPolicyField
	default:
		return nil
	}
	var effects []Effect
	deleted := o.ownPVCs(size, func(name string) bool { return endsInOrdinalFrom(name, size) })
	if o.ownPVCsBelow(size)+deleted.count > size {
		effects = deleted.effect(cause)
	}
	if running := o.runningStatefulSet(); wasRetaining && !o.Live.KnowsEveryPVC &&
		len(running.Spec.VolumeClaimTemplates) > 0 {
		effects = append(effects, newEffect(DeleteDisks, reclaimPolicyField, nil,
			"any PVCs that an earlier scale-down left are deleted: look for %s and up", o.pvcName(max(size, sizeOf(running)))))
	}
	return effects
}

// endsInOrdinalFrom is the only test that the operator makes on a PVC's name before it deletes the PVC.
func endsInOrdinalFrom(name string, from int) bool {
	at := strings.LastIndex(name, "-")
	ordinal, err := strconv.Atoi(name[at+1:])
	return at >= 0 && err == nil && ordinal >= from
}

func (e Edit) pvcName(ordinal int) string { return dataVolume + "-" + e.Old.member(ordinal) }

// pvcList counts some PVCs, and names the first few.
type pvcList struct {
	names []string
	count int
}

func (l *pvcList) add(name string) {
	l.count++
	if len(l.names) < maxNamed {
		l.names = append(l.names, name)
	}
}

func (l *pvcList) inWords() string {
	return plural(l.count, "the PVC ", "the PVCs ") + plaintext.List(l.names, l.count) + plural(l.count, " is", " are")
}

func (l *pvcList) effect(cause fieldpath.Path) []Effect {
	if l.count == 0 {
		return nil
	}
	return []Effect{newEffect(DeleteDisks, cause, ofKind("PersistentVolumeClaim", l.names...), "%s deleted", l.inWords())}
}

// isOwn is the operator's own test, which spares the PVCs that an earlier cluster of this name left.
func (e Edit) isOwn(pvc *corev1.PersistentVolumeClaim) bool {
	return e.Old.UID == "" || pvc.Labels["uid"] == string(e.Old.UID)
}

// makesOwnPVCs reports whether the PVCs that the StatefulSet makes are ones that the operator would delete.
func (e Edit) makesOwnPVCs() bool {
	templates := e.runningStatefulSet().Spec.VolumeClaimTemplates
	return len(templates) > 0 && e.isOwn(&templates[0])
}

// ownPVCs lists the PVCs that the operator treats as the cluster's: those of the members from an ordinal up, and any
// others that the function takes accepts.
func (e Edit) ownPVCs(from int, takes func(name string) bool) (list pvcList) {
	size := sizeOf(e.runningStatefulSet())
	// A member whose PVC was not read is assumed to have one. Beyond this ordinal, such PVCs are only counted.
	end := max(from, min(size, from+maxNamed))
	for ordinal := from; ordinal < end; ordinal++ {
		if pvc, known := e.Live.PVCs[ordinal]; pvc != nil && e.isOwn(pvc) || !known && e.makesOwnPVCs() {
			list.add(e.pvcName(ordinal))
		}
	}
	unseen := max(size-end, 0)
	for _, ordinal := range slices.Sorted(maps.Keys(e.Live.PVCs)) {
		if end <= ordinal && ordinal < size {
			unseen--
		}
		if pvc := e.Live.PVCs[ordinal]; ordinal >= end && pvc != nil && e.isOwn(pvc) {
			list.add(pvc.Name)
		}
	}
	for _, pvc := range e.Live.OtherPVCs {
		if pvc.Labels["uid"] != "" && e.isOwn(pvc) && takes(pvc.Name) {
			list.add(pvc.Name)
		}
	}
	if e.makesOwnPVCs() {
		list.count += unseen
	}
	return list
}

// ownPVCsBelow counts the PVCs that the members below an ordinal will have, including new members.
func (e Edit) ownPVCsBelow(size int) (count int) {
	seen := 0
	for ordinal, pvc := range e.Live.PVCs {
		if pvc == nil || ordinal >= size {
			continue
		}
		seen++
		if e.isOwn(pvc) {
			count++
		}
	}
	if e.makesOwnPVCs() {
		count += size - seen
	}
	return count
}
