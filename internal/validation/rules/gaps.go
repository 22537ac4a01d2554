package rules

import (
	"cmp"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var undecodable = &validation.Rule{
	ID: "undecodable", Severity: validation.Deny, ProtectsOthers: true, AboutGaps: true,
	Consequence: "The API server may admit the value, but the operator's Go types cannot hold it. " +
		"The operator's list then fails, and it stops reconciling every cluster.",
	Remedy:  "Keep integers within 32 bits, and write quantities such as 512Mi or 20Gi.",
	Example: `spec: {pod: {resources: {limits: {memory: "1e1.5"}}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for _, gap := range c.Gaps {
			if gap.Cause == decoding.Undecodable {
				f := found.Add(gap.Field, "%s cannot decode %s, and would stop reconciling every %s",
					theOperator, shown(gap), clusterKind).
					Fix("write %s (it was not checked further)", gap.Detail).DependsOn(gap.Content)
				f.StopsOperator = true
				if found.IsInspection && len(gap.Field) > 1 && gap.Field.HasPrefix(statusField) {
					f.Fix("no edit of the manifest reaches the status, so run").Run(clearStatus(c, gap.Field[1].Name))
				}
			}
		}
	},
}

func shown(gap decoding.Gap) string {
	text := cmp.Or(rawjson.String([]byte(gap.Content)), gap.Content)
	if gap.Content[0] == '{' || gap.Content[0] == '[' || gap.Field.HasField("env") ||
		redact.Value(gap.Field, text) != text {
		return "this value"
	}
	const longest = 80
	return plaintext.Clip(gap.Content, longest)
}

var tooLarge = &validation.Rule{
	ID: "too-large", Severity: validation.Deny, ProtectsOthers: true, AboutGaps: true,
	Consequence: "A part of the object is far beyond any real cluster, and checking it would take unbounded time or " +
		"memory. The operator has the same quantity parser, and would hang.",
	Remedy:  "Stay within the limits in docs/performance.md.",
	Example: `spec: {pod: {resources: {limits: {cpu: "1e-999999999"}}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for _, gap := range c.Gaps {
			switch {
			case gap.Cause == decoding.EndlessQuantity:
				found.Add(gap.Field, "%s is far out of range, and parsing it would hang %s", shown(gap), theOperator).
					Fix("write %s (it was not checked further)", gap.Detail).DependsOn(gap.Content).StopsOperator = true
			case gap.Cause == decoding.TooLarge && gap.Field.HasPrefix(specField):
				found.Add(gap.Field, "%s", gap.Detail).
					Fix("make it smaller").DependsOn(gap.Content).StopsOperator = gap.Unread
			}
		}
	},
}

// notChecked reports the values that undecodable and tooLarge would report, if those rules are turned off.
var notChecked = &validation.Rule{
	ID: "not-judged", Severity: validation.Warn, AboutGaps: true, Fallback: true,
	Consequence: "With undecodable or too-large turned off, a part that they would name is admitted unread. The rest is checked as usual.",
	Remedy:      "Fix the value, or make the part smaller.",
	Example:     `spec: {pod: {resources: {limits: {memory: "1e1.5"}}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for _, gap := range c.Gaps {
			switch {
			case !gap.Field.HasPrefix(specField):
			case gap.Cause == decoding.TooLarge:
				found.Add(gap.Field, "%s", gap.Detail).
					Fix("make it smaller").DependsOn(gap.Content)
			default:
				found.Add(gap.Field, "%s cannot be read, so it was not checked", shown(gap)).
					Fix("write %s", gap.Detail).DependsOn(gap.Content)
			}
		}
	},
}
