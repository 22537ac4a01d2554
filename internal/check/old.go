package check

import (
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

// oldClusters holds, by name, the clusters as they are stored before an update.
type oldClusters map[string][]oldCluster

type oldCluster struct {
	namespace string
	// encoded is in v1beta1.
	encoded []byte
}

// find returns the zero value if the cluster is new. A manifest often leaves its namespace to kubectl, while a dump names it.
func (all oldClusters) find(namespace, name string) oldCluster {
	candidates := all[name]
	at := slices.IndexFunc(candidates, func(old oldCluster) bool { return old.namespace == namespace })
	if at < 0 {
		at = slices.IndexFunc(candidates, func(old oldCluster) bool { return old.namespace == "" || namespace == "" })
	}
	if at < 0 {
		return oldCluster{}
	}
	return candidates[at]
}

// AddOld makes each later check of a cluster that the file names an update. It comes after Surround.
func (c *Checker) AddOld(file *manifest.File) (clusters int, err error) {
	if c.old == nil {
		c.old = oldClusters{}
	}
	for document, err := range file.Documents() {
		if err != nil {
			return clusters, err
		}
		for o, version := range document.Clusters() {
			encoded, err := c.asStored(o, version)
			if err != nil {
				return clusters, o.Problem(err)
			}
			c.old[o.GetName()] = append(c.old[o.GetName()], oldCluster{o.GetNamespace(), encoded})
			clusters++
		}
	}
	return clusters, nil
}

func (c *Checker) asStored(o *manifest.Object, version api.Version) ([]byte, error) {
	schema, err := c.schema.of(version)
	if err != nil {
		return nil, err
	}
	stored, _, err := schema.coerce(&o.Unstructured)
	if err != nil {
		return nil, err
	}
	if stored.GetNamespace() == "" && c.around != nil {
		stored.SetNamespace(c.around.Namespace())
	}
	encoded, err := manifest.EncodeAs(stored, api.V1beta1)
	if err != nil {
		return nil, err
	}
	// What came from an API server is as it was stored. A manifest would have met the defaults.
	if stored.GetResourceVersion() != "" {
		return encoded, nil
	}
	return c.reviewer.Default(encoded)
}
