package validation

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// Collector takes the findings of the rule that is running.
type Collector struct {
	// Registry is for the rule that checks the names of rules.
	Registry *Registry
	// NamespaceFaults says why each of the namespace's settings that has no effect has none.
	NamespaceFaults []string
	// MissedKinds has the kinds that a rule which could deny has asked for, and whose read failed.
	// It stays empty outside admission, where commands print a note instead.
	MissedKinds []*state.Kind

	rule     *Rule
	findings Findings
}

// Add reports a problem at a field, with the arguments of phrase.Of. The result is valid until the next call.
func (c *Collector) Add(path fieldpath.Path, format string, args ...any) *Finding {
	problem := phrase.Of(format, args...)
	c.findings = append(c.findings,
		Finding{Rule: c.rule, Field: path, Type: field.ErrorTypeInvalid, Problem: problem, Procedure: c.rule.Procedure})
	return &c.findings[len(c.findings)-1]
}

// evaluation is one run of the rules on a create or an update.
type evaluation struct {
	Policy
	cluster.Update
	found Collector
	// exceptions are those of the cluster's namespace, and allowed has the IDs in its allow annotation.
	exceptions exceptions
	allowed    sets.Set[string]
}

// Evaluate applies the rules that applies picks, or all if that is nil, and returns their findings with the most
// serious first. On an update it returns only what the update adds. u.Old is nil on a create. It fails only if ctx
// ends.
func (p Policy) Evaluate(ctx context.Context, u cluster.Update, applies func(*Rule) bool) (Findings, error) {
	namespace, _ := state.Namespaces.Get(u.State, u.Namespace)
	e := &evaluation{Policy: p, Update: u, exceptions: p.exceptionsOf(namespace)}
	e.found = Collector{Registry: p.Registry, NamespaceFaults: e.exceptions.faults}
	e.allowed = sets.New(slices.Collect(api.AnnotationEntries(u.Metadata.Allow))...).Insert(u.Allow...)
	rules := slices.DeleteFunc(p.Registry.Rules(),
		func(rule *Rule) bool { return applies != nil && !applies(rule) || e.severityOf(rule) == Off })

	var findings Findings
	if !u.Audit.WantsOnlyHealth() {
		findings = e.specFindings(ctx, rules)
	}
	if u.Audit != nil {
		findings = append(findings, e.auditFindings(ctx, rules)...)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i := range findings {
		f := &findings[i]
		redactFinding(f, u.Cluster)
		e.settle(f)
		if u.Metadata.NameIsGenerated && f.Field.Equal(nameField) {
			f.Field = nameField.Parent().Child("generateName")
		}
	}
	p.Registry.Sort(findings)
	return findings, nil
}

// EvaluateDeletion returns the warnings about a deletion.
func (p Policy) EvaluateDeletion(ctx context.Context, d cluster.Deletion) Findings {
	namespace, _ := state.Namespaces.Get(d.State, d.Namespace)
	e := &evaluation{Policy: p, exceptions: p.exceptionsOf(namespace)}
	rules := slices.DeleteFunc(p.Registry.Rules(), func(rule *Rule) bool { return e.severityOf(rule) == Off })
	findings := collect(ctx, &e.found, rules, d, func(rule *Rule) check[cluster.Deletion] { return rule.Deletion })
	for i := range findings {
		redactFinding(&findings[i], d.Cluster)
		findings[i].Severity = Warn
	}
	return findings
}

var specField, nameField = fieldpath.Parse("spec"), fieldpath.Parse("metadata.name")

// check is the type of a rule's functions.
type check[Subject any] = func(Subject, *Collector)

// collect calls one of the functions of each rule that has it.
func collect[S any](ctx context.Context, found *Collector, rules []*Rule, subject S, pick func(*Rule) check[S]) Findings {
	found.findings = nil
	for _, rule := range rules {
		if run := pick(rule); run != nil && ctx.Err() == nil {
			found.rule = rule
			run(subject, found)
		}
	}
	return found.findings
}

// specFindings has all that a write of the spec would get.
func (e *evaluation) specFindings(ctx context.Context, rules []*Rule) Findings {
	findings := e.objectFindings(ctx, rules)
	if e.Old != nil {
		changes := collect(ctx, &e.found, rules, e.Update, func(rule *Rule) check[cluster.Update] { return rule.Change })
		isUnread := func(f Finding) bool { return !e.IsWhole(f.Field) || !e.Old.IsWhole(f.Field) }
		findings = append(findings, slices.DeleteFunc(changes, isUnread)...)
	}
	if e.State != nil && !e.IsPartial() {
		findings = append(findings, e.onEveryLook(func() Findings { return e.stateFindings(ctx, rules) })...)
	}
	return dropDuplicateFallbacks(findings)
}

// onEveryLook returns the findings that do not depend on the moment at which the members were asked.
func (e *evaluation) onEveryLook(find func() Findings) Findings {
	findings, best := find(), e.Ensemble
	if best == nil {
		return findings
	}
	defer func() { e.Ensemble = best }()
	for _, e.Ensemble = range best.OtherLooks {
		seen := sets.New[string]()
		for _, f := range find() {
			seen.Insert(f.identity())
		}
		findings = slices.DeleteFunc(findings, func(f Finding) bool { return !seen.Has(f.identity()) })
	}
	return findings
}

// objectFindings checks the object, and on an update drops the findings that the old object has too.
func (e *evaluation) objectFindings(ctx context.Context, rules []*Rule) Findings {
	findingsOn := func(c *cluster.Cluster, rules []*Rule) Findings {
		return dropMisreadings(collect(ctx, &e.found, rules, c, func(rule *Rule) check[*cluster.Cluster] { return rule.Object }), c)
	}
	findings := findingsOn(e.Cluster, rules)
	if e.Old == nil {
		return findings
	}
	var setOff Findings
	switch was, now := e.Old.Spec.Replicas, e.Spec.Replicas; {
	case was == now || e.NoMemberRan():
	case now > was:
		setOff = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return !f.stopsJoining })
	default:
		// The members that leave still run with the old spec.
		setOff = slices.DeleteFunc(findingsOn(e.Old, rules), func(f Finding) bool { return !f.stopsLeaving })
	}
	if len(findings) == 0 {
		return blameSize(nil, setOff, e.Update)
	}
	if e.State != nil && !e.CreatesPods() {
		// New pods meet today's LimitRanges and the like, so a fault that rests on those is old only without new pods.
		e.Old.State = e.State
	}
	addedTo := func(old *cluster.Cluster) Findings {
		return dropOld(slices.Clone(findings), e.Cluster, findingsOn(old, rulesForOld(rules, findings)), old)
	}
	added := addedTo(e.Old)
	if len(added) > 0 && e.Old.Image != e.Image {
		blameImage(added, addedTo(e.Old.OnImage(e.Image)), e.Cluster)
	}
	return blameSize(added, setOff, e.Update)
}

