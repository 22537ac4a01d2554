package rules

import (
	"fmt"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

func largeState(t testing.TB) *state.Store {
	return storeOf(t,
		`{apiVersion: v1, kind: NodeList, items: [`+fixtures.Repeated(1000,
			`{metadata: {name: n%d, labels: {host: n%d}}, spec: {taints: [{key: a, effect: NoSchedule}]}, status: {capacity: {cpu: "9"}}}`)+`]}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {pod-security.kubernetes.io/enforce: baseline}}}`,
		`{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, max: {cpu: "1"}}, {type: Pod, max: {cpu: 9k}}]}}`,
		`{apiVersion: v1, kind: ResourceQuota, metadata: {name: a}, spec: {hard: {requests.cpu: 9M, requests.storage: 9Pi}}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}`,
		`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {selector: {matchLabels: {a: b}}}}`)
}

// Each is about as long as a list can be before the spec is too large to judge, or to place on nodes.
var largeSpecs = map[string]string{
	"containers":  `containers: [` + fixtures.Repeated(450, `{name: c%d, image: a}`) + `, {name: z, image: a, securityContext: {privileged: true}}]`,
	"privileged":  `containers: [` + fixtures.Repeated(450, `{name: c%d, image: a, securityContext: {privileged: true}}`) + `]`,
	"volumes":     `volumes: [` + fixtures.Repeated(1500, `{name: v%d, hostPath: {path: /a}}`) + `]`,
	"references":  `pod: {env: [` + fixtures.Repeated(2000, `{name: V%d, valueFrom: {configMapKeyRef: {name: c%d, key: a}}}`) + `]}`,
	"tolerations": `pod: {tolerations: [` + fixtures.Repeated(450, `{key: k%d, operator: Exists}`) + `]}`,
	"terms": `pod: {tolerations: [{operator: Exists}], affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [` +
		fixtures.Repeated(110, `{topologyKey: host, labelSelector: {matchLabels: {app: zk}}}`) + `]}}}`,
}

func largeCluster(name string) []byte {
	return fixtures.Cluster(fmt.Sprintf("spec: {replicas: 15, %s}", largeSpecs[name]))
}

func TestALargeSpecGetsFewFindings(t *testing.T) {
	reviewer := reviewerIn(t, largeState(t))
	for name := range largeSpecs {
		counts := map[string]int{}
		for _, f := range admissiontest.Review(t, reviewer, largeCluster(name), nil) {
			counts[f.Rule.ID]++
		}
		for id, count := range counts {
			if count > maxPerRule || id == "too-large" {
				t.Errorf("%s: %d findings of %s", name, count, id)
			}
		}
	}
}

func BenchmarkLargeSpecs(b *testing.B) {
	sources := map[string]state.Source{"alone": nil, "among-1000-nodes": largeState(b)}
	for name := range largeSpecs {
		for setting, source := range sources {
			b.Run(name+"/"+setting, func(b *testing.B) {
				reviewer, object := reviewerIn(b, source), largeCluster(name)
				for b.Loop() {
					admissiontest.Review(b, reviewer, object, nil)
				}
			})
		}
	}
}
