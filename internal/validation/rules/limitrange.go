package rules

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// effectiveResources returns the ZooKeeper container's resources.
func effectiveResources(c *validation.Cluster) corev1.ResourceRequirements {
	return c.Spec.Pod.Resources
}
