package solr

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/solr-operator/controllers/util"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-logr/logr"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Cluster is the ZookeeperCluster that Solr's operator would write, prepared for validation. Values that defaulting would
// hide from the rules, that Solr ignores, or that could not be decoded are kept as the SolrCloud has them. The owners and
// the allow annotation come from the SolrCloud, so that a change rule denies the edit of the SolrCloud, whose author can see
// the denial and downgrade it.
type Cluster struct {
	// JSON is in v1beta1. Old is the cluster that it updates, or nil.
	JSON, Old []byte
	// StoredAllow is the allow annotation of the stored cluster.
	StoredAllow string
	// WithholdsPVCEdit is set if the SolrCloud changes a PVC field that Solr never copies to an existing cluster.
	WithholdsPVCEdit bool

	cloud *Cloud
	// before is the old cluster with its defaults, or nil on a create.
	before, after *v1beta1.ZookeeperCluster
}

// Cluster returns what Solr's operator would create or, if stored is the JSON of a v1beta1 cluster, would make of that.
func (c *Cloud) Cluster(stored []byte) (*Cluster, error) {
	derived := &Cluster{cloud: c, after: c.generate()}
	metadata := rawjson.Object{}.With(quoted(c.ClusterName()), "name").With(c.metadata.Get("namespace"), "namespace")
	if stored != nil {
		old, err := rawjson.ParseResource(stored)
		if err != nil || old == nil {
			return nil, fmt.Errorf("the stored %s %s is not a JSON object", api.Kind, c.ClusterName())
		}
		metadata = old.Metadata.With(nil, "managedFields").With(c.metadata.Get("ownerReferences"), "ownerReferences")
		derived.Old = clusterJSON(metadata, old.Spec, old.Status)
		derived.update(old)
	} else {
		metadata = metadata.With(c.metadata.Get("ownerReferences"), "ownerReferences")
	}
	// Use the same encoder as Solr's client, since other encoders treat the omitempty tags differently.
	spec, err := json.Marshal(derived.after.Spec)
	if err != nil {
		return nil, err
	}
	labels, err := json.Marshal(derived.after.Labels)
	if err != nil {
		return nil, err
	}
	metadata = metadata.With(labels, "labels")
	if allow := rawjson.String(c.metadata.Get("annotations", api.AllowAnnotation)); allow != "" &&
		allow != derived.StoredAllow {
		metadata = metadata.With(quoted(strings.TrimPrefix(derived.StoredAllow+","+allow, ",")),
			"annotations", api.AllowAnnotation)
	}
	derived.JSON = clusterJSON(metadata, derived.asWritten(spec), nil)
	return derived, nil
}

// update keeps what Solr's reconciler leaves alone: the ports, domainName, and most of the PVC.
func (d *Cluster) update(old *rawjson.Resource) {
	decoded := decoding.Decode(old)
	decoded.Labels, _ = decodeLabels(old.Metadata.Get("labels"))
	decoded.WithDefaults()
	d.before, d.StoredAllow = &decoded.ZookeeperCluster, decoded.Metadata.Allow
	updated := d.before.DeepCopy()
	if !util.CopyZookeeperClusterFields(d.after, updated, logr.Discard()) {
		// Solr also copies a removed kubeDomain, but that change alone does not make it write.
		updated = d.before
	}
	d.after = updated
}

// Sent returns the cluster as Solr's operator would send it, without its owner reference.
func (d *Cluster) Sent() *v1beta1.ZookeeperCluster { return d.after.DeepCopy() }

func clusterJSON(metadata rawjson.Object, spec, status jsontext.Value) []byte {
	object := rawjson.Object{}.With(quoted(api.V1beta1.APIVersion()), "apiVersion").With(quoted(api.Kind), "kind")
	return object.With(metadata.JSON(), "metadata").With(spec, "spec").With(status, "status").JSON()
}

func quoted(text string) jsontext.Value { return rawjson.AppendString(nil, text) }

// Prune removes unknown fields from JSON and Old, as the API server would. Solr's schema comes from a newer Kubernetes
// than Pravega's, so its newer fields are lost here. It returns the lost paths that this edit adds.
func (d *Cluster) Prune(schema *structuralschema.Structural) (added []fieldpath.Path, err error) {
	var dropped, droppedBefore []string
	if d.JSON, dropped, err = prune(d.JSON, schema); err != nil {
		return nil, err
	}
	if d.Old != nil {
		if d.Old, droppedBefore, err = prune(d.Old, schema); err != nil {
			return nil, err
		}
	}
	for _, path := range dropped {
		if _, isOld := slices.BinarySearch(droppedBefore, path); !isOld {
			added = append(added, fieldpath.Parse(path))
		}
	}
	return added, nil
}

// prune returns the paths in order.
func prune(cluster []byte, schema *structuralschema.Structural) (kept []byte, dropped []string, err error) {
	parsed, err := rawjson.ParseResource(cluster)
	if err != nil || parsed.Spec == nil || decoding.IsTooLarge(parsed.Spec) {
		return cluster, nil, err
	}
	var spec any
	decoder := json.NewDecoder(bytes.NewReader(parsed.Spec))
	decoder.UseNumber()
	if err := decoder.Decode(&spec); err != nil {
		return nil, nil, err
	}
	options := structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	dropped = pruning.PruneWithOptions(map[string]any{"spec": spec}, schema, true, options)
	if len(dropped) == 0 {
		return cluster, nil, nil
	}
	pruned, err := json.Marshal(spec)
	return clusterJSON(parsed.Metadata, pruned, parsed.Status), dropped, err
}
