// Package validation is the engine that applies rules to a ZookeeperCluster: what a rule and
// a finding are, the administrator's policy, and the ratchet. Paths are those of v1beta1.
package validation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Severity is what a finding does to a request.
type Severity string

// The severities, as flags and reports spell them.
const (
	Deny Severity = "deny"
	Warn Severity = "warn"
	Off  Severity = "off"
)

func (s Severity) isMilderThan(other Severity) bool { return s != other && (s == Off || other == Deny) }

// Procedure is the anchor of a section of docs/procedures.md.
type Procedure string

// Docs is the URL of the manual's folder. If it is empty, links are paths from the root of the repository.
type Docs string

// Link returns the address of a procedure.
func (d Docs) Link(p Procedure) string {
	return cmp.Or(strings.TrimSuffix(string(d), "/"), "docs") + "/procedures.md#" + string(p)
}

// Rule is one way in which a cluster goes wrong.
type Rule struct {
	// ID never changes, since flags, annotations and alerts name it.
	ID       string
	Severity Severity
	// Consequence and Remedy are sentences for the rule reference.
	Consequence, Remedy string
	// Procedure has the steps for which a message has no room, or is empty.
	Procedure Procedure
	// Example is the YAML of an object that fails. Before is the object that it updates, if any.
	Example, Before string

	// Object checks one object. It must report each faulty value whatever else is wrong, or else set HiddenBy.
	Object func(*cluster.Cluster, *Collector)
	// Change checks an update.
	Change func(cluster.Update, *Collector)
	// State checks a create or an update against the state, if any is known. Old is nil on a create. The ratchet does not
	// apply, so the rule must report nothing unless this edit creates the thing that would fail.
	State func(cluster.Update, *Collector)
	// Audit checks whether a stored cluster is in trouble now. Only an audit calls it, once for each look at the members,
	// and keeps the findings that every look gives with the same field and the same DependsOn.
	Audit func(cluster.Inspection, *Collector)
	// Deletion checks the deletion of a stored cluster. Its findings only warn, whatever the rule is set to.
	Deletion func(cluster.Deletion, *Collector)

	// AsSent marks a rule whose evidence is gone once the defaults are applied.
	AsSent bool
	// ProtectsOthers keeps the annotations of an object and of its namespace from downgrading the rule.
	ProtectsOthers bool
	// AboutGaps marks a rule about values that could not be decoded. Other rules' findings there are dropped.
	AboutGaps bool
	// AboutFiles marks a rule on a manifest's text, which is applied before any annotation is read.
	AboutFiles bool
	// BeyondSpec marks a rule that commands apply even to an update that leaves the spec alone.
	BeyondSpec bool
	// QuotesAnyField marks a rule that passes on someone else's words, which may repeat any value of the spec.
	QuotesAnyField bool
	// HarmsNoMember marks a rule about an edit that leaves the ensemble serving, and its data whole, if it is admitted.
	// Its findings do not fail a Helm operation.
	HarmsNoMember bool
	// OnlyARisk marks an audit's rule about an ensemble that still works as its spec says.
	OnlyARisk bool
	// HarmlessCommand marks a rule whose command may stay in a warning that has no room left to explain it.
	HarmlessCommand bool
	// SafeToApply marks a rule that only says that a value is ignored or replaced, or that asks for a precaution. Its
	// findings do not withhold the remedy of another finding: see Finding.Applies.
	SafeToApply bool
	// Fallback marks a rule whose finding is dropped if another rule reports the same field.
	Fallback bool
}

// Registry is the rules that a program knows, most serious first.
type Registry struct {
	rules []*Rule
	ranks map[string]int
}

// NewRegistry panics if two rules share an ID.
func NewRegistry(rules []*Rule) *Registry {
	r := &Registry{rules: slices.Clone(rules), ranks: make(map[string]int, len(rules))}
	for rank, rule := range rules {
		if r.Has(rule.ID) {
			panic("two rules are called " + rule.ID)
		}
		r.ranks[rule.ID] = rank
	}
	return r
}

// Rules returns every rule.
func (r *Registry) Rules() []*Rule { return slices.Clone(r.rules) }

// IDs returns the ID of each rule.
func (r *Registry) IDs() []string {
	ids := make([]string, len(r.rules))
	for i, rule := range r.rules {
		ids[i] = rule.ID
	}
	return ids
}

// Has reports whether a rule has this ID.
func (r *Registry) Has(id string) bool {
	_, ok := r.ranks[id]
	return ok
}

// Lookup finds a rule. Its error names the nearest ID.
func (r *Registry) Lookup(id string) (*Rule, error) {
	if rank, ok := r.ranks[id]; ok {
		return r.rules[rank], nil
	}
	nearest, _ := plaintext.Nearest(id, r.IDs())
	return nil, fmt.Errorf("no rule is called %s: the nearest is %q", plaintext.Quote(id), nearest)
}

// Sort puts denials first and downgraded denials next, and orders findings of one kind by rule and then by place.
func (r *Registry) Sort(findings Findings) {
	if len(findings) < 2 {
		return
	}
	type entry struct {
		Finding
		// message breaks ties, since Kubernetes reports some faults of one field in random order.
		message string
	}
	entries := make([]entry, len(findings))
	for i, f := range findings {
		entries[i] = entry{f, f.Message()}
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(a.urgency()-b.urgency(), r.ranks[a.Rule.ID]-r.ranks[b.Rule.ID],
			fieldpath.Compare(a.Field, b.Field), strings.Compare(a.message, b.message))
	})
	for i, e := range entries {
		findings[i] = e.Finding
	}
}
