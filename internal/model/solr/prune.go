package solr

import (
	"bytes"
	"encoding/json"
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Prune does to JSON and Old what the API server would, by the schema of a v1beta1 cluster. Solr's schema is of a newer
// Kubernetes than Pravega's, and loses its newer fields there. It returns the cluster's paths of those that the edit adds.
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
