package rules

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// The operator writes the whole spec back from its Go types when it adds its finalizer or a default, or resets
// triggerRollingRestart. It then owns every field whose JSON has changed, and a list is one field.
var valueRespelled = &validation.Rule{
	ID: "value-respelled", Severity: validation.Warn, Fallback: true, SafeToApply: true,
	Consequence: "The operator, or for a SolrCloud Solr's, writes this value back in another spelling, and so comes to own it. " +
		"Helm 4 does not force its applies, so its next upgrade fails with a conflict. The rule reports this only if Helm " +
		"4 applies the object, or " +
		"may: in a command, for a chart and for a manifest with Helm's label.",
	Remedy: "Write the value as the operator would. Once an upgrade fails, that fixes it too, as does --force-conflicts.",
	Example: `metadata:
  labels: {app.kubernetes.io/managed-by: Helm}
  managedFields: [{manager: helm, operation: Apply}]
spec: {pod: {resources: {requests: {cpu: 1}}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if !found.Request.MayUseHelm4 || c.IsPartial() {
			return
		}
		spelling := c.SolrSpelling
		if spelling == nil {
			// API types always encode.
			encoded, _ := json.Marshal(&c.Spec)
			spelling = &cluster.Spelling{Written: c.Raw.Spec, Rewritten: encoded}
		}
		var written, rewritten any
		if cmp.Or(json.Unmarshal(spelling.Written, &written), json.Unmarshal(spelling.Rewritten, &rewritten)) == nil {
			(&respelling{found: found}).compare(specField, written, rewritten, false)
		}
	},
}

type respelling struct {
	found *validation.Collector
	count int
}

// compare goes through decoded JSON. Outside a list, a field that the operator adds or drops conflicts with nothing.
func (r *respelling) compare(at fieldpath.Path, written, rewritten any, isInList bool) {
	switch {
	case written == nil && rewritten == nil, !isInList && (written == nil || rewritten == nil):
	case written == nil:
		r.report(at, "add %s: %s", at.Last().Name, jsonOf(rewritten))
	case rewritten == nil:
		// Anything else is a fork's field, which that operator keeps.
		if slices.Contains([]string{"false", `""`, "0", "{}", "[]"}, jsonOf(written)) {
			r.report(at, "leave it out")
		}
	case fieldpath.IsScalar(written):
		// zero-replaced reports the zeros.
		if written != rewritten && written != 0.0 && !redact.IsFreeText(at) {
			r.report(at, "write %s", jsonOf(rewritten))
		}
	default:
		_, isList := written.([]any)
		for step, child := range fieldpath.Children(written) {
			r.compare(childOf(at, step), child, childValue(rewritten, step), isInList || isList)
		}
		for step, child := range fieldpath.Children(rewritten) {
			// An item that the operator appends is a default port, which the webhook has added by then.
			if childValue(written, step) == nil && !isList {
				r.compare(childOf(at, step), nil, child, isInList)
			}
		}
	}
}

func (r *respelling) report(at fieldpath.Path, remedy string, args ...any) {
	if r.count++; r.count <= maxPerRule {
		r.found.Add(at, "the next upgrade by Helm 4 can fail, because the operator rewrites this "+
			"in another form").Fix(remedy, args...).DependsOn(remedy)
	}
}

// childOf spells the amounts of resources as keys, as Kubernetes does.
func childOf(parent fieldpath.Path, step fieldpath.Step) fieldpath.Path {
	step.Bracketed = step.Bracketed || parent.Last().Name == "requests" || parent.Last().Name == "limits"
	return parent.Join(fieldpath.Path{step})
}

func childValue(parent any, step fieldpath.Step) any {
	if value, steps := fieldpath.Lookup(parent, fieldpath.Path{step}); steps == 1 {
		return value
	}
	return nil
}

func jsonOf(decoded any) string {
	// What was decoded can be encoded.
	encoded, _ := json.Marshal(decoded)
	return plaintext.Clip(string(encoded), 60)
}
