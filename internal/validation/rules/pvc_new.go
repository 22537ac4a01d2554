package rules

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// claimGroup is the claims that an edit has Kubernetes make from one template, and the member of each.
type claimGroup struct {
	// field holds the template's spec.
	field   fieldpath.Path
	claims  []*corev1.PersistentVolumeClaim
	members []string
}

func (g *claimGroup) sizeField() fieldpath.Path {
	return g.field.Child("resources", "requests").Key("storage")
}

func (g *claimGroup) add(u cluster.Update, template corev1.PersistentVolumeClaim, name, member string) {
	template.Name, template.Namespace = name, u.Namespace
	g.claims = append(g.claims, plugins.DefaultClaim(&template, u.State))
	g.members = append(g.members, member)
}

// newClaims returns the claims of the members' disks and of ephemeral volumes that do not exist yet. No group is empty.
func newClaims(u cluster.Update) (groups []claimGroup) {
	if state.Claims.Failed(u.State) || u.Problems().NoPods {
		return nil
	}
	if disks := newDisks(u); len(disks.claims) > 0 {
		groups = append(groups, disks)
	}
	for i := range u.Spec.Volumes {
		volume := &u.Spec.Volumes[i]
		if volume.Ephemeral == nil || volume.Ephemeral.VolumeClaimTemplate == nil || volume.Name == "data" || len(groups) == mostPerRule {
			continue
		}
		if group := newEphemeralClaims(u, i); len(group.claims) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

func newDisks(u cluster.Update) claimGroup {
	group := claimGroup{field: claimField}
	templates, first := u.StoredSet().Spec.VolumeClaimTemplates, u.FirstAdded()
	isRepair := u.Old != nil && !equality.Semantic.DeepEqual(u.Claim(), u.Old.Claim()) && u.NoMemberRan()
	if live, _ := u.LiveSet(); isRepair {
		first = 0
	} else if live != nil && u.Old != nil {
		// New members get the template that the StatefulSet was created with.
		templates = live.Spec.VolumeClaimTemplates
	}
	if len(templates) == 0 {
		return group
	}
	for ordinal := first; ordinal < u.Members(); ordinal++ {
		name := state.ClaimName(u.Name, ordinal)
		if exists, _ := state.Claims.Has(u.State, name); !exists {
			group.add(u, templates[0], name, state.MemberName(u.Name, ordinal))
		}
	}
	return group
}

// newEphemeralClaims leaves out the members that have such a claim already, and release it as they restart.
func newEphemeralClaims(u cluster.Update, index int) claimGroup {
	volume := &u.Spec.Volumes[index]
	group := claimGroup{field: volumesField.Index(index).Child("ephemeral", "volumeClaimTemplate", "spec")}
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
	for i := range c.Spec.Volumes {
		if c.Spec.Volumes[i].Name == name {
			return true
		}
	}
	return false
}
