// Package admission is the one way in for every command: defaults, rules and policy, in their order.
package admission

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Reviewer judges v1beta1 objects as the API server's two phases would. Goroutines may share it.
// In each method, old is nil on a create.
type Reviewer struct {
	registry *validation.Registry
	policy   validation.Policy
	image    defaulting.ImageSource
	source   state.Source
	// judgesManifests is set if the objects come from files.
	judgesManifests bool

	everything, asSent, gaps, beyondSpec *validation.Evaluator
}

// NewReviewer applies a registry's rules under a policy, and gives image to clusters that name none.
func NewReviewer(registry *validation.Registry, policy validation.Policy, image defaulting.ImageSource) *Reviewer {
	return &Reviewer{
		registry: registry, policy: policy, image: image,
		everything: validation.NewEvaluator(registry, policy, func(*validation.Rule) bool { return true }),
		asSent:     validation.NewEvaluator(registry, policy, func(rule *validation.Rule) bool { return rule.AsSent }),
		gaps:       validation.NewEvaluator(registry, policy, func(rule *validation.Rule) bool { return rule.AboutGaps }),
		beyondSpec: validation.NewEvaluator(registry, policy, func(rule *validation.Rule) bool { return rule.BeyondSpec }),
	}
}

// WithState returns a reviewer that also judges by what source knows of the surroundings.
func (r *Reviewer) WithState(source state.Source) *Reviewer {
	copied := *r
	copied.source = source
	return &copied
}

// ForManifests returns a reviewer of objects that come from files.
func (r *Reviewer) ForManifests() *Reviewer {
	copied := *r
	copied.judgesManifests = true
	return &copied
}

// decode returns an object as the operator will see it. old is nil on a create.
func (r *Reviewer) decode(object *rawjson.Resource, old *validation.Cluster) *validation.Cluster {
	now := validation.NewCluster(object)
	now.IsManifest = r.judgesManifests
	if old != nil {
		defaults := r.image.Current()
		now.AssumeImage(defaults.Repository, defaults.Tag, old)
		old.IsManifest = now.IsManifest
	}
	return now
}

// State returns the source of the surroundings, or nil.
func (r *Reviewer) State() state.Source { return r.source }

// Registry returns the rules.
func (r *Reviewer) Registry() *validation.Registry { return r.registry }

// Policy returns the administrator's severities.
func (r *Reviewer) Policy() validation.Policy { return r.policy }

// ValidateAsSent ends the first phase if the result of Defaults HidesIntent: it returns the findings that the patch
// would hide from the second. around is what ReadNamespace returned.
func (r *Reviewer) ValidateAsSent(ctx context.Context, around *state.Snapshot, object, old *rawjson.Resource) (validation.Findings, error) {
	return r.validateAsSent(ctx, around, object, &stored{Resource: old})
}

// ReadNamespace returns a snapshot of the object's Namespace alone, whose annotations set severities. Without a source it is nil.
func (r *Reviewer) ReadNamespace(ctx context.Context, object *rawjson.Resource) *state.Snapshot {
	if r.source == nil {
		return nil
	}
	return r.source.Read(ctx, state.NamespaceQuery(cmp.Or(rawjson.String(object.Metadata.Get("namespace")), metav1.NamespaceDefault)))
}

// Validate is the second phase. On an update it returns only what the update adds.
func (r *Reviewer) Validate(ctx context.Context, object, old *rawjson.Resource) (validation.Findings, error) {
	return r.validate(ctx, object, &stored{Resource: old}, r.read)
}

// Needs returns what Validate would read. With ValidateIn it lets a server wait for the answers while it holds no worker.
func (r *Reviewer) Needs(object, old *rawjson.Resource) state.Query {
	if r.source == nil || object.SameSpec(old) {
		return state.Query{}
	}
	return queryFor(validation.NewCluster(object), validation.NewCluster(old))
}

// ValidateIn is Validate in surroundings that have been read already. They may be nil.
func (r *Reviewer) ValidateIn(ctx context.Context, around *state.Snapshot, object, old *rawjson.Resource) (validation.Findings, error) {
	given := func(context.Context, *validation.Cluster, *validation.Cluster) *state.Snapshot { return around }
	return r.validate(ctx, object, &stored{Resource: old}, given)
}

// readFunc returns the surroundings of a cluster, or nil.
type readFunc func(ctx context.Context, now, old *validation.Cluster) *state.Snapshot

func (r *Reviewer) read(ctx context.Context, now, old *validation.Cluster) *state.Snapshot {
	if r.source == nil {
		return nil
	}
	query := queryFor(now, old)
	if query.IsEmpty() {
		return nil
	}
	return r.source.Read(ctx, query)
}

