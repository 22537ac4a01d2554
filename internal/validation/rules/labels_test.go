package rules

import "testing"

func TestLabelEdits(t *testing.T) {
	cases{
		"removed":           {Before: "spec: {labels: {a: b}}", Object: "spec: {}", Want: "warn labels-change-ignored spec.labels"},
		"a chart's version": {Before: "spec: {labels: {helm.sh/chart: a-1}}", Object: "spec: {labels: {helm.sh/chart: a-2}}"},
		"a repair":          {Before: stored("labels: {a: b c}", healthy), Object: "spec: {labels: {a: b}}"},
		"the pods' own":     {Before: "spec: {}", Object: "spec: {pod: {labels: {a: b}}}"},
	}.Check(t, reviewer(t))
}
