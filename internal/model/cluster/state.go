package cluster

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// IsChild reports whether the operator made an object for a cluster of this name: this one, an earlier
// one, or one in a backup. Orphaning and restores drop the owner, so without one the operator's marks decide.
func (c *Cluster) IsChild(object metav1.Object) bool {
	if owner := metav1.GetControllerOf(object); owner != nil {
		return owner.Kind == api.Kind && owner.Name == c.Name
	}
	switch child := object.(type) {
	case *appsv1.StatefulSet:
		return child.Labels["owner-rv"] != "" || child.Spec.Template.Labels["kind"] == "ZookeeperMember"
	case *corev1.Service:
		return child.Labels["headless"] != "" && child.Labels["app"] == c.Name && child.Spec.Selector["app"] == c.Name
	case *corev1.ConfigMap:
		_, hasScript := child.Data["env.sh"]
		_, hasQuietLog := child.Data["log4j-quiet.properties"]
		return hasScript && hasQuietLog
	default:
		return false
	}
}

// LiveStatefulSet returns the cluster's StatefulSet. If that is nil, known says whether there certainly is none. A
// StatefulSet of that name that belongs to someone else counts as unknown.
func (c *Cluster) LiveStatefulSet() (sts *appsv1.StatefulSet, known bool) {
	sts, known = state.StatefulSets.Get(c.State, c.Name)
	if sts != nil && !c.IsChild(sts) {
		return nil, false
	}
	return sts, known
}

// LivePDB returns the cluster's PodDisruptionBudget, like LiveStatefulSet. The operator keeps any that has its name, so
// one that selects the members counts as its own.
func (c *Cluster) LivePDB() (pdb *policyv1.PodDisruptionBudget, known bool) {
	pdb, known = state.PDBs.Get(c.State, c.Name)
	if pdb != nil && !c.IsSelectedBy(pdb.Spec.Selector) {
		return nil, false
	}
	return pdb, known
}

// IsSelectedBy reports whether a selector matches the members. Nil matches nothing.
func (c *Cluster) IsSelectedBy(selector *metav1.LabelSelector) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(c.SentPod().Labels))
}

// Members returns the number of members that rules look at, starting from ordinal 0.
func (c *Cluster) Members() int { return min(int(c.Spec.Replicas), state.MaxMembers) }

// LivePVCs returns the members' PVCs that exist and are not being deleted, and whether that list is complete.
func (c *Cluster) LivePVCs() (pvcs []*corev1.PersistentVolumeClaim, known bool) {
	known = true
	for ordinal := range c.Members() {
		pvc, isKnown := state.PVCs.Get(c.State, state.PVCName(c.Name, ordinal))
		known = known && isKnown
		if pvc != nil && pvc.DeletionTimestamp == nil {
			pvcs = append(pvcs, pvc)
		}
	}
	return pvcs, known
}

// StoredStatefulSet returns the StatefulSet that the operator would send, with Kubernetes' defaults. Nobody may change
// it.
func (c *Cluster) StoredStatefulSet() *appsv1.StatefulSet {
	if c.statefulSet == nil {
		c.statefulSet = c.Children().StoredStatefulSet()
	}
	return c.statefulSet
}

// SentPod returns the last member's pod as the StatefulSet controller would send it. Nobody may change it.
func (c *Cluster) SentPod() *corev1.Pod {
	if c.sentPod == nil {
		c.sentPod, _ = operator.LastPod(c.StoredStatefulSet())
	}
	return c.sentPod
}

// AdmittedPod is SentPod with the defaults that admission plugins add in this namespace, such as a LimitRange's.
func (c *Cluster) AdmittedPod() *corev1.Pod {
	if c.admittedPod == nil {
		c.admittedPod = plugins.DefaultPod(c.SentPod(), c.State)
	}
	return c.admittedPod
}

// ReplacesMembers reports whether every member gets a new pod. It does on a create, where Old is nil.
func (u Update) ReplacesMembers() bool {
	if u.replacesMembers == nil {
		u.replacesMembers = new(u.Old == nil || u.rollout().ReplacesPods())
	}
	return *u.replacesMembers
}

// FirstAdded returns the first ordinal that the edit adds to the ensemble, or the new size if it adds none.
func (u Update) FirstAdded() int {
	if u.Old == nil {
		return 0
	}
	return min(u.rollout().MembersBefore(), max(int(u.Spec.Replicas), 0))
}

// CreatesPods reports whether the edit makes Kubernetes create any pod.
func (u Update) CreatesPods() bool {
	return u.FirstAdded() < int(u.Spec.Replicas) || u.ReplacesMembers()
}

// NoMemberRan reports whether an update repairs a cluster that never started, going by the old object or the state.
func (u Update) NoMemberRan() bool { return u.Old.NeverRan() || u.stateShowsNoRun() }

func (u Update) stateShowsNoRun() bool {
	if u.Old.statusShowsRun() || !u.Old.IsWhole(statusField) {
		return false
	}
	sts, known := u.LiveStatefulSet()
	if !known || sts != nil && sts.Status.ReadyReplicas > 0 || !state.Pods.Known(u.State) {
		return false
	}
	if sts == nil && state.Nodes.Known(u.State) && state.Nodes.Count(u.State) == 0 {
		// With no nodes, as on the demo's control plane, assume that the cluster runs, so that edits can be tried.
		return false
	}
	for ordinal := range max(u.Members(), u.Old.Members()) {
		pod, _ := state.Pods.Get(u.State, state.MemberName(u.Name, ordinal))
		if pod != nil && pod.Status.Phase != corev1.PodPending {
			return false
		}
	}
	if u.Old.IsEphemeral() || u.Old.Metadata.IsStored {
		return true
	}
	// A manifest has no status, so only a PVC shows that members have run and are gone for the moment.
	pvcs, known := u.LivePVCs()
	for _, pvc := range pvcs {
		if pvc.Status.Phase == corev1.ClaimBound {
			return false
		}
	}
	return known
}