func (e *evaluation) stateFindings(ctx context.Context, rules []*Rule) Findings {
	if snapshot := e.State; snapshot.AtAdmission {
		defer func() { e.State = snapshot }()
		e.State = snapshot.ReportingMisses(func(kind *state.Kind) {
			if e.severityOf(e.found.rule) == Deny && !slices.Contains(e.found.MissedKinds, kind) {
				e.found.MissedKinds = append(e.found.MissedKinds, kind)
			}
		})
	}
	return collect(ctx, &e.found, rules, e.Update, func(rule *Rule) check[cluster.Update] { return rule.State })
}

func (e *evaluation) auditFindings(ctx context.Context, rules []*Rule) Findings {
	findings := e.onEveryLook(func() Findings {
		return collect(ctx, &e.found, rules, e.Cluster, func(rule *Rule) check[*cluster.Cluster] { return rule.Audit })
	})
	for i := range findings {
		findings[i].InTrouble = !findings[i].Rule.OnlyARisk
	}
	return dropMisreadings(findings, e.Cluster)
}

// The old object costs as much to judge, so it meets only the rules that can make a finding old.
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

// dropMisreadings drops the findings at a field of which some part could not be decoded.
func dropMisreadings(findings Findings, c *cluster.Cluster) Findings {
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
