package admission

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// providedCluster is the ZookeeperCluster that the Solr operator would write for a SolrCloud.
type providedCluster struct {
	*solr.Cluster
	write Write
	// dropped has a warning for each new field that the ZookeeperCluster's CRD lacks.
	dropped validation.Findings
	// cloud and before are the new and the stored SolrCloud. before is nil if that is unknown.
	cloud, before *solr.Cloud
}

// providedBy returns nil if a SolrCloud provides no ZooKeeper or is being deleted, and with an error.
func (r *Reviewer) providedBy(w *Write) (*providedCluster, error) {
	cloud, oldIsCloud := solr.Read(w.Object), w.Old != nil && w.Old.APIVersion == solr.APIVersion
	if cloud == nil || oldIsCloud && w.Old.BeingDeleted() {
		return nil, nil
	}
	var (
		before *solr.Cloud
		stored []byte
	)
	if oldIsCloud {
		before = solr.Read(w.Old)
	} else if w.Old != nil {
		stored = w.Old.JSON
	}
	if before != nil {
		// The webhook cannot read the stored cluster, so it assumes the one that the stored SolrCloud asks for.
		old, err := before.Cluster(nil)
		if err != nil {
			return nil, err
		}
		stored = old.JSON
	}
	derived, err := cloud.Cluster(stored)
	if err != nil {
		return nil, err
	}
	dropped, pruneErr := r.prune(derived)
	object, objectErr := rawjson.ParseResource(derived.JSON)
	old, oldErr := rawjson.ParseResource(derived.Old)
	if err := errors.Join(pruneErr, objectErr, oldErr); err != nil {
		return nil, err
	}

	oldCloud := cmp.Or(before, w.OldCloud)
	write := Write{Object: object, Old: old, Request: w.Request, WantsEffects: w.WantsEffects}
	write.AddedSolrACLs = cloud.ACLsAddedTo(oldCloud)
	if w.MayUseHelm4 || decoding.IsAppliedByHelm4(w.Object) {
		write.MayUseHelm4, write.spelling, write.oldSpelling = true, cloud.Spelling(), oldCloud.Spelling()
	}
	return &providedCluster{Cluster: derived, write: write, dropped: dropped, cloud: cloud, before: before}, nil
}

// translate returns a verdict on the cluster in the SolrCloud's terms.
func (p *providedCluster) translate(verdict Verdict) Verdict {
	if verdict.Findings.Denied() && p.cloud.MakesSameCluster(p.before) {
		// The Solr operator is writing its own defaults, and a denial would stop its reconcile.
		verdict.Findings = slices.DeleteFunc(verdict.Findings, func(f validation.Finding) bool { return f.Severity == validation.Deny })
	}
	verdict.Findings = forSolrCloud(append(verdict.Findings, p.dropped...), p.Cluster)
	verdict.Effects = operator.TranslateEffects(verdict.Effects, p.Field)
	return verdict
}

var pvcField = fieldpath.Parse("spec.persistence.spec")

// forSolrCloud turns findings about a provided cluster into findings about its SolrCloud.
func forSolrCloud(findings validation.Findings, provided *solr.Cluster) (translated validation.Findings) {
	type key struct{ rule, field, message string }
	seen := sets.New[key]()
	for _, f := range findings {
		switch {
		case f.Rule.ID == "claim-change-ignored" && f.Field.Equal(pvcField) && provided.WithholdsPVCEdit:
			f.Problem = phrase.Of("Solr does not pass this edit on, so no PVC follows it, not even a new one")
			f.Fix("undo it, or create a new SolrCloud").Run("")
		case f.DowngradedBy == validation.DowngradedByAnnotation && f.Rule.Change == nil && !strings.Contains(provided.StoredAllow, f.Rule.ID):
			// A change rule only warns on a cluster that has an owner. Any other rule would deny Solr's own write.
			f.Problem = phrase.Of("not on the %s, to which Solr copies no annotation: %s", api.Kind, f.Problem)
		}
		f = f.WithPhrases(phrase.Phrase.ForSolrCloud).WithPaths(provided.Field)
		// Several fields of the cluster can come from one field of the SolrCloud.
		if k := (key{f.Rule.ID, f.Field.String(), f.Message()}); !seen.Has(k) {
			seen.Insert(k)
			translated = append(translated, f)
		}
	}
	return translated
}

// prune drops what the API server would drop from Solr's cluster, and warns about each such field that the write adds.
func (r *Reviewer) prune(derived *solr.Cluster) (findings validation.Findings, _ error) {
	if r.Schema == nil {
		return nil, nil
	}
	version, schemaErr := r.schemaOf(api.V1beta1)
	rule, ruleErr := r.Policy.Registry.Lookup("unknown-field")
	if err := errors.Join(schemaErr, ruleErr); err != nil {
		return nil, err
	}
	dropped, err := derived.Prune(version.Structural)
	for _, path := range dropped {
		findings = append(findings, validation.Finding{
			Rule: rule, Severity: validation.Warn, Field: path, Remedy: phrase.Of("remove it"),
			Problem: phrase.Of("the ZookeeperCluster's CRD lacks this field, so it never reaches the members"),
		})
	}
	return findings, err
}
