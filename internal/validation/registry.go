package validation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
		return cmp.Or(a.urgency()-b.urgency(), r.ranks[a.Rule.ID]-r.ranks[b.Rule.ID], fieldpath.Compare(a.Field, b.Field), strings.Compare(a.message, b.message))
	})
	for i, e := range entries {
		findings[i] = e.Finding
	}
}
