package admission

import (
	"context"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Deletion is a request to delete a stored object.
type Deletion struct {
	// Object is a ZookeeperCluster in v1beta1, or a SolrCloud.
	Object *rawjson.Resource
	// Version is the one in which the user named the cluster.
	Version api.Version
	// OrphansChildren is set if the deletion leaves what the object owns.
	OrphansChildren bool
}

// Delete returns the warnings about a deletion. It never denies one.
func (r *Reviewer) Delete(ctx context.Context, request Deletion) (validation.Findings, error) {
	if request.Object.APIVersion != solr.APIVersion {
		d := r.deletionOf(ctx, request.Object)
		d.OrphansChildren = request.OrphansChildren
		return inVersion(r.Policy.EvaluateDeletion(ctx, d), request.Version), nil
	}
	// The garbage collector deletes the cluster after its SolrCloud.
	cloud := solr.Read(request.Object)
	if cloud == nil || request.OrphansChildren {
		return nil, nil
	}
	provided, err := cloud.Cluster(nil)
	if err != nil {
		return nil, err
	}
	object, err := rawjson.ParseResource(provided.JSON)
	if err != nil {
		return nil, err
	}
	return forSolrCloud(r.Policy.EvaluateDeletion(ctx, r.deletionOf(ctx, object)), provided), nil
}

// DeletionPlan says what deleting a cluster would do, and what prevents the deletion.
type DeletionPlan struct {
	Edit       operator.Edit
	Protection cluster.Protection
}

// PlanDeletion takes a ZookeeperCluster in v1beta1.
func (r *Reviewer) PlanDeletion(ctx context.Context, stored *rawjson.Resource) DeletionPlan {
	d := r.deletionOf(ctx, stored)
	return DeletionPlan{d.Edit(), d.Protection()}
}

func (r *Reviewer) deletionOf(ctx context.Context, stored *rawjson.Resource) cluster.Deletion {
	c := cluster.New(stored)
	c.State = r.read(ctx, state.QueryFor(&c.ZookeeperCluster, true).DeletionQuery())
	return cluster.Deletion{Cluster: c}
}
