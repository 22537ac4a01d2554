package check

import (
	"cmp"
	"context"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/state"
)

// Surroundings is the Kubernetes cluster to which manifests would be applied.
type Surroundings interface {
	state.Source
	// Namespace is where a manifest goes that names none. It is empty if nothing tells.
	Namespace() string
	// Stored returns the JSON of a cluster in v1beta1, or nil if none is known.
	Stored(ctx context.Context, namespace, name string) []byte
	// Unseen says what was wanted so far and could not be read. Each note completes "could not see".
	Unseen() []string
}

// Surround makes each later check judge by the surroundings too.
func (c *Checker) Surround(around Surroundings) {
	c.around = around
	c.reviewer = c.reviewer.WithState(around)
}

// target is where a manifest would be applied.
type target struct {
	// namespace is empty if the manifest leaves it to kubectl, and nothing else tells.
	namespace string
	// old is the cluster that is stored there, in v1beta1, or nil.
	old []byte
}

func (c *Checker) targetOf(ctx context.Context, o *manifest.Object) target {
	namespace, name := o.GetNamespace(), o.GetName()
	if c.around == nil {
		return target{namespace, c.old.find(namespace, name).encoded}
	}
	namespace = cmp.Or(namespace, c.around.Namespace())
	if old := c.old.find(namespace, name); old.encoded != nil {
		return target{cmp.Or(namespace, old.namespace), old.encoded}
	}
	return target{namespace, c.around.Stored(ctx, namespace, name)}
}
