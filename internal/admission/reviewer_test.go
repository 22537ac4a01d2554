package admission_test

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func TestOnlyTheStoredDeletionTimestampCounts(t *testing.T) {
	const deleted = "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}"
	terminating := func(spec string) string { return "{" + deleted + ", spec: {" + spec + "}}" }
	memory := func(quantity string) string { return `pod: {resources: {limits: {memory: "` + quantity + `"}}}` }
	const at = " spec.pod.resources.limits[memory]"
	manyVariables := "env: [" + fixtures.Repeated(2001, "{name: A%d}")
	cases{
		"a create": {Object: terminating(memory("1e1.5")), Want: "deny undecodable" + at},
		"an update that claims it": {
			Before: "spec: {}", Object: terminating("labels: {a: b c}"), Want: "deny child-refused spec.labels[a]",
		},
		"any other fault is admitted": {
			Before: terminating(""), Object: terminating("replicas: 2, storageType: ephemeral, labels: {a: b c}"),
		},
		"an undecodable value is not": {
			Before: terminating(""), Object: terminating("labels: {a: b c}, " + memory("1e1.5")), Want: "deny undecodable" + at,
		},
		"nor an endless one":      {Before: terminating(""), Object: terminating(memory("1e-999999999")), Want: "deny too-large" + at},
		"an old one stays":        {Before: terminating(memory("1e1.5")), Object: terminating("replicas: 5, " + memory("1e1.5"))},
		"a long list is admitted": {Before: terminating(""), Object: terminating("pod: {" + manyVariables + "]}")},
		"and hides nothing": {
			Before: terminating(""),
			Object: terminating("pod: {" + manyVariables + `, {valueFrom: {resourceFieldRef: {divisor: "1e1.5"}}}]}`),
			Want:   "deny undecodable spec.pod.env[2001].valueFrom.resourceFieldRef.divisor",
		},
	}.Check(t, reviewer(t))

	defaulted, err := reviewer(t).Default(fixtures.Cluster(terminating("")))
	if err != nil || !bytes.Contains(defaulted, []byte(`"replicas":3`)) || bytes.Contains(defaulted, []byte("deletionTimestamp")) {
		t.Errorf("a create must get its defaults, and lose its deletionTimestamp: %s, %v", defaulted, err)
	}
}

func TestTheOperatorsRestartHidesNothing(t *testing.T) {
	const before, stamp = "spec: {replicas: 3, triggerRollingRestart: true}", "annotations: {restartTime: now}"
	cases{
		"its own write": {Before: before, Object: "spec: {replicas: 3, pod: {" + stamp + "}}"},
		"with more": {
			Before: before, Object: "spec: {replicas: 2147483648, pod: {" + stamp + "}}", Want: "deny undecodable spec.replicas",
		},
	}.Check(t, reviewer(t))
}

func TestWorkStopsOnceTheCallerHasGone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	first := &validation.Rule{ID: "first", Object: func(*cluster.Cluster, *validation.Collector) { cancel() }}
	second := &validation.Rule{ID: "second", Object: func(*cluster.Cluster, *validation.Collector) { t.Error("a later rule ran") }}
	request := &admission.Write{Object: admissiontest.Resource(t, fixtures.Cluster("spec: {}"))}
	_, err := admissiontest.Reviewer(t, []*validation.Rule{first, second}).Review(ctx, request)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, and a part of the rules is no verdict", err)
	}
}
