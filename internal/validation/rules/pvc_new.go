package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// pvcGroup is the PVCs that an edit has Kubernetes make from one template, and the member of each.
type pvcGroup struct {
	// field holds the template's spec.
	field   fieldpath.Path
	pvcs    []*corev1.PersistentVolumeClaim
	members []string
}

func (g *pvcGroup) sizeField() fieldpath.Path {
	return g.field.Child("resources", "requests").Key("storage")
}

func (g *pvcGroup) add(u cluster.Update, template corev1.PersistentVolumeClaim, name, member string) {
	template.Name, template.Namespace = name, u.Namespace
	g.pvcs = append(g.pvcs, plugins.DefaultPVC(&template, u.State))
	g.members = append(g.members, member)
}

// newPVCs returns the PVCs of the members' disks and of ephemeral volumes that do not exist yet. No group is empty.
func newPVCs(u cluster.Update) (groups []pvcGroup) {
	if state.PVCs.Failed(u.State) || u.Problems().NoPods {
		return nil
	}
	if disks := newDisks(u); len(disks.pvcs) > 0 {
		groups = append(groups, disks)
	}
	for i := range u.Spec.Volumes {
		volume := &u.Spec.Volumes[i]
		if volume.Ephemeral == nil || volume.Ephemeral.VolumeClaimTemplate == nil ||
			volume.Name == "data" || len(groups) == maxPerRule {
			continue
		}
		if group := newEphemeralPVCs(u, i); len(group.pvcs) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

func newDisks(u cluster.Update) pvcGroup {
	group := pvcGroup{field: pvcField}
	templates, first := u.StoredStatefulSet().Spec.VolumeClaimTemplates, u.FirstAdded()
	isRepair := u.Old != nil && !equality.Semantic.DeepEqual(u.PVC(), u.Old.PVC()) && u.NoMemberRan()
	if live, _ := u.LiveStatefulSet(); isRepair {
		first = 0
	} else if live != nil && u.Old != nil {
		// New members get the template that the StatefulSet was created with.
		templates = live.Spec.VolumeClaimTemplates
	}
	if len(templates) == 0 {
		return group
	}
	for ordinal := first; ordinal < u.Members(); ordinal++ {
		name := state.PVCName(u.Name, ordinal)
		if exists, _ := state.PVCs.Has(u.State, name); !exists {
			group.add(u, templates[0], name, state.MemberName(u.Name, ordinal))
		}
	}
	return group
}

// newEphemeralPVCs leaves out the members that have such a PVC already, and release it as they restart.
func newEphemeralPVCs(u cluster.Update, index int) pvcGroup {
	volume := &u.Spec.Volumes[index]
	group := pvcGroup{field: volumesField.Index(index).Child("ephemeral", "volumeClaimTemplate", "spec")}
	first := u.FirstAdded()
	if u.Old != nil && !hasVolume(u.Old, volume.Name) {
		first = 0
	}
	template := corev1.PersistentVolumeClaim{ObjectMeta: volume.Ephemeral.VolumeClaimTemplate.ObjectMeta}
	template.Spec = volume.Ephemeral.VolumeClaimTemplate.Spec
	for ordinal := first; ordinal < u.Members(); ordinal++ {
		member := state.MemberName(u.Name, ordinal)
		if runs, _ := state.Pods.Has(u.State, member); !runs || u.Old != nil {
			group.add(u, template, member+"-"+volume.Name, member)
		}
	}
	return group
}

func hasVolume(c *cluster.Cluster, name string) bool {
	return slices.ContainsFunc(c.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == name })
}
