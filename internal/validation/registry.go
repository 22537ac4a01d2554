package validation

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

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

// Sort puts denials first and lifted denials next, and orders findings of one kind by rule and then by place.
func (r *Registry) Sort(findings Findings) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		switch {
		case a.urgency() != b.urgency():
			return a.urgency() - b.urgency()
		case a.Rule != b.Rule:
			return r.ranks[a.Rule.ID] - r.ranks[b.Rule.ID]
		}
		return CompareFields(a, b)
	})
}

// CompareFields orders findings by their place.
func CompareFields(a, b Finding) int {
	if order := fieldpath.Compare(a.Field, b.Field); order != 0 {
		return order
	}
	return cmp.Compare(a.Message, b.Message)
}
