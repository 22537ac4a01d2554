package rules

import "testing"

func TestPreferredComparisons(t *testing.T) {
	const preferred = "preferredDuringSchedulingIgnoredDuringExecution"
	comparing := func(value string) string {
		expression := `{key: a, operator: Lt, values: ["` + value + `"]}`
		return inSpec("pod: {affinity: {nodeAffinity: {" + preferred + ": [{weight: 1, preference: {matchExpressions: [" + expression + "]}}]}}}")
	}
	cases{
		"a number": {Object: comparing("8")},
		"a fraction": {
			Object: comparing("1.5"),
			Want:   "warn node-comparison spec.pod.affinity.nodeAffinity." + preferred + "[0].preference.matchExpressions[0].values[0]",
		},
	}.Check(t, reviewer(t))
}
