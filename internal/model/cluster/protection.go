package cluster

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Protection says where a cluster has api.ProtectLabel.
type Protection struct {
	OnItself, OnNamespace bool
	// IsUnenforced is set if the policy that enforces the label is known to be missing.
	IsUnenforced bool
}

// HasProtectLabel reports whether a cluster is protected by a label of its own. One in metadata overrides one in the
// spec, which is the only place where the operator's chart can put it.
func HasProtectLabel(object *rawjson.Resource) bool {
	value := object.Metadata.Get("labels", api.ProtectLabel)
	if value == nil {
		value = rawjson.Lookup(object.Spec, "labels", api.ProtectLabel)
	}
	return value != nil && api.Protects(rawjson.String(value))
}

// Protection reports where the label is set. An unknown Namespace counts as unlabelled.
func (c *Cluster) Protection() Protection {
	namespace, _ := state.Namespaces.Get(c.State, c.Namespace)
	return Protection{
		OnItself:     HasProtectLabel(c.Raw),
		OnNamespace:  namespace != nil && api.IsProtected(namespace.Labels),
		IsUnenforced: c.State.LacksProtection(),
	}
}
