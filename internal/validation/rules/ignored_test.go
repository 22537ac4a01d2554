package rules

import "testing"

func TestIgnoredFields(t *testing.T) {
	cases{
		"a zero that stays": {Object: inSpec("config: {maxCnxns: 0}")},
		"a grace period of 0": {
			Object: inSpec("pod: {terminationGracePeriodSeconds: 0}"), Want: "warn zero-replaced spec.pod.terminationGracePeriodSeconds",
		},
		"secrets that work": {Object: inSpec("pod: {serviceAccountName: zk, imagePullSecrets: [{name: a}]}")},
		"uid with claims":   {Object: inSpec("labels: {uid: a}"), Want: "warn label-overwritten spec.labels[uid]"},
		"uid without":       {Object: inSpec("labels: {uid: a, app: b}, storageType: ephemeral")},
	}.Check(t, reviewer(t))
}
