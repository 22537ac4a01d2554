package admission

import (
	"cmp"
	"context"
	"maps"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func (request *Request) awaitTurn() error {
	if request.AwaitTurn == nil {
		return nil
	}
	return request.AwaitTurn()
}

func (request *Request) oldCluster() *cluster.Cluster {
	if request.decodedOld == nil {
		request.decodedOld = cluster.New(request.Old)
	}
	return request.decodedOld
}

// decode returns both objects as the operator will see them.
func (r *Reviewer) decode(request *Request) cluster.Update {
	u := cluster.Update{Cluster: cluster.New(request.Object), Old: request.oldCluster(), Helm: request.Helm}
	u.IsManifest, u.Audit, u.AddedSolrACLs = request.IsManifest, request.Audit, request.addedACLs
	u.MayUseHelm4, u.Allow = request.MayUseHelm4 || decoding.IsAppliedByHelm4(request.Object), request.Allow
	u.CRDIsUnprotected, u.SolrSpelling = r.CRDIsUnprotected, request.spelling
	if r.Operator != nil {
		u.Operator = r.Operator()
	}
	defaults := r.Image.Current()
	if u.Old != nil {
		u.AssumeImage(defaults.Repository, defaults.Tag, u.Old)
		u.Old.IsManifest, u.Old.Operator, u.Old.MayUseHelm4 = request.IsManifest, u.Operator, u.MayUseHelm4
		u.Old.SolrSpelling = request.oldSpelling
		r.identifyImage(u.Old, defaults)
	}
	r.identifyImage(u.Cluster, defaults)
	return u
}

// identifyImage sets what is known about a cluster's image. A part that neither the spec nor the defaults name is up to
// the operator, and of a fork only the publisher may be known.
func (r *Reviewer) identifyImage(c *cluster.Cluster, defaults defaulting.Image) {
	c.LeavesToOperator.Repository = c.Written.Image.Repository == "" && defaults.Repository == ""
	c.LeavesToOperator.Tag = c.Written.Image.Tag == "" && defaults.Tag == ""
	repository, tag := c.Spec.Image.Repository, c.Spec.Image.Tag
	if c.LeavesToOperator.Repository {
		repository = ""
		if c.Operator.Images != nil {
			repository = c.Operator.Images.Repositories[0]
		}
	}
	if c.LeavesToOperator.Tag {
		tag = c.Operator.Tag
	}
	c.Image = r.ImageBases.Identify(repository, tag)
}

// rulesFor picks the rules that apply to a write. It returns nil if all do.
func rulesFor(u cluster.Update) func(*validation.Rule) bool {
	switch {
	case u.Old == nil:
	case u.Raw.SameSpec(u.Old.Raw):
		// The API server applies its policies to an edit of the metadata too, and a command stands in for it.
		return func(rule *validation.Rule) bool { return rule.BeyondSpec }
	case u.Old.Raw.BeingDeleted(), operator.IsOwnRestart(&u.Old.Spec, &u.Spec):
		// These writes must go through, unless they hide something in a part that could not be decoded.
		return func(rule *validation.Rule) bool { return rule.AboutGaps }
	}
	return nil
}

// readFor returns the state for the rules, and for the effects. Both come from one read.
func (r *Reviewer) readFor(
	ctx context.Context, request *Request, u cluster.Update, allRules bool,
) (forRules, forEffects *state.Snapshot) {
	if r.State == nil {
		return nil, nil
	}
	// If only a few rules run, read just the Namespace, whose annotations set their severities.
	query := state.NamespaceQuery(u.Namespace)
	if allRules {
		query = state.QueryFor(&u.ZookeeperCluster, u.Old != nil && !u.Old.IsEphemeral())
	}
	query.Helm = u.Helm
	if u.Audit.WantsOnlyHealth() {
		query = query.HealthQuery()
	}
	if u.Old != nil && query.Name != "" {
		startsDeleting := !operator.DeletesPVCs(&u.Old.Spec) || u.Old.Spec.Replicas != u.Spec.Replicas
		query.LabelledPVCs = operator.DeletesPVCs(&u.Spec) && startsDeleting
	}
	if !request.WantsEffects || !request.IsManifest {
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

func (r *Reviewer) read(ctx context.Context, query state.Query) *state.Snapshot {
	if r.State == nil || query.IsEmpty() {
		return nil
	}
	return r.State.Read(ctx, query)
}

// ask returns what the members say, if the answer to the request can depend on that.
func (r *Reviewer) ask(ctx context.Context, request *Request, u cluster.Update) *ensemble.Ensemble {
	if r.Members == nil || u.IsPartial() || state.Pods.Count(u.State) == 0 && !state.Pods.Failed(u.State) {
		return nil
	}
	stopsMembers := request.WantsEffects && u.Old != nil && (u.Spec.Replicas < u.Old.Spec.Replicas || u.ReplacesMembers())
	if u.Audit == nil && !stopsMembers {
		return nil
	}
	running := cmp.Or(u.Old, u.Cluster)
	return r.Members.Ask(ctx, ensemble.Target{
		Namespace: u.Namespace, Name: u.Name, PodsAreUnreadable: state.Pods.Failed(u.State),
		ClientPort: running.ZookeeperPorts().Client, MaxClientCnxns: running.Spec.Conf.MaxClientCnxns,
		IsSilentWithoutQuorum: running.IsSilentWithoutQuorum(),
	})
}

func (r *Reviewer) evaluate(
	ctx context.Context, request *Request, u cluster.Update, applies func(*validation.Rule) bool,
) (validation.Findings, error) {
	findings, err := r.Policy.Evaluate(ctx, u, applies)
	return request.spell(findings), err
}

// spell gives findings the paths of the version that the user wrote.
func (request *Request) spell(findings validation.Findings) validation.Findings {
	if request.Version == api.V2alpha1 {
		for i, f := range findings {
			findings[i] = f.WithPaths(conversion.SwapPath)
		}
	}
	return findings
}

func (v Verdict) withEffects(edit operator.Edit, request *Request) Verdict {
	v.Edit, v.Effects = &edit, operator.TranslateEffects(edit.Effects(), conversion.PathsIn(request.Version))
	return v
}

func patched(object *rawjson.Resource, patch []byte) (*rawjson.Resource, error) {
	encoded, err := defaulting.Apply(object.JSON, patch)
	if err != nil {
		return nil, err
	}
	return rawjson.ParseResource(encoded)
}

func (r *Reviewer) schemaOf(version api.Version) (*schema.Version, error) {
	all, err := r.Schema()
	if err != nil {
		return nil, err
	}
	return all.Of(version)
}

func (r *Reviewer) violations(ctx context.Context, request *Request) ([]schema.Violation, error) {
	if r.Schema == nil {
		return nil, nil
	}
	version, err := r.schemaOf(cmp.Or(request.Version, api.V1beta1))
	if err != nil {
		return nil, err
	}
	var old []byte
	if request.Old != nil {
		old = request.Old.JSON
	}
	return version.Validate(ctx, request.Object.JSON, old)
}
