package solr

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/apache/solr-operator/controllers/util"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-logr/logr"
	"github.com/pravega/zookeeper-operator/api/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Cluster is the ZookeeperCluster that Solr's operator would write, made ready for a review.
//
// Under the ZooKeeper operator's defaults its spec is the real one. But a value that those defaults would hide from the
// rules, that Solr ignores, or that was too large or wrong to decode, stands as the SolrCloud has it.
//
// Its owners are the SolrCloud's own, and it has the SolrCloud's allow annotation. So a change rule denies, since the
// denial reaches the author, who can lift it.
type Cluster struct {
	// JSON is in v1beta1. Old is the cluster that it updates, or nil.
	JSON, Old []byte

	cloud *Cloud
	// before has its defaults, and is nil on a create.
	before, after *v1beta1.ZookeeperCluster
	// ownAllow is the allow annotation of the stored cluster.
	ownAllow string
	// withholdsClaimEdit is set if the SolrCloud's claim differs from the cluster's where Solr leaves that alone.
	withholdsClaimEdit bool
}

// Cluster returns what Solr's operator would create or, if stored is the JSON of a v1beta1 cluster, would make of that.
func (c *Cloud) Cluster(stored []byte) (*Cluster, error) {
	derived := &Cluster{cloud: c, after: c.generate()}
	metadata := rawjson.Object{}.With(quoted(c.ClusterName()), "name").With(c.metadata.Get("namespace"), "namespace")
	if stored != nil {
		old, err := rawjson.ParseResource(stored)
		if err != nil || old == nil {
			return nil, fmt.Errorf("the stored %s %s is no JSON object", api.Kind, c.ClusterName())
		}
		metadata = old.Metadata.With(nil, "managedFields").With(c.metadata.Get("ownerReferences"), "ownerReferences")
		derived.Old = clusterJSON(metadata, old.Spec, old.Status)
		derived.update(old)
	} else {
		metadata = metadata.With(c.metadata.Get("ownerReferences"), "ownerReferences")
	}
	// This is the encoder of Solr's client, and the types' omitempty tags mean something else to others.
	spec, err := json.Marshal(derived.after.Spec)
	if err != nil {
		return nil, err
	}
	labels, err := json.Marshal(derived.after.Labels)
	if err != nil {
		return nil, err
	}
	metadata = metadata.With(labels, "labels")
	if allow := rawjson.String(c.metadata.Get("annotations", api.AllowAnnotation)); allow != "" && allow != derived.ownAllow {
		metadata = metadata.With(quoted(strings.TrimPrefix(derived.ownAllow+","+allow, ",")), "annotations", api.AllowAnnotation)
	}
	derived.JSON = clusterJSON(metadata, derived.asWritten(spec), nil)
	return derived, nil
}

// update keeps what Solr's reconciler leaves alone: the ports, domainName, and most of the claim.
func (d *Cluster) update(old *rawjson.Resource) {
	decoded := decoding.Decode(old)
	decoded.Labels, _ = decodeLabels(old.Metadata.Get("labels"))
	decoded.WithDefaults()
	d.before, d.ownAllow = &decoded.ZookeeperCluster, decoded.Metadata.Allow
	updated := d.before.DeepCopy()
	if !util.CopyZookeeperClusterFields(d.after, updated, logr.Discard()) {
		// It copies a removed kubeDomain too, but writes nothing for that alone.
		updated = d.before
	}
	d.after = updated
}

// Sent returns the cluster as Solr's operator would send it, but for its owner.
func (d *Cluster) Sent() *v1beta1.ZookeeperCluster { return d.after.DeepCopy() }

func clusterJSON(metadata rawjson.Object, spec, status jsontext.Value) []byte {
	object := rawjson.Object{}.With(quoted(api.V1beta1.APIVersion()), "apiVersion").With(quoted(api.Kind), "kind")
	return object.With(metadata.JSON(), "metadata").With(spec, "spec").With(status, "status").JSON()
}

func quoted(text string) jsontext.Value { return rawjson.AppendString(nil, text) }
