package rules

import (
	"testing"
)

func TestIgnoredFields(t *testing.T) {
	cases{
		"a zero that stays": {Object: inSpec("config: {maxCnxns: 0}")},
		"a grace period of 0": {
			Object: inSpec("pod: {terminationGracePeriodSeconds: 0}"), Want: "warn zero-replaced spec.pod.terminationGracePeriodSeconds",
		},
		"secrets that work": {Object: inSpec("pod: {serviceAccountName: zk, imagePullSecrets: [{name: a}]}")},
		"uid with PVCs":     {Object: inSpec("labels: {uid: a}"), Want: "warn label-overwritten spec.labels[uid]"},
		"uid without":       {Object: inSpec("labels: {uid: a, app: b}, storageType: ephemeral")},
	}.Check(t, reviewer(t))
}

func TestLabelEdits(t *testing.T) {
	cases{
		"removed":           {Before: "spec: {labels: {a: b}}", Object: "spec: {}", Want: "warn labels-change-ignored spec.labels"},
		"a chart's version": {Before: "spec: {labels: {helm.sh/chart: a-1}}", Object: "spec: {labels: {helm.sh/chart: a-2}}"},
		"a repair":          {Before: stored("labels: {a: b c}", healthy), Object: "spec: {labels: {a: b}}"},
		"the pods' own":     {Before: "spec: {}", Object: "spec: {pod: {labels: {a: b}}}"},
	}.Check(t, reviewer(t))
}
