package cluster

import (
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Pending says what has yet to happen before a stored cluster runs as its spec says, or returns "". That is no fault,
// unless it lasts. The members must have been asked.
func (c *Cluster) Pending() string {
	sts, _ := c.LiveStatefulSet()
	e := c.Ensemble
	switch old := c.oldPods(sts); {
	case c.Raw.BeingDeleted():
		return "it is being deleted"
	case !c.hasReached(sts):
		return "the spec has yet to reach the pods"
	case len(e.Members) != c.Members():
		return fmt.Sprintf("it has %s, and the spec asks for %d", plaintext.Count(len(e.Members), "pod"), c.Spec.Replicas)
	case old > 0:
		return fmt.Sprintf("a roll has yet to replace %d of %d members", old, len(e.Members))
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
	return !c.hasReached(sts) || c.oldPods(sts) > 0
}

func (c *Cluster) oldPods(sts *appsv1.StatefulSet) int {
	if sts == nil || sts.Status.UpdateRevision == "" {
		return 0
	}
	return len(c.Ensemble.Those(func(m *ensemble.Member) bool { return m.Pod.Revision != sts.Status.UpdateRevision }))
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
