package rules

import (
	"strings"
	"testing"
)

func TestKubernetesFindingsLandOnTheUsersField(t *testing.T) {
	const refused, term = "deny child-refused ", "requiredDuringSchedulingIgnoredDuringExecution"
	cases{
		"a label, once":     {Object: "spec: {labels: {team: a b}}", Want: refused + "spec.labels[team]"},
		"a pod label's key": {Object: "spec: {pod: {labels: {a b: c}}}", Want: refused + "spec.pod.labels[a b]"},
		"a long pod label": {
			Object: "spec: {pod: {labels: {a: " + strings.Repeat("a", 400) + "}}}", Want: refused + "spec.pod.labels[a]",
		},
		"a long name":    {Object: "metadata: {name: " + strings.Repeat("a", 51) + "}", Want: refused + "metadata.name"},
		"env after ours": {Object: "spec: {pod: {env: [{name: A}, {name: B=}]}}", Want: refused + "spec.pod.env[1].name"},
		"a clash with default": {
			Object: "spec: {ports: [{name: client, containerPort: 8080}]}", Want: refused + "spec.ports[0].containerPort",
		},
		"a PVC annotation": {Object: "spec: {persistence: {annotations: {a b: c}}}", Want: refused + "spec.persistence.annotations[a b]"},
		"an account":       {Object: "spec: {pod: {serviceAccountName: A_B}}", Want: refused + "spec.pod.serviceAccountName"},
		"a long generateName": {
			Object: "metadata: {name: null, generateName: " + strings.Repeat("a", 46) + "}", Want: refused + "metadata.generateName",
		},
		"a mirrored source": {
			Object: "spec: {persistence: {spec: {dataSourceRef: {kind: Secret, name: a}}}}",
			Want:   refused + "spec.persistence.spec.dataSourceRef.kind",
		},
		"a namespaceSelector": {
			Object: "spec: {pod: {affinity: {podAffinity: {" + term +
				": [{topologyKey: a, labelSelector: {}, namespaceSelector: {matchLabels: {a: b c}}}]}}}}",
			Want: refused + "spec.pod.affinity.podAffinity." + term + "[0].namespaceSelector.matchLabels[a]",
		},
	}.Check(t, reviewer(t))
}
