package cluster

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// IgnoredKinds returns the kinds of object on which no finding about this update of a stored cluster depends, so that the
// webhook need not read them. It uses only the two specs, and errs towards reading.
func (u Update) IgnoredKinds() []*state.Kind {
	if u.Old == nil || !u.Old.Metadata.IsStored || u.IsPartial() || u.Old.IsPartial() {
		return nil
	}
	was, now := &u.Old.Spec, &u.Spec
	if was.Replicas != now.Replicas || was.StorageType != now.StorageType || !equality.Semantic.DeepEqual(was.Persistence, now.Persistence) ||
		was.MaxUnavailableReplicas != now.MaxUnavailableReplicas || was.AdminServerService.External != now.AdminServerService.External {
		return nil
	}
	ignored := []*state.Kind{state.Services.Kind}
	if was.Pod.ServiceAccountName == now.Pod.ServiceAccountName && slices.Equal(was.Pod.ImagePullSecrets, now.Pod.ImagePullSecrets) {
		ignored = append(ignored, state.ServiceAccounts.Kind)
	}
	if len(now.Volumes) == 0 {
		ignored = append(ignored, state.PVCs.Kind)
	}
	if (operator.Edit{Old: u.Old.stage(), New: u.stage()}).ReplacesPods() {
		return ignored
	}
	ignored = append(ignored,
		state.PVCs.Kind, state.ConfigMaps.Kind, state.Quotas.Kind, state.LimitRanges.Kind, state.NetworkPolicies.Kind, state.PDBs.Kind)
	if u.Old.statusShowsRun() {
		ignored = append(ignored, state.Pods.Kind)
	}
	return ignored
}

// statusShowsRun reports whether the status shows that a member has run.
func (c *Cluster) statusShowsRun() bool {
	return c.Status.MetaRootCreated || c.Status.ReadyReplicas > 0 || c.Status.CurrentVersion != ""
}
