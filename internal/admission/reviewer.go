// Package admission is the one way in for every command: defaults, rules and policy, in their order.
package admission

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Reviewer judges ZookeeperClusters as the API server's two phases would.
type Reviewer struct {
	Policy validation.Policy
	Image  defaulting.Image
}
