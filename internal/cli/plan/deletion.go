package plan

import (
	"context"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// Deletion returns the plan for a cluster that only the old side has.
func (p *Planner) Deletion(ctx context.Context, old *check.OldCluster) (output.Result, error) {
	plan := &output.Plan{Namespace: old.Namespace, Name: old.Name, Kind: old.Kind, File: old.File, Action: output.Delete}
	result := output.Result{Plan: plan}
	stored, err := old.StoredIn(old.Namespace, p.Reviewer)
	if err != nil {
		return result, err
	}
	isGone := false
	if live, isLive := p.State.(*check.Live); isLive {
		// The label may have been set or removed by hand.
		now, err := live.Cluster(ctx, old.Namespace, stored.Name(), "its deletion was planned from the old manifest")
		if isGone = now == nil && err == nil; now != nil {
			stored = now
		}
	}
	verdict, err := p.Reviewer.Validate(ctx, &admission.Request{Old: stored, WantsEffects: true})
	if err != nil {
		return result, err
	}
	refusal, severity := rules.RefusedDeletion(verdict.Protection, old.Kind == solr.Kind), p.SeverityOf(rules.DeletionProtected)
	if refusal != nil && severity != validation.Off && !isGone {
		refusal.Severity, plan.Denied = severity, severity == validation.Deny
		finding := output.NewFinding(old.Namespace, old.Name, *refusal)
		finding.File = old.File
		result.Findings = []output.Finding{finding}
	}
	verdict.Effects = operator.TranslateEffects(verdict.Effects, old.PathOf)
	return result, p.describe(plan, verdict, nil)
}
