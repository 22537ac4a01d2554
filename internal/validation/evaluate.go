package validation

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// evaluation is one run of the rules.
type evaluation struct {
	Policy
	cluster.Update
	// rules are those that apply, and are not turned off.
	rules []*Rule
	found Collector
	// exceptions come from the cluster's namespace, and allowed has the IDs in the cluster's allow annotation.
	exceptions exceptions
	allowed    sets.Set[string]
}

// Filter chooses the rules to apply. Nil chooses all of them.
type Filter func(*Rule) bool

func (p Policy) newEvaluation(u cluster.Update, applies Filter) *evaluation {
	namespace, _ := state.Namespaces.Get(u.State, u.Namespace)
	e := &evaluation{Policy: p, Update: u, exceptions: p.exceptionsOf(namespace)}
	e.found = Collector{Request: u.Request, Registry: p.Registry, NamespaceFaults: e.exceptions.faults}
	e.allowed = sets.New(slices.Collect(api.AnnotationEntries(u.Metadata.Allow))...).Insert(u.Request.Allow...)
	e.rules = slices.DeleteFunc(p.Registry.Rules(),
		func(rule *Rule) bool { return applies != nil && !applies(rule) || e.severityOf(rule) == Off })
	return e
}

// Evaluate returns the findings on a create or an update, most serious first. For an update it returns only those that
// the update adds. It fails only if ctx ends.
func (p Policy) Evaluate(ctx context.Context, u cluster.Update, applies Filter) (Findings, error) {
	e := p.newEvaluation(u, applies)
	return e.finish(ctx, e.specFindings(ctx))
}

// EvaluateStored returns the findings that a stored cluster would get if it were created now, and those of EvaluateHealth.
func (p Policy) EvaluateStored(ctx context.Context, stored cluster.Inspection) (Findings, error) {
	lastRequest := cluster.Request{MayUseHelm4: decoding.IsAppliedByHelm4(stored.Raw)}
	e := p.newEvaluation(cluster.Update{Cluster: stored.Cluster, Request: lastRequest}, nil)
	e.found.IsInspection = true
	return e.finish(ctx, append(e.specFindings(ctx), e.healthFindings(ctx, stored)...))
}

// EvaluateHealth returns the findings on how a stored cluster is running.
func (p Policy) EvaluateHealth(ctx context.Context, stored cluster.Inspection) (Findings, error) {
	e := p.newEvaluation(cluster.Update{Cluster: stored.Cluster}, nil)
	return e.finish(ctx, e.healthFindings(ctx, stored))
}

// EvaluateDeletion returns the warnings about a deletion.
func (p Policy) EvaluateDeletion(ctx context.Context, d cluster.Deletion) Findings {
	e := p.newEvaluation(cluster.Update{Cluster: d.Cluster}, nil)
	findings := collect(ctx, &e.found, e.rules, d, func(rule *Rule) check[cluster.Deletion] { return rule.Deletion })
	for i := range findings {
		redactFinding(&findings[i], d.Cluster)
		findings[i].Severity, findings[i].Docs = Warn, p.Docs
	}
	return findings
}

var specField, nameField = fieldpath.Parse("spec"), fieldpath.Parse("metadata.name")

// finish hides passwords, sets the severities, and sorts the findings.
func (e *evaluation) finish(ctx context.Context, findings Findings) (Findings, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i := range findings {
		f := &findings[i]
		redactFinding(f, e.Cluster)
		e.setSeverity(f)
		f.Docs = e.Docs
		if e.Metadata.NameIsGenerated && f.Field.Equal(nameField) {
			f.Field = nameField.Parent().Child("generateName")
		}
	}
	e.Registry.Sort(findings)
	findings.withholdHarmfulRemedies()
	return findings, nil
}

// specFindings returns everything that a write of the spec gets.
func (e *evaluation) specFindings(ctx context.Context) Findings {
	findings := e.objectFindings(ctx)
	if e.Old != nil {
		changes := collect(ctx, &e.found, e.rules, e.Update, func(rule *Rule) check[cluster.Update] { return rule.Change })
		isUnread := func(f Finding) bool { return !e.IsWhole(f.Field) || !e.Old.IsWhole(f.Field) }
		findings = append(findings, slices.DeleteFunc(changes, isUnread)...)
	}
	if e.State != nil && !e.IsPartial() {
		findings = append(findings, inEverySample(e.Cluster, func(c *cluster.Cluster) Findings { return e.stateFindings(ctx, c) })...)
	}
	return dropDuplicateFallbacks(findings)
}

// inEverySample returns the findings that do not depend on the moment at which the members were asked.
func inEverySample(c *cluster.Cluster, find func(*cluster.Cluster) Findings) Findings {
	findings := find(c)
	if c.Ensemble == nil {
		return findings
	}
	for _, sample := range c.Ensemble.OtherSamples {
		seen := sets.New[string]()
		for _, f := range find(c.WithEnsemble(sample)) {
			seen.Insert(f.identity())
		}
		findings = slices.DeleteFunc(findings, func(f Finding) bool { return !seen.Has(f.identity()) })
	}
	return findings
}

func objectCheck(rule *Rule) check[*cluster.Cluster] { return rule.Object }

