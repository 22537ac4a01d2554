package check

import (
	"context"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// planRemaining plans a cluster that Each does not: one that is deleted, kept or unchanged. For any other change the
// result has no plan. Call planRemaining after Each.
func (p *Planner) planRemaining(ctx context.Context, change source.Change) (result Result, _ error) {
	h := change.Old
	plan := &Plan{Namespace: h.Namespace, Name: h.Name, Kind: h.Kind, File: h.File().Path, Action: None}
	if change.Cause != "" {
		plan.Notes = []string{change.Cause}
	}
	// Where a dump has both a SolrCloud and its cluster, the cluster stands for both.
	_, isProvided := p.old.provided.Load(h)
	switch {
	case change.IsUnchanged:
		plan.File = change.New.File().Path
		return Result{Plan: plan}, nil
	case !change.IsDeleted && change.New != nil, isProvided, p.old.providedBy(h.Kind, h.Namespace, h.Name) != nil:
		return result, nil
	case !change.IsDeleted:
		return Result{Plan: plan}, nil
	}
	old, err := p.readOld(h)
	if err != nil || old.manifest == nil && old.stored == nil {
		return result, err
	}
	if len(old.unset) > 0 {
		result.Unrendered = &source.Unrendered{
			File: plan.File, Reason: "as it was before, " + source.NeedsVariable(old.unset[0].Variable), MayHaveChanged: true,
		}
	}
	stored, err := old.storedIn(old.namespace, p.Reviewer)
	if err != nil {
		return result, err
	}
	isGone := false
	if live, isLive := p.State.(*Live); isLive {
		// The label may have been set or removed by hand.
		now, err := live.Cluster(ctx, old.namespace, stored.Name(), "its deletion was planned from the old manifest")
		if isGone = now == nil && err == nil; now != nil {
			stored = now
		}
	}
	result.Plan, plan.Action = plan, Delete
	refusal, err := p.addDeletion(ctx, plan, stored, old.pathOf)
	if refusal != nil && !isGone {
		result.Findings, plan.Denied = []Finding{*refusal}, refusal.Severity == validation.Deny
	}
	return result, err
}

// addDeletion gives a plan the effects of deleting a cluster, and returns the finding if a label refuses that.
func (p *Planner) addDeletion(
	ctx context.Context, plan *Plan, stored *rawjson.Resource, pathOf func(fieldpath.Path) fieldpath.Path,
) (*Finding, error) {
	deletion := p.Reviewer.PlanDeletion(ctx, stored)
	plan.Effects = nil
	err := p.describe(plan, &deletion.Edit, operator.TranslateEffects(deletion.Edit.Effects(), pathOf), nil)
	refusal := rules.RefusedDeletion(deletion.Protection, plan.Kind == solr.Kind)
	if refusal == nil || p.severities[rules.DeletionProtected] == validation.Off {
		return nil, err
	}
	refusal.Severity = p.severities[rules.DeletionProtected]
	finding := NewFinding(plan.Namespace, plan.Name, *refusal)
	finding.File = plan.File
	return &finding, err
}

// addRecreation replaces the effects of an update if its tool deletes the object first.
func (p *Planner) addRecreation(ctx context.Context, w *Write, result *Result) error {
	plan, by := result.Plan, w.Manifest.File().Deployer
	if by.Tool == "" {
		by.Tool = tools.Tool(plan.Tool)
	}
	why := by.Recreates(tools.MarksIn(w.Manifest.GetAnnotations()))
	if why == "" || strings.HasPrefix(string(by.Tool), "kubectl") {
		return nil
	}
	plan.Action, plan.Notes = Update, []string{why}
	refusal, err := p.addDeletion(ctx, plan, w.Old, conversion.PathsIn(w.Version))
	if refusal != nil {
		result.Findings, plan.Denied = append(result.Findings, *refusal), plan.Denied || refusal.Severity == validation.Deny
	}
	return err
}
