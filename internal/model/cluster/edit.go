package cluster

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

func (c *Cluster) stage() *operator.Stage {
	if c == nil {
		return nil
	}
	return &operator.Stage{
		ZookeeperCluster: &c.ZookeeperCluster, Written: &c.Written, Children: c.Children(), Set: c.StoredSet(),
		HasFinalizer: c.Metadata.HasOperatorFinalizer, IsPartial: c.IsPartial(),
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
	u.addClaims(&edit.Live)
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
	edit := operator.Edit{Old: c.stage()}
	edit.Live.Set, _ = c.LiveSet()
	c.addClaims(&edit.Live)
	return edit
}

// addClaims leaves live.Claims nil if no claim exists, as on a test control plane. The usual ones are then assumed to.
func (c *Cluster) addClaims(live *operator.Live) {
	live.KnowsEveryClaim = state.Claims.HasLabelled(c.State)
	claims, exists := map[int]*corev1.PersistentVolumeClaim{}, false
	for ordinal := range state.MostMembers {
		if _, known := state.Claims.Get(c.State, state.ClaimName(c.Name, ordinal)); known {
			claims[ordinal] = nil
		}
	}
	for claim := range state.Claims.All(c.State) {
		ordinal, err := strconv.Atoi(strings.TrimPrefix(claim.Name, "data-"+c.Name+"-"))
		isMembers := err == nil && ordinal >= 0 && claim.Name == state.ClaimName(c.Name, ordinal)
		exists = exists || isMembers
		switch {
		case isMembers && claim.DeletionTimestamp != nil:
			claims[ordinal] = nil
		case isMembers:
			claims[ordinal] = claim
		case claim.DeletionTimestamp == nil && claim.Labels["app"] == c.Name:
			live.OtherClaims = append(live.OtherClaims, claim)
		}
	}
	if exists {
		live.Claims = claims
	}
}
