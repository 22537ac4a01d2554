package admission

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func (request *Request) isSolrCloud() bool {
	return request.Object != nil && request.Object.APIVersion == solr.APIVersion
}

// reviewSolrCloud works out the cluster that the Solr operator would write, hands that to
// review, and returns the verdict in the SolrCloud's terms. One without a provided ZooKeeper gets none.
func (r *Reviewer) reviewSolrCloud(
	ctx context.Context, request *Request, review func(context.Context, *Request) (Verdict, error),
) (Verdict, error) {
	cloud, oldIsCloud := solr.Read(request.Object), request.Old != nil && request.Old.APIVersion == solr.APIVersion
	if cloud == nil || oldIsCloud && request.Old.BeingDeleted() {
		return Verdict{}, nil
	}
	var (
		before *solr.Cloud
		stored []byte
	)
	if oldIsCloud {
		before = solr.Read(request.Old)
	} else if request.Old != nil {
		stored = request.Old.JSON
	}
	if before != nil {
		// The webhook cannot read the stored cluster, so the one that the stored SolrCloud asks for stands in.
		old, err := before.Cluster(nil)
		if err != nil {
			return Verdict{}, err
		}
		stored = old.JSON
	}
	derived, err := cloud.Cluster(stored)
	if err != nil {
		return Verdict{}, err
	}
	dropped, pruneErr := r.prune(derived)
	object, objectErr := rawjson.ParseResource(derived.JSON)
	old, oldErr := rawjson.ParseResource(derived.Old)
	if err := errors.Join(pruneErr, objectErr, oldErr); err != nil {
		return Verdict{}, err
	}

	inner := &Request{
		Object: object, Old: old, IsManifest: request.IsManifest, WantsEffects: request.WantsEffects, Allow: request.Allow,
		Helm: request.Helm, addedACLs: cloud.ACLsAddedTo(cmp.Or(before, request.OldCloud)),
	}
	if request.MayUseHelm4 || decoding.IsAppliedByHelm4(request.Object) {
		inner.MayUseHelm4, inner.spelling, inner.oldSpelling = true, cloud.Spelling(), cmp.Or(before, request.OldCloud).Spelling()
	}
	verdict, err := review(ctx, inner)
	if verdict.Findings.Denied() && cloud.MakesSameCluster(before) {
		// This is the Solr operator writing its own defaults, and a denial would stop its reconcile.
		verdict.Findings = slices.DeleteFunc(verdict.Findings,
			func(f validation.Finding) bool { return f.Severity == validation.Deny })
	}
	verdict.Findings = derived.Translate(append(verdict.Findings, dropped...))
	verdict.Effects = operator.TranslateEffects(verdict.Effects, derived.Field)
	for i, violation := range verdict.Violations {
		verdict.Violations[i].Path = derived.Field(violation.Path)
	}
	return verdict, err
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
