package check

import (
	"cmp"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
)

// oldCluster is a cluster as it is stored before an update.
type oldCluster struct {
	address
	// One of these is set, in v1beta1: applied for a manifest, and encoded for what came from an API server or a SolrCloud.
	encoded, applied []byte
	terms            terms
	// isKept is set if a manifest continues it.
	isKept atomic.Bool
}

// oldClusters is what --old holds.
type oldClusters struct {
	all       []*oldCluster
	bySubject map[subject][]*oldCluster
	// continued has them by the manifest that continues each.
	continued map[manifestKey]*oldCluster
}

type manifestKey struct {
	file, namespace string
	subject
}

func (a address) key() manifestKey { return manifestKey{a.file, a.namespace, a.subject} }

// UseOld makes each of the manifests that continues a cluster in old an update of it. It comes after Surround.
// It fails if it cannot tell which continues which.
func (c *Checker) UseOld(old iter.Seq2[*manifest.File, error], manifests []*manifest.File) error {
	c.old = &oldClusters{bySubject: map[subject][]*oldCluster{}, continued: map[manifestKey]*oldCluster{}}
	if err := eachDocument(old, c.readOld, c.old.add); err != nil {
		return err
	}
	heirs, err := c.addressesIn(manifests)
	if err != nil {
		return err
	}
	for _, s := range sortedSubjects(heirs) {
		olds := c.old.bySubject[s]
		addresses := make([]address, len(olds))
		for i, old := range olds {
			addresses[i] = old.address
		}
		pairs, err := pair(addresses, heirs[s])
		if err != nil {
			return err
		}
		for heir, at := range pairs {
			olds[at].isKept.Store(true)
			c.old.continued[heirs[s][heir].key()] = olds[at]
		}
	}
	return nil
}

func isJudged(o *manifest.Object) bool {
	_, isCluster := o.Version()
	return isCluster || solr.Is(o.GetAPIVersion(), o.GetKind())
}

func (c *Checker) addressesIn(files []*manifest.File) (map[subject][]address, error) {

	distinct := func(yield func(*manifest.File, error) bool) {
		seen := map[string]bool{}
		for _, file := range files {

			if !seen[file.Path] && !yield(file, nil) {
				return
			}
			seen[file.Path] = true
		}
	}
	addresses := map[subject][]address{}
	err := eachDocument(distinct, c.readAddresses, func(a address) { addresses[a.subject] = append(addresses[a.subject], a) })
	return addresses, err
}

// readAddresses passes over what cannot be read, which the check of that file reports.
func (c *Checker) readAddresses(file *manifest.File, d *manifest.Document) (addresses []address, _ error) {
	if d.Parse() != nil {
		return nil, nil
	}
	for _, o := range d.Objects() {
		if isJudged(o) && o.GetName() != "" {
			addresses = append(addresses, addressOf(file, o, c.namespaceOf(o)))
		}
	}
	return addresses, nil
}

func (c *Checker) readOld(file *manifest.File, d *manifest.Document) (olds []*oldCluster, err error) {
	if err := d.Parse(); err != nil {
		return nil, err
	}
	for _, o := range d.Objects() {
		if !isJudged(o) || o.GetName() == "" {
			continue
		}
		old := &oldCluster{address: addressOf(file, o, c.namespaceOf(o))}
		if err := c.store(old, o); err != nil {
			return nil, o.Problem(err)
		}
		if old.encoded != nil || old.applied != nil {
			olds = append(olds, old)
		}
	}
	return olds, nil
}

func (all *oldClusters) add(old *oldCluster) {
	all.all = append(all.all, old)
	all.bySubject[old.subject] = append(all.bySubject[old.subject], old)
}

// store fills in what an API server would have been given for an object, or holds.
func (c *Checker) store(old *oldCluster, o *manifest.Object) error {
	version, isCluster := o.Version()
	if !isCluster {
		return c.storeForSolr(old, o)
	}
	old.terms = versionTerms(version)
	schema, err := c.schema.of(version)
	if err != nil {
		return err
	}
	stored, _, err := schema.coerce(&o.Unstructured)
	if err != nil {
		return err
	}
	stored.SetNamespace(old.namespace)
	encoded, err := manifest.EncodeAs(stored, api.V1beta1)
	if stored.GetResourceVersion() != "" {
		old.encoded = encoded
	} else {
		old.applied = encoded
	}
	return err
}

// stored gives a manifest the defaults that it would have met. Keeping them for every cluster would take twice the memory.
func (old *oldCluster) stored(reviewer *admission.Reviewer) ([]byte, error) {
	if old.applied == nil {
		return old.encoded, nil
	}
	return reviewer.Default(old.applied)
}

// continuedBy returns nil if the object is new.
func (all *oldClusters) continuedBy(file string, o *manifest.Object, namespace string) *oldCluster {
	if all == nil {
		return nil
	}
	return all.continued[manifestKey{file, namespace, subject{o.GetKind(), o.GetName()}}]
}

// dumped returns the cluster of that name if there is just one. A dump can hold the one that a SolrCloud made.
func (all *oldClusters) dumped(namespace, name string) *oldCluster {
	if all == nil {
		return nil
	}
	wanted := address{namespace: namespace}
	found := slices.DeleteFunc(slices.Clone(all.bySubject[subject{api.Kind, name}]), func(old *oldCluster) bool { return !old.mayBe(wanted) })
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// in returns the stored cluster in a namespace, which its own manifest may have left to kubectl.
func (old *oldCluster) in(namespace string, reviewer *admission.Reviewer) (target, error) {
	encoded, err := old.stored(reviewer)
	at := target{namespace: cmp.Or(namespace, old.namespace), old: encoded, applied: old.applied}
	if err != nil || at.namespace == old.namespace {
		return at, err
	}
	stored, err := manifest.DecodeAs(encoded, api.V1beta1)
	if err != nil {
		return at, err
	}
	stored.SetNamespace(at.namespace)
	at.old, err = stored.MarshalJSON()
	return at, err
}
