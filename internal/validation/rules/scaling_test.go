package rules

import (
	"fmt"
	"testing"
)

func TestScaling(t *testing.T) {
	const loses = "warn scale-down-loses-quorum spec.replicas"
	sized := func(members int, more string) string {
		return fmt.Sprintf("replicas: %d, persistence: {reclaimPolicy: Delete}, %s", members, more)
	}
	const grace, five = "pod: {terminationGracePeriodSeconds: 60}", "replicas: 5, readyReplicas: 5, metaRootCreated: true"
	cases{
		"5 to 3":                 {Before: stored(sized(5, ""), five), Object: inSpec(sized(3, ""))},
		"7 to 3":                 {Before: inSpec(sized(7, "")), Object: inSpec(sized(3, "")), Want: loses},
		"grace in the same edit": {Before: stored(sized(3, ""), healthy), Object: inSpec(sized(1, grace)), Want: loses},
		"grace beforehand":       {Before: stored(sized(3, grace), healthy), Object: inSpec(sized(1, grace))},
		"up, when settled":       {Before: stored(sized(3, ""), healthy), Object: inSpec(sized(5, ""))},
		"up, with one down":      {Before: stored(sized(3, ""), degraded), Object: inSpec(sized(5, ""))},
		"about to be formed":     {Before: stored(sized(3, ""), "replicas: 3, readyReplicas: 3"), Object: inSpec(sized(5, ""))},
		"never formed, said once": {
			Before: stored(sized(3, ""), "replicas: 1"), Object: inSpec(sized(1, "")), Want: "warn replicas-before-formed spec.replicas",
		},
	}.Check(t, reviewer(t))
}
