package rules

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/response"
)

func TestRestarts(t *testing.T) {
	const ephemeral, loses = "storageType: ephemeral, ", "warn ephemeral-restart spec."
	const stamp, forced = "pod: {annotations: {config-revision: b}}, ", `forceSnapshotSync: "true"`
	cases{
		"config with a new image":   {Before: "spec: {}", Object: "spec: {image: {tag: 0.2.15}, config: {snapCount: 5}}"},
		"config with an annotation": {Before: "spec: {}", Object: inSpec(stamp + "config: {snapCount: 5}")},
		"config with a default spelled out": {
			Before: inSpec("containers: [{name: a, image: a}]"),
			Object: inSpec("containers: [{name: a, image: a, imagePullPolicy: Always}], config: {snapCount: 5}"),
			Want:   "warn config-needs-restart spec.config",
		},
		"ephemeral, the cause named": {Before: inSpec(ephemeral), Object: inSpec(ephemeral + stamp + "replicas: 5"), Want: loses + "pod"},
		"ephemeral, only scaled":     {Before: inSpec(ephemeral), Object: inSpec(ephemeral + "replicas: 5")},
		"ephemeral, the safe way":    {Before: inSpec(ephemeral), Object: inSpec(ephemeral + stamp + extra(forced))},
		"one member has no safe way": {
			Before: inSpec(ephemeral + "replicas: 1"),
			Object: inSpec(ephemeral + stamp + extra(forced) + ", replicas: 1"),
			Want:   loses + "pod",
		},
	}.Check(t, reviewer(t))
}

func TestTheRestartAdviceSuitsGitOpsAndSolr(t *testing.T) {
	for metadata, want := range map[string]string{"{}": "spec.pod.annotations", "{ownerReferences: [{controller: true}]}": "zookeeperPodPolicy"} {
		edit := admissiontest.Case{Before: "spec: {}", Object: "{metadata: " + metadata + ", spec: {config: {snapCount: 5}}}"}
		if got := response.Warning(edit.Review(t, reviewer(t))[0]); !strings.Contains(got, want) || strings.Contains(got, "triggerRollingRestart") {
			t.Error(got)
		}
	}
}
