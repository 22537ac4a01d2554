package check

import (
	"runtime"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// OldCluster is a cluster that --old holds.
type OldCluster struct {
	Address
	// PathOf spells a path of the stored cluster as the old manifest has it.
	PathOf func(fieldpath.Path) fieldpath.Path
	// One of these is set, in v1beta1. stored is for what came from an API server or from a SolrCloud.
	manifest, stored []byte
	// cloud is set if it comes from a SolrCloud.
	cloud *solr.Cloud
	// unrendered is set in the place of all else if it is a template.
	unrendered *output.Unrendered
	// isKept is set once a manifest updates it.
	isKept atomic.Bool
}

// oldClusters is all that --old holds. Nil holds nothing.
type oldClusters struct {
	all       []*OldCluster
	bySubject map[Subject][]*OldCluster
	// paired has them by the manifest that updates each.
	paired     map[Address]*OldCluster
	unrendered []output.Unrendered
}

// UseOld makes each of the manifests that continues a cluster in old an update of it.
// It fails if it cannot tell which continues which.
func (c *Checker) UseOld(old, manifests manifest.Files) error {
	c.old = &oldClusters{bySubject: map[Subject][]*OldCluster{}, paired: map[Address]*OldCluster{}}
	err := manifest.EachDocument(old, runtime.GOMAXPROCS(0), c.readOld, func(old *OldCluster) {
		if old.unrendered != nil {
			c.old.unrendered = append(c.old.unrendered, *old.unrendered)
			return
		}
		c.old.all, c.old.bySubject[old.Subject] = append(c.old.all, old), append(c.old.bySubject[old.Subject], old)
	})
	if err != nil {
		return err
	}
	// A file may be named twice, and then counts once.
	updates, seen := map[Subject][]Address{}, sets.New[[2]string]()
	distinct := func(yield func(*manifest.File, error) bool) {
		for file, err := range manifests {
			key := [2]string{file.Path, ptr.Deref(file.Origin, manifest.Origin{}).Name}
			if !seen.Has(key) && !yield(file, err) {
				return
			}
			seen.Insert(key)
		}
	}
	_ = manifest.EachDocument(distinct, runtime.GOMAXPROCS(0), c.readAddresses, func(a Address) {
		updates[a.Subject] = append(updates[a.Subject], a)
	})
	for _, subject := range sortedSubjects(updates) {
		olds := c.old.bySubject[subject]
		addresses := make([]Address, len(olds))
		for i, old := range olds {
			addresses[i] = old.Address
		}
		pairs, err := pair(addresses, updates[subject])
		if err != nil {
			return err
		}
		for update, at := range pairs {
			olds[at].isKept.Store(true)
			c.old.paired[updates[subject][update].key()] = olds[at]
		}
	}
	return nil
}

// readAddresses passes over what cannot be read, since the check of that file reports it.
func (c *Checker) readAddresses(d *manifest.Document, parseErr error) (addresses []Address, _ error) {
	for _, o := range d.Objects() {
		if parseErr == nil && o.IsJudged() && o.GetName() != "" {
			addresses = append(addresses, addressOf(o, c.namespaceOf(o)))
		}
	}
	return addresses, nil
}

func (c *Checker) readOld(d *manifest.Document, parseErr error) (olds []*OldCluster, _ error) {
	if template := unparsedTemplate(d, parseErr); template != nil {
		return []*OldCluster{{unrendered: template}}, nil
	}
	if parseErr != nil {
		return nil, d.File().Describe(parseErr)
	}
	for _, o := range d.Objects() {
		if !o.IsJudged() || o.GetName() == "" {
			continue
		}
		if template := templateIn(o); template != nil {
			template.File = o.File().Path
			olds = append(olds, &OldCluster{unrendered: template})
			continue
		}
		old, store := &OldCluster{Address: addressOf(o, c.namespaceOf(o))}, c.storeCluster
		if o.IsSolrCloud() {
			store = c.storeSolrCloud
		}
		if err := store(old, o); err != nil {
			return nil, d.File().Describe(o.Problem(err))
		}
		if old.manifest != nil || old.stored != nil {
			olds = append(olds, old)
		}
	}
	return olds, nil
}

// storeCluster fills in what an API server holds for an object, or would have been given.
func (c *Checker) storeCluster(old *OldCluster, o *manifest.Object) error {
	name, _ := o.Version()
	version, err := c.Schema.Of(name)
	if err != nil {
		return err
	}
	pruned, _, err := version.Prune(&o.Unstructured)
	if err != nil {
		return err
	}
	pruned.SetNamespace(old.Namespace)
	old.PathOf = conversion.PathsIn(name)
	if pruned.GetResourceVersion() != "" {
		old.stored, err = conversion.EncodeAs(pruned, api.V1beta1)
	} else {
		old.manifest, err = conversion.EncodeAs(pruned, api.V1beta1)
	}
	return err
}

// storeSolrCloud fills in the cluster that a SolrCloud made, if it made one.
func (c *Checker) storeSolrCloud(old *OldCluster, o *manifest.Object) error {
	placed := o.DeepCopy()
	placed.SetNamespace(old.Namespace)
	object, err := resourceOf(placed)
	cloud := solr.Read(object)
	if cloud == nil {
		return err
	}
	derived, err := cloud.Cluster(nil)
	if err != nil {
		return err
	}
	old.PathOf, old.cloud = derived.Field, cloud
	old.stored, err = c.Reviewer.Default(derived.JSON)
	return err
}

// StoredIn returns the cluster as it is stored in a namespace, which its own manifest may have left to kubectl.
// A manifest gets its defaults only here, since keeping them for every cluster would take twice the memory.
func (old *OldCluster) StoredIn(namespace string, reviewer *admission.Reviewer) (_ *rawjson.Resource, err error) {
	encoded := old.stored
	if encoded == nil {
		if encoded, err = reviewer.Default(old.manifest); err != nil {
			return nil, err
		}
	}
	if namespace == old.Namespace {
		return rawjson.ParseResource(encoded)
	}
	stored, err := conversion.DecodeAs(encoded, api.V1beta1)
	if err != nil {
		return nil, err
	}
	stored.SetNamespace(namespace)
	return resourceOf(stored)
}

// updatedBy returns nil if the object is new.
func (all *oldClusters) updatedBy(o *manifest.Object, namespace string) *OldCluster {
	if all == nil {
		return nil
	}
	address := addressOf(o, namespace)
	if dumped := all.clusterOf(address); dumped != nil {
		dumped.isKept.Store(true)
		return dumped
	}
	return all.paired[address.key()]
}

// cloudUpdatedBy returns the SolrCloud of --old that a manifest updates, or nil.
func (all *oldClusters) cloudUpdatedBy(o *manifest.Object, namespace string) *solr.Cloud {
	if old := all.paired[addressOf(o, namespace).key()]; old != nil {
		return old.cloud
	}
	return nil
}

// clusterOf returns the cluster that a SolrCloud made, if --old is a dump with exactly one of that name.
func (all *oldClusters) clusterOf(cloud Address) *OldCluster {
	found := slices.Clone(all.bySubject[Subject{api.Kind, solr.ClusterOf(cloud.Name)}])
	found = slices.DeleteFunc(found, func(old *OldCluster) bool { return !old.mayBe(cloud) })
	if cloud.Kind != solr.Kind || len(found) != 1 {
		return nil
	}
	return found[0]
}

// Deleted returns the clusters of --old that no manifest has updated. Call it after Each. Those of a source that
// could not be rendered this time may well be there still.
func (c *Checker) Deleted(unrendered []output.Unrendered) []*OldCluster {
	if c.old == nil {
		return nil
	}
	// Where a dump has both a SolrCloud and its cluster, the cluster stands for both.
	isKept := func(old *OldCluster) bool {
		isItsSource := func(source output.Unrendered) bool { return source.Relative == old.relative }
		return old.isKept.Load() || c.old.clusterOf(old.Address) != nil || slices.ContainsFunc(unrendered, isItsSource)
	}
	return slices.DeleteFunc(slices.Clone(c.old.all), isKept)
}

// OldTemplates returns the objects of --old that could not be taken, since they have a variable.
func (c *Checker) OldTemplates() []output.Unrendered { return c.old.unrendered }
