package admission

import (
	"context"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// reviewDeletion returns the effects if the request wants them, and otherwise warnings that say the same. It never denies.
func (r *Reviewer) reviewDeletion(ctx context.Context, request *Request) (Verdict, error) {
	if request.Old.APIVersion == solr.APIVersion {
		return r.reviewSolrCloudDeletion(ctx, request)
	}
	d := cluster.Deletion{Cluster: request.oldCluster(), OrphansChildren: request.OrphansChildren}
	d.State = r.read(ctx, state.QueryFor(&d.ZookeeperCluster, true).DeletionQuery())
	verdict := Verdict{Old: request.Old, Protection: d.Protection()}
	if request.WantsEffects {
		return verdict.withEffects(d.Edit(), request), nil
	}
	verdict.Findings = request.spell(r.Policy.EvaluateDeletion(ctx, d))
	return verdict, nil
}

// reviewSolrCloudDeletion is about the cluster that the garbage collector deletes after its SolrCloud.
func (r *Reviewer) reviewSolrCloudDeletion(ctx context.Context, request *Request) (Verdict, error) {
	cloud := solr.Read(request.Old)
	if cloud == nil || request.OrphansChildren {
		return Verdict{}, nil
	}
	derived, err := cloud.Cluster(nil)
	if err != nil {
		return Verdict{}, err
	}
	old, err := rawjson.ParseResource(derived.JSON)
	if err != nil {
		return Verdict{}, err
	}
	verdict, err := r.reviewDeletion(ctx, &Request{Old: old})
	verdict.Findings = derived.Translate(verdict.Findings)
	return verdict, err
}