// objectFindings checks the object. For an update, it drops the findings that the old object has too.
func (e *evaluation) objectFindings(ctx context.Context) Findings {
	findings := dropUndecoded(collect(ctx, &e.found, e.rules, e.Cluster, objectCheck), e.Cluster)
	if e.Old == nil {
		return findings
	}
	var triggered Findings
	switch was, now := e.Old.Spec.Replicas, e.Spec.Replicas; {
	case was == now || e.NoMemberRan():
	case now > was:
		triggered = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return !f.stopsJoining })
	default:
		// The members that leave still run with the old spec.
		triggered = slices.DeleteFunc(e.oldFindings(ctx, e.Old, e.rules), func(f Finding) bool { return !f.stopsLeaving })
	}
	if len(findings) == 0 {
		return blameSize(nil, triggered, e.Update)
	}
	old := e.Old
	if e.State != nil && !e.CreatesPods() {
		// New pods must pass the current LimitRanges, so a fault that depends on the state is old only if no pod is created.
		old = old.WithState(e.State)
	}
	addedTo := func(old *cluster.Cluster) Findings {
		return dropOld(slices.Clone(findings), e.Cluster, e.oldFindings(ctx, old, rulesForOld(e.rules, findings)), old)
	}
	added := addedTo(old)
	if len(added) > 0 && old.Image != e.Image {
		blameImage(added, addedTo(old.WithImage(e.Image)), e.Cluster)
	}
	return blameSize(added, triggered, e.Update)
}

// oldFindings assumes that the old object was sent in the same way as the new one.
func (e *evaluation) oldFindings(ctx context.Context, old *cluster.Cluster, rules []*Rule) Findings {
	found := e.found
	found.Request.AddedSolrACLs = nil
	return dropUndecoded(collect(ctx, &found, rules, old, objectCheck), old)
}

func (e *evaluation) stateFindings(ctx context.Context, c *cluster.Cluster) Findings {
	if c.State.AtAdmission {
		c = c.WithState(c.State.ReportingMisses(func(kind *state.Kind) {
			if e.severityOf(e.found.rule) == Deny && !slices.Contains(e.found.MissedKinds, kind) {
				e.found.MissedKinds = append(e.found.MissedKinds, kind)
			}
		}))
	}
	u := cluster.Update{Cluster: c, Old: e.Old, Request: e.Request}
	return collect(ctx, &e.found, e.rules, u, func(rule *Rule) check[cluster.Update] { return rule.State })
}

func (e *evaluation) healthFindings(ctx context.Context, stored cluster.Inspection) Findings {
	findings := inEverySample(stored.Cluster, func(c *cluster.Cluster) Findings {
		sample := stored
		sample.Cluster = c
		return collect(ctx, &e.found, e.rules, sample, func(rule *Rule) check[cluster.Inspection] { return rule.Audit })
	})
	for i := range findings {
		findings[i].InTrouble = !findings[i].Rule.OnlyARisk
	}
	return dropUndecoded(findings, e.Cluster)
}

// rulesForOld picks the rules that can show a finding to be old, since checking the old object costs as much as the new.
func rulesForOld(all []*Rule, findings Findings) (rules []*Rule) {
	for _, f := range findings {
		if f.hiddenBy != nil {
			return all
		}
		if !slices.Contains(rules, f.Rule) {
			rules = append(rules, f.Rule)
		}
	}
	return rules
}

// dropUndecoded drops the findings at a field of which some part could not be decoded.
func dropUndecoded(findings Findings, c *cluster.Cluster) Findings {
	if len(c.Gaps) == 0 {
		return findings
	}
	// A finding about the spec as a whole holds, whatever else the spec has.
	const shallowest = 2
	partial := sets.New[string]()
	for _, gap := range c.Gaps {
		for path := gap.Field; len(path) >= shallowest; path = path.Parent() {
			partial.Insert(path.String())
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return !f.Rule.AboutGaps && partial.Has(f.Field.String()) })
}

// dropDuplicateFallbacks drops a fallback rule's finding if another rule reports the same field.
func dropDuplicateFallbacks(findings Findings) Findings {
	if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule.Fallback }) {
		return findings
	}
	covered := sets.New[string]()
	for _, f := range findings {
		if f.Rule.Fallback {
			continue
		}
		covered.Insert(f.Field.String())
		// Kubernetes warns about a port as a whole, and refuses its number.
		if f.Field.Last().Name == "containerPort" {
			covered.Insert(f.Field.Parent().String())
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return f.Rule.Fallback && covered.Has(f.Field.String()) })
}

// redactFinding hides the text that may be a password. Every finding passes through it.
func redactFinding(f *Finding, c *cluster.Cluster) {
	path := f.Field
	if f.Rule.QuotesAnyField {
		path = specField
	}
	value, steps := fieldpath.Reach(reflect.ValueOf(&c.ZookeeperCluster), path)
	text, isScalar := fieldpath.ScalarText(value)
	switch {
	case steps < len(path):
		f.Redact(path, fieldpath.Leaf{})
	case isScalar || !f.Rule.QuotesAnyField && !redact.IsFreeText(path):
		f.Redact(path, fieldpath.Leaf{Text: text})
	default:
		f.Redact(path, fieldpath.Leaves(value)...)
	}
}
