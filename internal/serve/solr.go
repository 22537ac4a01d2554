package serve

import (
	"context"
	"log/slog"
	"net/http"
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// ValidateSolr judges a SolrCloud by the cluster that Solr's operator would make for it.
const ValidateSolr Hook = "validate-solrcloud"

var solrCloudKind = schema.GroupVersionKind{Group: solr.Group, Version: solr.Version, Kind: solr.Kind}

// Pruning says what the API server would drop from a cluster of Solr's.
type Pruning struct {
	// Schema returns that of a v1beta1 cluster.
	Schema func() (*structuralschema.Structural, error)
	// Rule is what a dropped field is reported under.
	Rule *validation.Rule
}

// PruneSolrsClusters comes before the first request. Without it, they are judged whole.
func (h *Hooks) PruneSolrsClusters(pruning Pruning) { h.pruning = &pruning }

// derivation is the review of a SolrCloud, as that of its cluster.
type derivation struct {
	*solr.Cluster
	review  *admissionReview
	dropped []fieldpath.Path
	// isUnchanged is set if Solr would ask for the same cluster as before.
	isUnchanged bool
}

func (h *Hooks) validateSolr(ctx context.Context, review *admissionReview) (v verdict, why *refusal) {
	if review.old.BeingDeleted() {
		return v, nil
	}
	var (
		derived *derivation
		err     error
	)
	why = h.inTurn(ctx, review, func() error {
		derived, err = h.derive(review)
		return nil
	})
	if err != nil {
		// The error could quote the object.
		slog.Debug("cannot derive a SolrCloud's cluster", "error", err.Error())
		return v, refuse(http.StatusInternalServerError, "the webhook cannot work out this SolrCloud's ZookeeperCluster")
	}
	if why != nil || derived == nil {
		return v, why
	}
	if v, why = h.validate(ctx, derived.review); why != nil {
		return v, why
	}
	if derived.isUnchanged {
		// A denial of the Solr operator's own write would stop its reconcile.
		v.findings = slices.DeleteFunc(v.findings, func(f validation.Finding) bool { return f.Severity == validation.Deny })
	}
	if len(derived.dropped) > 0 {
		v.findings = append(v.findings, solr.DroppedFindings(h.pruning.Rule, derived.dropped)...)
	}
	why = h.inTurn(ctx, derived.review, func() error {
		v.findings = derived.Translate(v.findings)
		for i, line := range v.preview {
			v.preview[i] = derived.Text(line)
		}
		v.preview = admission.Warnings(nil, v.preview...)
		return nil
	})
	return v, why
}

// derive returns nil if the SolrCloud has no cluster. The stored SolrCloud stands for the stored cluster.
func (h *Hooks) derive(review *admissionReview) (*derivation, error) {
	cloud, before := solr.Read(review.object), solr.Read(review.old)
	if cloud == nil {
		return nil, nil
	}
	var stored []byte
	if before != nil {
		old, err := before.Cluster(nil)
		if err != nil {
			return nil, err
		}
		stored = old.JSON
	}
	cluster, err := cloud.Cluster(stored)
	if err != nil {
		return nil, err
	}
	derived := &derivation{Cluster: cluster, review: new(*review), isUnchanged: cloud.MakesSameCluster(before)}
	if h.pruning != nil {
		schema, err := h.pruning.Schema()
		if err != nil {
			return nil, err
		}
		if derived.dropped, err = cluster.Prune(schema); err != nil {
			return nil, err
		}
	}
	if derived.review.object, err = rawjson.ParseResource(cluster.JSON); err != nil {
		return nil, err
	}
	derived.review.old = nil
	if cluster.Old != nil {
		derived.review.old, err = rawjson.ParseResource(cluster.Old)
	}
	return derived, err
}
