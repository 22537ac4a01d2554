package check

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// State is the Kubernetes cluster to which manifests would be applied.
type State interface {
	state.Source
	// Stored returns a cluster in v1beta1, or nil if none is known. It fails if there may be one that it cannot read.
	Stored(ctx context.Context, namespace, name string) (*rawjson.Resource, error)
	// Unseen says what was wanted so far and could not be read. Each note completes "could not see".
	Unseen() []string
}

// Write is a manifest on its way to the API server.
type Write struct {
	// Manifest is a ZookeeperCluster in Version, or a SolrCloud.
	Manifest *manifest.Object
	Version  api.Version
	// Namespace is empty if the manifest leaves it to kubectl, and nothing else names one.
	Namespace string
	// Sent is what reaches admission: the manifest, pruned and without its status. It is nil if the metadata is malformed.
	Sent *unstructured.Unstructured
	// Old is the ZookeeperCluster that is updated, or nil. OldManifest is its manifest in v1beta1, if --old has that.
	Old         *rawjson.Resource
	OldManifest []byte
	// OldCloud is the SolrCloud that is updated, if it is known.
	OldCloud *solr.Cloud
	// StoredCloud is that SolrCloud as an API server has it, or nil.
	StoredCloud *unstructured.Unstructured
	// MayUseHelm4 is set if Helm 4 may be the tool that applies the manifest.
	MayUseHelm4 bool
	// IsLive is set if Old comes from the state, and not from --old.
	IsLive bool

	// findings has what is wrong with the manifest before admission.
	findings validation.Findings
	// unnamedKeys has the unknown fields whose names no report may show.
	unnamedKeys []fieldpath.Path
	// unset has the fields, on either side, that were left out for their variables.
	unset []manifest.Unset
}

func (c *Checker) addUnknown(w *Write, field fieldpath.Path, a advice) {
	if a.isUnnamed {
		w.unnamedKeys = append(w.unnamedKeys, field)
	} else {
		w.findings = append(w.findings, validation.Finding{
			Rule: rules.UnknownField, Severity: c.severities[rules.UnknownField], Field: field,
			Problem: phrase.Of("unknown field, which would be refused or dropped"), Remedy: a.remedy,
		})
	}
}

// newWrite pairs a manifest with the old side, and prunes it.
func (c *Checker) newWrite(written *manifest.Object) (w *Write, err error) {
	o, unset := written.WithoutVariables()
	w = &Write{Manifest: o, Namespace: cmp.Or(o.GetNamespace(), o.File().Namespace, c.Namespace), unset: unset}
	w.MayUseHelm4 = o.File().Deployer.Tool == tools.Helm || o.File().Origin == nil && o.GetLabels()[tools.ManagedBy] == "Helm"
	if err := c.addOld(w); err != nil {
		return nil, err
	}
	if o.IsSolrCloud() {
		err = c.prepareSolrCloud(w)
	} else {
		err = c.prepareCluster(w)
	}
	if w.Sent != nil {
		delete(w.Sent.Object, "status")
		w.Sent.SetNamespace(w.Namespace)
	}
	return w, err
}

func (c *Checker) prepareCluster(w *Write) error {
	o := w.Manifest
	w.Version, _ = o.Version()
	version, err := c.Schema.Of(w.Version)
	if err != nil {
		return err
	}
	pruned, unknown, metadataErr := version.Prune(&o.Unstructured)
	for _, field := range unknown {
		c.addUnknown(w, field, advise(version, o, field))
	}
	if metadataErr != nil {
		w.findings = append(w.findings, metadataFindings(o, metadataErr)...)
	} else {
		w.Sent = pruned
	}
	return nil
}

func (c *Checker) prepareSolrCloud(w *Write) error {
	w.Sent = w.Manifest.DeepCopy()
	object, err := resourceOf(w.Sent)
	if cloud := solr.Read(object); cloud != nil {
		for _, unknown := range cloud.UnknownFields() {
			isUnnamed := !unknown.IsRecognised && mayBePartOfAValue(w.Manifest, unknown.Field)
			c.addUnknown(w, unknown.Field, advice{remedy: unknown.Remedy, isUnnamed: isUnnamed})
		}
	}
	return err
}

// UsesOtherZooKeeper reports whether the write is of a SolrCloud for which Solr provides no ZooKeeper.
func (w *Write) UsesOtherZooKeeper() bool {
	if !w.Manifest.IsSolrCloud() {
		return false
	}
	object, _ := resourceOf(w.Sent)
	return solr.Read(object) == nil
}

// FindStored looks for the stored cluster in the state, unless --old has it.
func (c *Checker) FindStored(ctx context.Context, w *Write) (err error) {
	if w.Old != nil || c.State == nil {
		return nil
	}
	name := w.Manifest.GetName()
	if w.Manifest.IsSolrCloud() {
		name = solr.ClusterOf(name)
	}
	w.IsLive = true
	w.Old, err = c.State.Stored(ctx, w.Namespace, name)
	if live, isLive := c.State.(*Live); isLive && w.Manifest.IsSolrCloud() && !w.UsesOtherZooKeeper() {
		if w.StoredCloud = live.solrCloud(ctx, w.Namespace, w.Manifest.GetName()); w.StoredCloud != nil && w.Old != nil {
			old, _ := resourceOf(w.StoredCloud)
			w.OldCloud = solr.Read(old)
		}
	}
	return err
}

// keepDefaultedImage gives a manifest the parts of the stored image that no manifest has named. Applying it leaves
// those as they are, so it would be a false alarm to say that the image changes to today's default.
func (w *Write) keepDefaultedImage() {
	if w.Old == nil || w.Sent == nil || w.Manifest.IsSolrCloud() {
		return
	}
	for _, part := range []string{"repository", "tag"} {
		path := []string{"spec", "image", part}
		_, isNamed, _ := unstructured.NestedFieldNoCopy(w.Sent.Object, path...)
		value := rawjson.String(rawjson.Lookup(w.Old.Spec, "image", part))
		if isApplied, known := decoding.IsApplied(w.Old, path...); !isNamed && known && !isApplied && value != "" {
			// This fails only on a parent of the wrong type, which the schema reports.
			_ = unstructured.SetNestedField(w.Sent.Object, value, path...)
		}
	}
}

// resourceOf encodes a ZookeeperCluster in v1beta1, or a SolrCloud as it is.
func resourceOf(object *unstructured.Unstructured) (*rawjson.Resource, error) {
	encoded, err := conversion.EncodeAs(object, api.V1beta1)
	if err != nil {
		return nil, err
	}
	return rawjson.ParseResource(encoded)
}
