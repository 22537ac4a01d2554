package cluster

import (
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Pending says what has yet to happen before a stored cluster runs as its spec says, or returns "". That is no fault,
// unless it lasts. The members must have been asked.
func (c *Cluster) Pending() string {
	sts, _ := c.LiveStatefulSet()
	e := c.Ensemble
	switch old := len(c.OutdatedMembers()); {
	case c.Raw.BeingDeleted():
		return "it is being deleted"
	case !c.hasReached(sts):
		return "the spec has yet to reach the pods"
	case len(e.Members) != c.Members():
		return fmt.Sprintf("it has %s, and the spec asks for %d", plaintext.Count(len(e.Members), "pod"), c.Spec.Replicas)
	case old > 0:
		return fmt.Sprintf("a rolling restart has yet to replace %d of %d members", old, len(e.Members))
	}
	if child := c.staleChild(sts); child != "" {
		return "the spec has yet to reach the " + child
	}
	quorum := e.Quorum()
	for _, m := range e.Members {
		switch {
		case m.Pod.IsTerminating():
			return m.Name + " is terminating"
		case !m.Pod.IsReady:
			return m.Name + " is not Ready"
		case m.Role == ensemble.Unknown && !slices.Contains(quorum.Up, m.ID):
			return m.Name + " could not be asked"
		case m.Role == ensemble.NotServing && e.Works():
			return m.Name + " does not serve"
		case quorum.Size() > 0 && !slices.Contains(quorum.Up, m.ID):
			return m.Name + " does not vote"
		}
	}
	if len(quorum.Down) > 0 {
		return "a voter is down"
	}
	return ""
}

// IsRolling reports whether the members' pods are about to be replaced. The members must have been asked.
func (c *Cluster) IsRolling() bool {
	sts, _ := c.LiveStatefulSet()
	return !c.hasReached(sts) || len(c.OutdatedMembers()) > 0
}

// OutdatedMembers returns the members that lack the StatefulSet's latest template. The members must have been asked.
func (c *Cluster) OutdatedMembers() []*ensemble.Member {
	sts, _ := c.LiveStatefulSet()
	if sts == nil || sts.Status.UpdateRevision == "" {
		return nil
	}
	return c.Ensemble.Filter(func(m *ensemble.Member) bool { return m.Pod.Revision != sts.Status.UpdateRevision })
}

// staleChild names a child other than the StatefulSet that is known to be missing or behind the spec, or returns "".
func (c *Cluster) staleChild(sts *appsv1.StatefulSet) string {
	if sts == nil {
		return ""
	}
	// The operator writes the ConfigMap and the ServiceAccount before it labels the StatefulSet. Once the label is
	// current, a difference in those comes from a fork or a mutating webhook, as does any addition to a Service.
	passedOn, known := PassedOnVersion(sts)
	isBehind := known && passedOn != c.Metadata.ResourceVersion
	wanted := c.Children()
	if live, known := state.ConfigMaps.Get(c.State, wanted.ConfigMap.Name); known &&
		(live == nil || isBehind && !state.HasOperatorFiles(live, wanted.ConfigMap)) {
		return "ConfigMap " + wanted.ConfigMap.Name
	}
	if account := wanted.ServiceAccount; account != nil {
		if live, known := state.ServiceAccounts.Get(c.State, account.Name); known &&
			(live == nil || isBehind && !slices.Equal(live.ImagePullSecrets, account.ImagePullSecrets)) {
			return "ServiceAccount " + account.Name
		}
	}
	owned := c.servicesByName()
	for _, service := range wanted.Services() {
		if live, known := state.Services.Get(c.State, service.Name); known && live == nil ||
			owned[service.Name] != nil && (!operator.HasAllOf(live, service) || isBehind && !operator.IsSynced(live, service)) {
			return "Service " + service.Name
		}
	}
	if live, known := c.LivePDB(); known &&
		(live == nil || c.Operator.UpdatesPDB && !ptr.Equal(live.Spec.MaxUnavailable, wanted.PDB.Spec.MaxUnavailable)) {
		return "PodDisruptionBudget " + wanted.PDB.Name
	}
	return ""
}

// PassedOnVersion returns the cluster's resourceVersion with which the operator has last labelled a StatefulSet.
func PassedOnVersion(sts *appsv1.StatefulSet) (version uint64, known bool) {
	version, err := strconv.ParseUint(sts.Labels["owner-rv"], 10, 64)
	return version, err == nil
}

// hasReached reports whether the operator has passed the spec on, and the StatefulSet controller has seen that. Without
// a StatefulSet to go by, it assumes so.
func (c *Cluster) hasReached(sts *appsv1.StatefulSet) bool {
	if c.Spec.TriggerRollingRestart || sts == nil {
		return !c.Spec.TriggerRollingRestart
	}
	if seen := sts.Status.ObservedGeneration; *sts.Spec.Replicas != c.Spec.Replicas || seen > 0 && seen < sts.Generation {
		return false
	}
	// If the label is current, any difference comes from a fork or a mutating webhook.
	passedOn, known := PassedOnVersion(sts)
	return !known || passedOn == c.Metadata.ResourceVersion ||
		equality.Semantic.DeepEqual(&sts.Spec.Template, &c.StoredStatefulSet().Spec.Template)
}
