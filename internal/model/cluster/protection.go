package cluster

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Protection says where a cluster has api.ProtectLabel.
type Protection struct {
	OnItself, OnNamespace bool
	// IsUnenforced is set if it is known that the policy behind the label is not installed.
	IsUnenforced bool
}

// HasProtectLabel reports whether a cluster carries the label itself.
func HasProtectLabel(object *rawjson.Resource) bool {
	return rawjson.String(object.Metadata.Get("labels", api.ProtectLabel)) == "true"
}

// Protection takes an unknown Namespace for one without the label.
func (c *Cluster) Protection() Protection {
	namespace, _ := state.Namespaces.Get(c.State, c.Namespace)
	return Protection{
		OnItself:     HasProtectLabel(c.Raw),
		OnNamespace:  namespace != nil && api.IsProtected(namespace.Labels),
		IsUnenforced: c.State.LacksProtection(),
	}
}
