package check

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
)

// oldCluster is a cluster before the change, from --old or --base.
type oldCluster struct {
	namespace string
	// pathOf converts a path in the stored cluster to the path in the old manifest.
	pathOf func(fieldpath.Path) fieldpath.Path
	// At most one of these is set, in v1beta1. stored is for what came from an API server or from a SolrCloud.
	manifest, stored []byte
	// cloud is set if the cluster comes from a SolrCloud.
	cloud *solr.Cloud
	unset []manifest.Unset
}

// oldClusters holds the clusters before the change. A nil pointer is an empty set.
type oldClusters struct {
	byUpdate map[manifest.ObjectKey]source.Change
	// unpaired has the ZookeeperClusters that no manifest updates, by name. In a dump, a SolrCloud may have made one.
	unpaired map[string][]*manifest.Header
	// provided has the unpaired clusters that a SolrCloud is known to have made.
	provided sync.Map
}

// UseOld makes the checker treat each manifest that has an old cluster as an update.
func (c *Checker) UseOld(changes []source.Change) {
	c.old = &oldClusters{byUpdate: map[manifest.ObjectKey]source.Change{}, unpaired: map[string][]*manifest.Header{}}
	for _, change := range changes {
		if change.New != nil {
			c.old.byUpdate[change.New.ObjectKey()] = change
		} else if change.Old.Kind == api.Kind {
			c.old.unpaired[change.Old.Name] = append(c.old.unpaired[change.Old.Name], change.Old)
		}
	}
}

// changeOf is zero if the object is new.
func (all *oldClusters) changeOf(o *manifest.Object) source.Change {
	if all == nil {
		return source.Change{}
	}
	return all.byUpdate[o.Ref().ObjectKey()]
}

// providedBy returns the cluster that a SolrCloud made, if the old side is a dump with exactly one of that name.
func (all *oldClusters) providedBy(kind, namespace, name string) *manifest.Header {
	found := slices.DeleteFunc(slices.Clone(all.unpaired[solr.ClusterOf(name)]), func(h *manifest.Header) bool {
		return h.Namespace != namespace && h.Namespace != "" && namespace != ""
	})
	if kind != solr.Kind || len(found) != 1 {
		return nil
	}
	return found[0]
}

// addOld completes a write with the cluster that it updates, if there is one.
func (c *Checker) addOld(w *Write) error {
	if c.old == nil {
		return nil
	}
	old, err := c.readOld(c.old.changeOf(w.Manifest).Old)
	w.OldCloud, w.unset = old.cloud, append(w.unset, old.unset...)
	if dumped := c.old.providedBy(w.Manifest.GetKind(), w.Namespace, w.Manifest.GetName()); dumped != nil && err == nil {
		c.old.provided.Store(dumped, true)
		old, err = c.readOld(dumped)
	}
	if err == nil && (old.manifest != nil || old.stored != nil) {
		w.Namespace, w.OldManifest = cmp.Or(w.Namespace, old.namespace), old.manifest
		w.Old, err = old.storedIn(w.Namespace, c.Reviewer)
	}
	return err
}

// readOld parses an old cluster. If h is nil, the result is empty.
func (c *Checker) readOld(h *manifest.Header) (*oldCluster, error) {
	old := &oldCluster{}
	if h == nil {
		return old, nil
	}
	o, err := h.Parse()
	if err == nil {
		store := c.storeCluster
		if o.IsSolrCloud() {
			store = c.storeSolrCloud
		}
		old.namespace = h.Namespace
		o, old.unset = o.WithoutVariables()
		err = store(old, o)
	}
	if err != nil {
		return old, fmt.Errorf("cannot read the old manifest: %w", h.File().Describe(err))
	}
	return old, nil
}

// storeCluster fills in what an API server holds for an object, or would have been given.
func (c *Checker) storeCluster(old *oldCluster, o *manifest.Object) error {
	name, _ := o.Version()
	version, err := c.Schema.Of(name)
	if err != nil {
		return err
	}
	pruned, _, err := version.Prune(&o.Unstructured)
	if err != nil {
		return err
	}
	pruned.SetNamespace(old.namespace)
	old.pathOf = conversion.PathsIn(name)
	if pruned.GetResourceVersion() != "" {
		old.stored, err = conversion.EncodeAs(pruned, api.V1beta1)
	} else {
		old.manifest, err = conversion.EncodeAs(pruned, api.V1beta1)
	}
	return err
}

// storeSolrCloud fills in the cluster that a SolrCloud made, if it made one.
func (c *Checker) storeSolrCloud(old *oldCluster, o *manifest.Object) error {
	placed := o.DeepCopy()
	placed.SetNamespace(old.namespace)
	object, err := resourceOf(placed)
	cloud := solr.Read(object)
	if cloud == nil {
		return err
	}
	derived, err := cloud.Cluster(nil)
	if err != nil {
		return err
	}
	old.pathOf, old.cloud = derived.Field, cloud
	old.stored, err = c.Reviewer.Default(derived.JSON)
	return err
}

// storedIn returns the cluster as it is stored in a namespace, which its own manifest may have left to kubectl.
func (old *oldCluster) storedIn(namespace string, reviewer *admission.Reviewer) (_ *rawjson.Resource, err error) {
	encoded := old.stored
	if encoded == nil {
		if encoded, err = reviewer.Default(old.manifest); err != nil {
			return nil, err
		}
	}
	if namespace == old.namespace {
		return rawjson.ParseResource(encoded)
	}
	stored, err := conversion.DecodeAs(encoded, api.V1beta1)
	if err != nil {
		return nil, err
	}
	stored.SetNamespace(namespace)
	return resourceOf(stored)
}
