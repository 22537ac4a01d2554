package rules

import "github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"

// The operator documents ensembles of 1 to 7.
const largestEnsemble = 7

func toleratedLosses(members int32) int32 { return (members - 1) / 2 }

var evenEnsemble = &validation.Rule{
	ID: "even-ensemble", Severity: validation.Warn,
	Consequence: "An even ensemble survives no more losses than one with a member fewer, and two members survive none.",
	Remedy:      "Use 1, 3, 5 or 7 replicas.",
	Example:     `spec: {replicas: 4}`,
	State: func(c *validation.Cluster, found *validation.Collector) {
		members := c.Spec.Replicas
		switch {
		case members == 2:
			found.Add(replicasField, "2 members lose their quorum when either stops, as in every rolling restart: use 3")
		case members > 2 && members%2 == 0 && members < largestEnsemble:
			found.Add(replicasField, "%d members survive no more losses than %d do: use %[2]d or %d", members, members-1, members+1)
		}
	},
}

var largeEnsemble = &validation.Rule{
	ID: "large-ensemble", Severity: validation.Warn,
	Consequence: "The operator supports up to seven members. Every further voter slows every write.",
	Remedy:      "Use at most 7 replicas.",
	Example:     `spec: {replicas: 9}`,
	State: func(c *validation.Cluster, found *validation.Collector) {
		if c.Spec.Replicas > largestEnsemble {
			found.Add(replicasField, "%d members are more than the operator supports, and each one slows every write: use at most %d",
				c.Spec.Replicas, largestEnsemble)
		}
	},
}
