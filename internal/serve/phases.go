package serve

import (
	"context"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/helm"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/response"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// call is one admission request, with what is needed to answer it.
type call struct {
	*admissionReview
	reviewer *admission.Reviewer
	turn     *turn
}

// decision is what the answer to a call says.
type decision struct {
	findings validation.Findings
	// notices are warnings that come from no rule.
	notices []string
	patch   []byte
}

// phase is mutate or validate.
type phase func(context.Context, call) (decision, error)

// mutate waits for its turn only if rules must run, since defaulting is cheap.
func mutate(ctx context.Context, c call) (decision, error) {
	mutation := c.reviewer.Mutate(c.object, c.old)
	if !mutation.HidesIntent {
		return decision{patch: mutation.Patch}, nil
	}
	if err := c.turn.await(ctx); err != nil {
		return decision{}, err
	}
	findings, err := c.reviewer.ValidateAsSent(ctx, c.write())
	return decision{findings: findings, patch: mutation.Patch}, err
}

func validate(ctx context.Context, c call) (decision, error) {
	if c.isProbe() {
		return decision{notices: []string{"the webhook has received this " + api.ProbeMark}}, nil
	}
	if err := c.turn.await(ctx); err != nil {
		return decision{}, err
	}
	if c.isDeletion() {
		findings, err := c.reviewer.Delete(ctx, admission.Deletion{Object: c.old, Version: c.version(), OrphansChildren: c.orphansChildren})
		return decision{findings: findings}, err
	}
	verdict, err := c.reviewer.Validate(ctx, c.write())
	return decision{findings: verdict.Findings, notices: response.Preview(verdict.Effects)}, err
}

func (c call) write() *admission.Write {
	write := &admission.Write{Object: c.object, Old: c.old, Version: c.version()}
	write.Helm = helm.UpdateBy(c.fieldManager, c.object, c.old)
	write.WantsEffects = c.dryRun && c.old != nil && !c.old.BeingDeleted()
	return write
}

// isProbe recognises the dry run that tests whether the webhook is called. No setting can turn off the answer to a probe.
func (c call) isProbe() bool {
	return c.dryRun && c.old == nil && rawjson.String(c.object.Metadata.Get("annotations", api.AllowAnnotation)) == api.ProbeMark
}
