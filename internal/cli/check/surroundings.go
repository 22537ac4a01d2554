package check

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// Surroundings is the Kubernetes cluster to which manifests would be applied.
type Surroundings interface {
	state.Source
	// Namespace is where a manifest goes that names none. It is empty if nothing tells.
	Namespace() string
	// Stored returns the JSON of a cluster in v1beta1, or nil if none is known. It fails if there may be one that it cannot read.
	Stored(ctx context.Context, namespace, name string) ([]byte, error)
	// Unseen says what was wanted so far and could not be read. Each note completes "could not see".
	Unseen() []string
}

// Surround makes each later check judge by the surroundings too.
func (c *Checker) Surround(around Surroundings) {
	c.around, c.namespace = around, around.Namespace()
	c.reviewer = c.reviewer.WithState(around)
}

// UseNamespace places the objects that name none, where there are no surroundings to do so.
func (c *Checker) UseNamespace(namespace string) { c.namespace = namespace }

func (c *Checker) namespaceOf(o *manifest.Object) string {
	return cmp.Or(o.GetNamespace(), c.namespace)
}

// target is where a manifest would be applied.
type target struct {
	// namespace is empty if the manifest leaves it to kubectl, and nothing else tells.
	namespace string
	// old is the cluster that is stored there, in v1beta1, or nil. applied is its manifest, where --old has that.
	old, applied []byte
	// isLive is set if old was read from an API server just now.
	isLive bool
}

// targetOf finds the named cluster, unless old has it already.
func (c *Checker) targetOf(ctx context.Context, old *oldCluster, namespace, name string) (target, error) {
	if old != nil {
		return old.in(namespace, c.reviewer)
	}
	if c.around == nil {
		return target{namespace: namespace}, nil
	}
	stored, err := c.around.Stored(ctx, namespace, name)
	// A check can do without it, and the surroundings say so. A plan would be wrong.
	if err != nil && c.planner != nil {
		return target{}, fmt.Errorf("cannot read the cluster as it is now: %w", err)
	}
	return target{namespace: namespace, old: stored, isLive: true}, nil
}
