package validation

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
)

// Collector receives the findings of the running rule, and tells the rule about the evaluation that it is part of.
type Collector struct {
	// Request describes how the object is sent.
	Request cluster.Request
	// IsInspection is set if the object is already stored, and nothing is being written.
	IsInspection bool
	// Registry is for the rule that checks the names of rules.
	Registry *Registry
	// NamespaceFaults explains each of the namespace's settings that has no effect.
	NamespaceFaults []string
	// MissedKinds lists the kinds that a denying rule has asked for, and that could not be read.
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
