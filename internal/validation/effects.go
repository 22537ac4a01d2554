package validation

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/state"
)

func (c *Cluster) stage() *operator.Stage {
	if c == nil {
		return nil
	}
	return &operator.Stage{
		ZookeeperCluster: &c.ZookeeperCluster, Written: &c.Written, Children: c.Children(), Set: c.StoredSet(),
		HasFinalizer: c.Metadata.HasOperatorFinalizer, IsPartial: !c.IsWhole(specField),
	}
}

// rollout is as much of Edit as tells which pods are made. Every spec update asks that.
func (u Update) rollout() operator.Edit {
	live, _ := u.LiveSet()
	return operator.Edit{Old: u.Old.stage(), New: u.stage(), Live: operator.Live{Set: live}}
}

// Edit returns the create or the update as the operator will meet it.
func (u Update) Edit() operator.Edit {
	edit := u.rollout()
	edit.Live.Claims = u.claimsByOrdinal()
	edit.Live.Account, _ = state.ServiceAccounts.Get(u.State, u.Spec.Pod.ServiceAccountName)
	if u.Old != nil {
		budget, known := u.LiveBudget()
		edit.Live.BudgetIsGone = known && budget == nil && edit.Live.Set != nil
		edit.Live.NothingRuns = edit.Live.Set == nil && u.NoMemberRan()
		edit.Live.Services = u.servicesByName()
	}
	return edit
}

// servicesByName leaves out any without a controller, since the state has not kept its annotations.
func (c *Cluster) servicesByName() map[string]*corev1.Service {
	services := map[string]*corev1.Service{}
	for _, rendered := range c.Children().Services() {
		live, _ := state.Services.Get(c.State, rendered.Name)
		if live != nil && metav1.GetControllerOfNoCopy(live) != nil && c.IsChild(live) {
			services[live.Name] = live
		}
	}
	return services
}

// Deletion returns the cluster's deletion as the operator will meet it.
func (c *Cluster) Deletion() operator.Edit {
	live, _ := c.LiveSet()
	return operator.Edit{Old: c.stage(), Live: operator.Live{Set: live, Claims: c.claimsByOrdinal()}}
}

// claimsByOrdinal returns nil unless some claim exists: where no controller runs, an edit is tried as if the cluster did.
func (c *Cluster) claimsByOrdinal() map[int]*corev1.PersistentVolumeClaim {
	claims, exists := map[int]*corev1.PersistentVolumeClaim{}, false
	for ordinal := range state.MostMembers {
		claim, known := state.Claims.Get(c.State, state.ClaimName(c.Name, ordinal))
		exists = exists || claim != nil
		if claim != nil && claim.DeletionTimestamp != nil {
			claim = nil
		}
		if known {
			claims[ordinal] = claim
		}
	}
	if !exists {
		return nil
	}
	return claims
}
