package admission

import (
	"context"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Write is a create or an update.
type Write struct {
	// Object is a ZookeeperCluster in v1beta1, or a SolrCloud. Old is nil on a create.
	// For a SolrCloud, Old is either the stored SolrCloud or the ZookeeperCluster that it provides.
	Object, Old *rawjson.Resource
	// OldCloud is the stored SolrCloud, if that is known and Old is its ZookeeperCluster.
	OldCloud *solr.Cloud
	// Version is the one in which the user wrote the cluster. The verdict uses its paths.
	Version api.Version
	cluster.Request
	// WantsEffects also asks what the write would do to the ensemble.
	WantsEffects bool

	// spelling and oldSpelling belong to the SolrCloud that provides the cluster, after and before the write.
	spelling, oldSpelling *cluster.Spelling
}

// Mutation is the answer of the mutating phase.
type Mutation struct {
	// Patch is nil if no default is missing.
	Patch []byte
	// HidesIntent is set if the defaults erase the evidence for a finding. ValidateAsSent returns such findings.
	HidesIntent bool
}

// Mutate returns the patch that adds the defaults. It is cheap: it reads no state, and runs no rule.
func (r *Reviewer) Mutate(object, old *rawjson.Resource) Mutation {
	// Defaulting a spec up to this size is cheap, so only larger ones are measured first.
	const alwaysDefaulted = 64 << 10
	if spec := object.Spec; len(spec) > alwaysDefaulted && decoding.IsTooLarge(spec) {
		return Mutation{}
	}
	defaults := defaulting.Default(object, old, r.Image)
	return Mutation{Patch: defaults.Patch, HidesIntent: defaults.HidesIntent}
}

// ValidateAsSent applies the rules that must see an object before it has its defaults.
func (r *Reviewer) ValidateAsSent(ctx context.Context, w *Write) (validation.Findings, error) {
	u := r.decode(w)
	// The Namespace's annotations set severities.
	query := state.NamespaceQuery(u.Namespace)
	query.Helm = w.Helm
	u.State = r.read(ctx, query)
	findings, err := r.Policy.Evaluate(ctx, u, func(rule *validation.Rule) bool { return rule.AsSent })
	return inVersion(findings, w.Version), err
}

// Verdict is the answer of the validating phase. Its paths are those of the user's manifest.
type Verdict struct {
	// Findings has the most serious first. For an update it has only what the update adds.
	Findings validation.Findings
	// Edit is nil unless effects were asked for and are known.
	Edit    *operator.Edit
	Effects []operator.Effect
	// Object and Old are the ZookeeperClusters that were validated.
	Object, Old *rawjson.Resource
}

// Validate is the validating phase. Its findings and its effects come from one decoding and one read of the state.
func (r *Reviewer) Validate(ctx context.Context, w *Write) (Verdict, error) {
	if w.Object.APIVersion != solr.APIVersion {
		return r.validate(ctx, w)
	}
	provided, err := r.providedBy(w)
	if provided == nil {
		return Verdict{}, err
	}
	verdict, err := r.validate(ctx, &provided.write)
	return provided.translate(verdict), err
}

func (r *Reviewer) validate(ctx context.Context, w *Write) (Verdict, error) {
	verdict, keepsSpec := Verdict{Object: w.Object, Old: w.Old}, w.Object.SameSpec(w.Old)
	if keepsSpec && !w.IsManifest && len(w.AddedSolrACLs) == 0 {
		return verdict, nil
	}

	u := r.decode(w)
	applies := rulesFor(u)
	var forEffects *state.Snapshot
	u.State, forEffects = r.readFor(ctx, w, u, applies == nil)
	if w.WantsEffects && r.Members != nil && stopsMembers(u) {
		u.Ensemble = r.askMembers(ctx, u.Old, u.State)
	}
	findings, err := r.Policy.Evaluate(ctx, u, applies)
	if w.Old.BeingDeleted() && !keepsSpec {
		// Nothing may delay a deletion, except what would stop the operator for everyone.
		findings = slices.DeleteFunc(findings, func(f validation.Finding) bool { return !f.StopsOperator })
	}
	verdict.Findings = inVersion(findings, w.Version)
	if err != nil || !w.WantsEffects || u.IsPartial() {
		return verdict, err
	}
	u.Cluster = u.WithState(forEffects)
	if edit := u.Edit(); u.Old == nil || !u.Old.IsPartial() || edit.Live.NothingRuns {
		verdict.Edit, verdict.Effects = &edit, operator.TranslateEffects(edit.Effects(), conversion.PathsIn(w.Version))
	}
	return verdict, nil
}

func stopsMembers(u cluster.Update) bool {
	return u.Old != nil && !u.IsPartial() && (u.Spec.Replicas < u.Old.Spec.Replicas || u.ReplacesMembers())
}

// decode returns both objects as the operator will see them.
func (r *Reviewer) decode(w *Write) cluster.Update {
	u := cluster.Update{Cluster: cluster.New(w.Object), Old: cluster.New(w.Old), Request: w.Request}
	u.Request.MayUseHelm4 = w.MayUseHelm4 || decoding.IsAppliedByHelm4(w.Object)
	u.SolrSpelling = w.spelling
	if u.Old != nil {
		defaults := r.Image.Current()
		u.AssumeImage(defaults.Repository, defaults.Tag, u.Old)
		u.Old.SolrSpelling = w.oldSpelling
		r.identify(u.Old)
	}
	r.identify(u.Cluster)
	return u
}

// rulesFor picks the rules that apply to a write. It returns nil if all do.
func rulesFor(u cluster.Update) validation.Filter {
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

// inVersion gives findings the paths of the version that the user wrote.
func inVersion(findings validation.Findings, version api.Version) validation.Findings {
	if version == api.V2alpha1 {
		for i, f := range findings {
			findings[i] = f.WithPaths(conversion.SwapPath)
		}
	}
	return findings
}
