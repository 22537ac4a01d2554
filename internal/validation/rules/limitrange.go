package rules

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// effectiveResources returns the resources of the ZooKeeper container after the defaults
// of the namespace's LimitRanges, or as written where none is known.
func effectiveResources(c *validation.Cluster) corev1.ResourceRequirements {
	if state.LimitRanges.Count(c.State) == 0 {
		return c.Spec.Pod.Resources
	}
	return plugins.DefaultResources(c.Spec.Pod.Resources, c.State)
}
