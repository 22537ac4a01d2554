package admission

import (
	"cmp"
	"context"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Outcome is the result of all the steps that an API server takes for a write.
type Outcome struct {
	Verdict
	// Violations are the errors by the CRD's schema. If there are any, the rules have not run.
	Violations []schema.Violation
}

// Review does what an API server would, for commands that have none: it mutates, checks the schema, and validates.
func (r *Reviewer) Review(ctx context.Context, w *Write) (Outcome, error) {
	if w.Object.APIVersion != solr.APIVersion {
		return r.review(ctx, w)
	}
	provided, err := r.providedBy(w)
	if provided == nil {
		return Outcome{}, err
	}
	outcome, err := r.review(ctx, &provided.write)
	outcome.Verdict = provided.translate(outcome.Verdict)
	for i, violation := range outcome.Violations {
		outcome.Violations[i].Path = provided.Field(violation.Path)
	}
	return outcome, err
}

func (r *Reviewer) review(ctx context.Context, w *Write) (Outcome, error) {
	defaulted, asSent, err := r.applyDefaults(ctx, w)
	if err != nil {
		return Outcome{}, err
	}
	violations, err := r.violations(ctx, defaulted)
	if err != nil || slices.ContainsFunc(violations, func(v schema.Violation) bool { return !v.IsOverflow }) {
		return Outcome{Violations: violations}, err
	}
	verdict, err := r.validate(ctx, defaulted)
	if len(violations) > 0 && !verdict.Findings.StopsOperator() {
		// The rules report an overflow only if they can say more than the schema: that it would stop the operator.
		return Outcome{Violations: violations}, err
	}
	verdict.Findings = r.merge(verdict.Findings, asSent)
	return Outcome{Verdict: verdict}, err
}

// applyDefaults is the whole mutating phase. It returns a copy of the write with its defaults.
func (r *Reviewer) applyDefaults(ctx context.Context, w *Write) (_ *Write, asSent validation.Findings, err error) {
	mutation := r.Mutate(w.Object, w.Old)
	if mutation.HidesIntent {
		if asSent, err = r.ValidateAsSent(ctx, w); err != nil {
			return nil, nil, err
		}
	}
	encoded, err := defaulting.Apply(w.Object.JSON, mutation.Patch)
	if err != nil {
		return nil, nil, err
	}
	defaulted := *w
	defaulted.Object, err = rawjson.ParseResource(encoded)
	return &defaulted, asSent, err
}

// merge adds the findings of the mutating phase. Validation repeats one if the patch has left its field alone.
func (r *Reviewer) merge(findings, asSent validation.Findings) validation.Findings {
	for _, f := range asSent {
		isRepeat := func(other validation.Finding) bool { return other.Rule == f.Rule && other.Field.Equal(f.Field) }
		if !slices.ContainsFunc(findings, isRepeat) {
			findings = append(findings, f)
		}
	}
	r.Policy.Registry.Sort(findings)
	return findings
}

// Default returns a new cluster with its defaults.
func (r *Reviewer) Default(encoded []byte) ([]byte, error) {
	object, err := rawjson.ParseResource(encoded)
	if err != nil {
		return nil, err
	}
	return defaulting.Apply(encoded, r.Mutate(object, nil).Patch)
}

func (r *Reviewer) schemaOf(version api.Version) (*schema.Version, error) {
	all, err := r.Schema()
	if err != nil {
		return nil, err
	}
	return all.Of(version)
}

func (r *Reviewer) violations(ctx context.Context, w *Write) ([]schema.Violation, error) {
	if r.Schema == nil {
		return nil, nil
	}
	version, err := r.schemaOf(cmp.Or(w.Version, api.V1beta1))
	if err != nil {
		return nil, err
	}
	var old []byte
	if w.Old != nil {
		old = w.Old.JSON
	}
	return version.Validate(ctx, w.Object.JSON, old)
}
