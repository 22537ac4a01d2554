// Package validation is the engine that applies rules to a ZookeeperCluster: what a rule and
// a finding are, the administrator's policy, and the ratchet. Paths are those of v1beta1.
package validation

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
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

// Rule is one way in which a cluster goes wrong.
type Rule struct {
	// ID never changes, since flags, annotations and alerts name it.
	ID       string
	Severity Severity
	// Consequence and Remedy are sentences for the rule reference.
	Consequence, Remedy string
	// Example is the YAML of an object that fails. Before is the object that it updates, if any.
	Example, Before string

	// Object checks one object. It must report each faulty value whatever else is wrong, or say what hides it.
	Object func(*cluster.Cluster, *Collector)
	// Change checks an update.
	Change func(cluster.Update, *Collector)
	// State checks a create or an update against the objects around it, where any are known. Old is nil on a create.
	// The ratchet does not apply, so the rule itself must stay silent unless the edit creates what would fail.
	State func(cluster.Update, *Collector)
	// Audit checks whether a stored cluster is in trouble now. Only an audit calls it.
	Audit func(*cluster.Cluster, *Collector)

	// AsSent marks a rule whose evidence is gone once the defaults are applied.
	AsSent bool
	// ProtectsOthers keeps the annotations of an object and of its namespace from softening the rule.
	ProtectsOthers bool
	// AboutGaps marks a rule that speaks of what was left out in decoding, where others would misread.
	AboutGaps bool
	// AboutFiles marks a rule on a manifest's text, which is applied before any annotation is read.
	AboutFiles bool
	// BeyondSpec marks a rule that commands apply even to an update that leaves the spec alone.
	BeyondSpec bool
	// QuotesAnyField marks a rule that passes on someone else's words, which may repeat any value of the spec.
	QuotesAnyField bool
	// HarmsNoMember marks a rule about an edit that leaves the ensemble serving, and its data whole, if it is admitted.
	HarmsNoMember bool
	// HarmlessCommand marks a rule whose command may stay in a warning that has no room left to explain it.
	HarmlessCommand bool
	// Fallback marks a rule that says nothing about a field of which another rule speaks.
	Fallback bool
}