func queryFor(now, old *validation.Cluster) state.Query {
	if old != nil && (old.Raw.BeingDeleted() || operator.IsOwnRestart(&old.Spec, &now.Spec)) {
		// Only the rules about gaps apply, and only their severity is open.
		return state.NamespaceQuery(now.Namespace)
	}
	query := state.QueryFor(&now.ZookeeperCluster, old != nil && !old.IsEphemeral())
	if old != nil && query.Name != "" {
		query.HelmRelease = validation.Update{Cluster: now, Old: old}.HelmRelease()
		startsDeleting := !operator.DeletesClaims(&old.Spec) || old.Spec.Replicas != now.Spec.Replicas
		query.LabelledClaims = operator.DeletesClaims(&now.Spec) && startsDeleting
	}
	return query
}

// Review takes an object through both phases, and returns it with its defaults.
func (r *Reviewer) Review(ctx context.Context, object []byte, old *rawjson.Resource) ([]byte, validation.Findings, error) {
	sent, err := rawjson.ParseResource(object)
	if err != nil {
		return nil, nil, err
	}
	before := &stored{Resource: old}
	patch, hidden, err := r.mutate(ctx, sent, before)
	if err != nil {
		return nil, nil, err
	}
	defaulted, err := defaulting.Apply(object, patch)
	if err != nil {
		return nil, nil, err
	}
	mutated, err := rawjson.ParseResource(defaulted)
	if err != nil {
		return nil, nil, err
	}
	var findings validation.Findings
	if r.source != nil && mutated.SameSpec(old) {
		findings, err = r.validateBeyondSpec(ctx, mutated, before)
	} else {
		findings, err = r.validate(ctx, mutated, before, r.read)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, f := range hidden {
		// The second phase meets it again where the patch has left its field out.
		isRepeat := func(other validation.Finding) bool { return other.Rule == f.Rule && other.Field.Equal(f.Field) }
		if !slices.ContainsFunc(findings, isRepeat) {
			findings = append(findings, f)
		}
	}
	r.registry.Sort(findings)
	return defaulted, findings, nil
}

// Default returns a new object with its defaults, and judges nothing.
func (r *Reviewer) Default(object []byte) ([]byte, error) {
	sent, err := rawjson.ParseResource(object)
	if err != nil {
		return nil, err
	}
	return defaulting.Apply(object, r.Defaults(sent, nil).Patch)
}

// stored is the old object of an update, decoded at most once for both phases.
type stored struct {
	*rawjson.Resource
	decoded *validation.Cluster
}

func (s *stored) cluster() *validation.Cluster {
	if s.decoded == nil {
		s.decoded = validation.NewCluster(s.Resource)
	}
	return s.decoded
}

// Defaulting any spec up to this size is cheap, so only larger ones are measured first.
const alwaysDefaulted = 64 << 10

// Defaults starts the first phase, with the patch.
func (r *Reviewer) Defaults(object, old *rawjson.Resource) defaulting.Result {
	if len(object.Spec) > alwaysDefaulted && decoding.IsTooLarge(object.Spec) {
		return defaulting.Result{}
	}
	return defaulting.Default(object, old, r.image)
}

func (r *Reviewer) mutate(ctx context.Context, object *rawjson.Resource, old *stored) ([]byte, validation.Findings, error) {
	result := r.Defaults(object, old.Resource)
	if !result.HidesIntent {
		return result.Patch, nil, nil
	}
	findings, err := r.validateAsSent(ctx, r.ReadNamespace(ctx, object), object, old)
	return result.Patch, findings, err
}

func (r *Reviewer) validateAsSent(
	ctx context.Context, around *state.Snapshot, object *rawjson.Resource, old *stored,
) (validation.Findings, error) {
	now := r.decode(object, old.cluster())
	now.State = around
	return r.asSent.Evaluate(ctx, now, old.cluster())
}

func (r *Reviewer) validate(ctx context.Context, object *rawjson.Resource, old *stored, read readFunc) (validation.Findings, error) {
	if object.SameSpec(old.Resource) {
		return nil, nil
	}
	now := r.decode(object, old.cluster())
	now.State = read(ctx, now, old.cluster())
	if !old.BeingDeleted() {
		return r.everything.Evaluate(ctx, now, old.cluster())
	}
	// Nothing may hold up a deletion, except what would stop the operator for everyone.
	findings, err := r.gaps.Evaluate(ctx, now, old.cluster())
	return slices.DeleteFunc(findings, func(f validation.Finding) bool { return !f.StopsOperator }), err
}

// validateBeyondSpec stands in for the API server, which applies its policies to an edit of the metadata too.
func (r *Reviewer) validateBeyondSpec(ctx context.Context, object *rawjson.Resource, old *stored) (validation.Findings, error) {
	now := r.decode(object, old.cluster())
	now.State = r.ReadNamespace(ctx, object)
	return r.beyondSpec.Evaluate(ctx, now, old.cluster())
}
