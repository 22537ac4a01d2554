package validation

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// Evaluator applies some of a registry's rules under a policy.
type Evaluator struct {
	registry *Registry
	policy   Policy
	// on is applicable less what the policy turns off.
	applicable, on []*Rule
}

// NewEvaluator takes the rules that applies picks.
func NewEvaluator(registry *Registry, policy Policy, applies func(*Rule) bool) *Evaluator {
	e := &Evaluator{registry: registry, policy: policy}
	e.applicable = slices.DeleteFunc(registry.Rules(), func(rule *Rule) bool { return !applies(rule) })
	e.on = e.rulesUnder(nil)
	return e
}

// rulesUnder returns the rules that are on where a namespace sets these severities.
func (e *Evaluator) rulesUnder(severities map[*Rule]Severity) []*Rule {
	return slices.DeleteFunc(slices.Clone(e.applicable), func(rule *Rule) bool { return e.severityIn(severities, rule) == Off })
}

func (e *Evaluator) severityIn(namespace map[*Rule]Severity, rule *Rule) Severity {
	return cmp.Or(namespace[rule], e.policy.enforcedSeverity(rule))
}

// Evaluate returns what is wrong with a cluster, most serious first. On an update it returns only
// what the update adds to old, which is nil on a create. It fails only if ctx ends.
func (e *Evaluator) Evaluate(ctx context.Context, now, old *Cluster) (Findings, error) {
	namespace, _ := state.Namespaces.Get(now.State, now.Namespace)
	now.exceptions = e.policy.exceptionsOf(namespace, e.registry)
	rules := e.on
	if len(now.exceptions.severities) > 0 {
		rules = e.rulesUnder(now.exceptions.severities)
	}
	if old != nil && operator.IsOwnRestart(&old.Spec, &now.Spec) {
		// The edit is the operator's, unless it has more in what was left out.
		rules = slices.DeleteFunc(slices.Clone(rules), func(rule *Rule) bool { return !rule.AboutGaps })
	}
	if old != nil && now.State != nil && !(Update{now, old}).CreatesPods() {
		// New pods meet the surroundings anew, so only without them can a fault that rests on those be old.
		old.State = now.State
	}
	findings := e.stateFindings(ctx, rules, now)
	if old != nil && len(findings) > 0 {
		known := e.stateFindings(ctx, rulesForOld(rules, findings), old)
		findings = withoutOld(findings, now, known, old)
	}
	if old != nil {
		findings = append(findings, e.changeFindings(ctx, rules, Update{now, old})...)
	}
	if now.State != nil {
		findings = append(findings, e.aroundFindings(ctx, rules, Update{now, old})...)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	findings = withoutEchoes(findings)
	for i := range findings {
		f := &findings[i]
		f.Message = now.redacted(f)
		e.policy.settle(f, now, old)
		if now.Metadata.NameIsGenerated && f.Field.Equal(nameField) {
			f.Field = generateNameField
		}
	}
	e.registry.Sort(findings)
	return findings, nil
}

var (
	specField         = fieldpath.Parse("spec")
	nameField         = fieldpath.Parse("metadata.name")
	generateNameField = fieldpath.Parse("metadata.generateName")
)

func (e *Evaluator) stateFindings(ctx context.Context, rules []*Rule, c *Cluster) Findings {
	found := Collector{Registry: e.registry}
	for _, rule := range rules {
		if rule.State != nil && ctx.Err() == nil {
			found.rule = rule
			rule.State(c, &found)
		}
	}
	return withoutMisreadings(found.findings, c)
}

func (e *Evaluator) changeFindings(ctx context.Context, rules []*Rule, u Update) Findings {
	found := Collector{Registry: e.registry}
	for _, rule := range rules {
		if rule.Change != nil && ctx.Err() == nil {
			found.rule = rule
			rule.Change(u, &found)
		}
	}
	return slices.DeleteFunc(found.findings, func(f Finding) bool { return !u.IsWhole(f.Field) || !u.Old.IsWhole(f.Field) })
}

func (e *Evaluator) aroundFindings(ctx context.Context, rules []*Rule, u Update) Findings {
	if !u.IsWhole(specField) {
		// The children are not those that the operator would make.
		return nil
	}
	found := Collector{Registry: e.registry}
	if snapshot := u.State; snapshot.AtAdmission {
		defer func() { u.State = snapshot }()
		u.State = snapshot.ReportingMisses(func(kind *state.Kind) {
			if e.severityIn(u.exceptions.severities, found.rule) == Deny && !slices.Contains(u.missed, kind) {
				u.missed = append(u.missed, kind)
			}
		})
	}
	for _, rule := range rules {
		if rule.Around != nil && ctx.Err() == nil {
			found.rule = rule
			rule.Around(u, &found)
		}
	}
	return found.findings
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

// withoutMisreadings drops what rules made of a place that is not what the user wrote.
func withoutMisreadings(findings Findings, c *Cluster) Findings {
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

func withoutEchoes(findings Findings) Findings {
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
