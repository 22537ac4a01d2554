// Package admission is the one way in for every command: defaults, rules and policy, in their order.
package admission

import (
	"context"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Reviewer judges v1beta1 objects as the API server's two phases would. Goroutines may share it.
// In each method, old is nil on a create.
type Reviewer struct {
	registry *validation.Registry
	policy   validation.Policy
	image    defaulting.Image

	everything, asSent, gaps *validation.Evaluator
}

// NewReviewer applies a registry's rules under a policy, and gives image to clusters that name none.
func NewReviewer(registry *validation.Registry, policy validation.Policy, image defaulting.Image) *Reviewer {
	return &Reviewer{
		registry: registry, policy: policy, image: image,
		everything: validation.NewEvaluator(registry, policy, func(*validation.Rule) bool { return true }),
		asSent:     validation.NewEvaluator(registry, policy, func(rule *validation.Rule) bool { return rule.AsSent }),
		gaps:       validation.NewEvaluator(registry, policy, func(rule *validation.Rule) bool { return rule.AboutGaps }),
	}
}

// Registry returns the rules.
func (r *Reviewer) Registry() *validation.Registry { return r.registry }

// Policy returns the administrator's severities.
func (r *Reviewer) Policy() validation.Policy { return r.policy }

// Mutate is the first phase: the patch, and the findings that the patch would hide from the second.
func (r *Reviewer) Mutate(ctx context.Context, object, old *rawjson.Resource) (patch []byte, findings validation.Findings, err error) {
	return r.mutate(ctx, object, &stored{Resource: old})
}

// Validate is the second phase. On an update it returns only what the update adds.
func (r *Reviewer) Validate(ctx context.Context, object, old *rawjson.Resource) (validation.Findings, error) {
	return r.validate(ctx, object, &stored{Resource: old})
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
	findings, err := r.validate(ctx, mutated, before)
	if err != nil {
		return nil, nil, err
	}
	findings = append(findings, hidden...)
	r.registry.Sort(findings)
	return defaulted, findings, nil
}

// Default returns a new object with its defaults, and judges nothing.
func (r *Reviewer) Default(object []byte) ([]byte, error) {
	sent, err := rawjson.ParseResource(object)
	if err != nil {
		return nil, err
	}
	return defaulting.Apply(object, r.defaults(sent, nil).Patch)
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

func (r *Reviewer) defaults(object, old *rawjson.Resource) defaulting.Result {
	if len(object.Spec) > alwaysDefaulted && decoding.IsTooLarge(object.Spec) {
		return defaulting.Result{}
	}
	return defaulting.Default(object, old, r.image)
}

func (r *Reviewer) mutate(ctx context.Context, object *rawjson.Resource, old *stored) ([]byte, validation.Findings, error) {
	result := r.defaults(object, old.Resource)
	if !result.HidesIntent {
		return result.Patch, nil, nil
	}
	findings, err := r.asSent.Evaluate(ctx, validation.NewCluster(object), old.cluster())
	return result.Patch, findings, err
}

func (r *Reviewer) validate(ctx context.Context, object *rawjson.Resource, old *stored) (validation.Findings, error) {
	if object.SameSpec(old.Resource) {
		return nil, nil
	}
	if !old.BeingDeleted() {
		return r.everything.Evaluate(ctx, validation.NewCluster(object), old.cluster())
	}
	// Nothing may hold up a deletion, except what would stop the operator for everyone.
	findings, err := r.gaps.Evaluate(ctx, validation.NewCluster(object), old.cluster())
	return slices.DeleteFunc(findings, func(f validation.Finding) bool { return !f.StopsOperator }), err
}
