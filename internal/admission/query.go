package admission

import (
	"context"
	"maps"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// readFor returns the state for the rules, and for the effects. Both come from one read.
func (r *Reviewer) readFor(
	ctx context.Context, w *Write, u cluster.Update, allRules bool,
) (forRules, forEffects *state.Snapshot) {
	if r.State == nil {
		return nil, nil
	}
	// If only a few rules run, read just the Namespace, whose annotations set their severities.
	query := state.NamespaceQuery(u.Namespace)
	if allRules {
		query = state.QueryFor(&u.ZookeeperCluster, u.Old != nil && !u.Old.IsEphemeral())
	}
	query.Helm = w.Helm
	if u.Old != nil && query.Name != "" {
		startsDeleting := !operator.DeletesPVCs(&u.Old.Spec) || u.Old.Spec.Replicas != u.Spec.Replicas
		query.LabelledPVCs = operator.DeletesPVCs(&u.Spec) && startsDeleting
	}
	if !w.WantsEffects && !w.IsManifest && allRules {
		query = query.Without(u.IgnoredKinds()...)
	}
	if !w.WantsEffects || !w.IsManifest {
		snapshot := r.read(ctx, query)
		return snapshot, snapshot
	}
	// The rules get only their own part, so that a plan has the same findings as a check.
	snapshot := r.read(ctx, withChildren(query, u.Cluster))
	return snapshot.Narrow(query), snapshot
}

// withChildren adds to a query what a plan needs, which includes the PVCs of members that have left.
// The webhook does without, since that would be too many reads for each write.
func withChildren(query state.Query, c *cluster.Cluster) state.Query {
	all := state.QueryFor(&c.ZookeeperCluster, true)
	if all.Name == "" {
		return query
	}
	if query.Name == "" {
		query = state.NamespaceQuery(all.Namespace)
		query.Name, query.Whole = all.Name, []*state.Kind{state.Nodes.Kind, state.Pods.Kind, state.PDBs.Kind}
		for _, kind := range []*state.Kind{state.StatefulSets.Kind, state.ServiceAccounts.Kind, state.Services.Kind} {
			query.Named[kind] = all.Named[kind]
		}
	}
	query.Named, query.LabelledPVCs = maps.Clone(query.Named), true
	// A PVC that was made by hand may lack the label.
	for ordinal := range state.MaxMembers {
		query.Ask(state.PVCs.Kind, state.PVCName(c.Name, ordinal))
	}
	return query
}
