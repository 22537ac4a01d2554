package rules

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
)

func TestHeap(t *testing.T) {
	const invalid, over = "deny heap-invalid" + firstVariable, "warn heap-over-limit spec.pod.resources.limits[memory]"
	limited := func(limit, variables string) string {
		return inSpec("pod: {resources: {limits: {memory: " + limit + "}}, " + variables + "}")
	}
	fromLimit := func(divisor string) string {
		return "env: [{name: ZK_SERVER_HEAP, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: " + divisor + "}}}]"
	}
	cases{
		"no unit":                        {Object: withEnv("JVMFLAGS", "-Xmx512"), Want: invalid},
		"a fraction":                     {Object: withEnv("JVMFLAGS", "-Xms0.5g"), Want: invalid},
		"a bad size that is overridden":  {Object: withEnv("JVMFLAGS", "-Xmx1gb -Xmx1g"), Want: invalid},
		"a small one that is":            {Object: withEnv("JVMFLAGS", "-Xmx512 -Xmx1g")},
		"-Xms at the maximum":            {Object: withEnv("JVMFLAGS", "-Xms1000m")},
		"-Xms just above":                {Object: withEnv("JVMFLAGS", "-XX:InitialHeapSize=1001m"), Want: invalid},
		"-Xmx before the script's":       {Object: withEnv("JAVA_TOOL_OPTIONS", "-Xms2g -Xmx2g"), Want: invalid},
		"-Xmx after the script's":        {Object: withEnv("JVMFLAGS", "-Xms2g", "_JAVA_OPTIONS", "-Xmx2g")},
		"-Xmx from a reference":          {Object: withEnv("JVMFLAGS", "-Xms2g -Xmx$(HEAP)")},
		"a heap that fits":               {Object: limited("512Mi", env("ZK_SERVER_HEAP", "384"))},
		"the default heap in 1Gi":        {Object: limited("1Gi", "")},
		"a later -Xmx":                   {Object: limited("512Mi", env("ZK_SERVER_HEAP", "2000", "JVMFLAGS", "-Xmx4g -Xmx256m"))},
		"a percentage, which -Xmx beats": {Object: limited("512Mi", env("JVMFLAGS", "-XX:MaxRAMPercentage=50")), Want: over},
		"the limit in bytes":             {Object: limited("512Mi", fromLimit("1")), Want: invalid + "From"},
		"the whole limit":                {Object: limited("512Mi", fromLimit("1Mi")), Want: over},
		"the node's memory":              {Object: inSpec("pod: {" + fromLimit("1Mi") + "}")},
		"a heap from elsewhere": {
			Object: limited("512Mi", "env: [{name: SERVER_JVMFLAGS, valueFrom: {configMapKeyRef: {name: a, key: b}}}]"),
		},
	}.Check(t, reviewer(t))
}

// The test node fills a heap of each of these sizes.
func TestTheAdvisedHeapLeavesRoomForItsCollector(t *testing.T) {
	for image, want := range map[string]string{defaultImage: "about 192 megabytes", adobesImage: "about 128 megabytes"} {
		manifest := inSpec(image + "pod: {resources: {limits: {memory: 256Mi}}, " + env("JVMFLAGS", "-Xmx1g") + "}")
		if got := (admissiontest.Case{Object: manifest}).Review(t, reviewer(t))[0].Message(); !strings.HasSuffix(got, want) {
			t.Errorf("%s gets %q", image, got)
		}
	}
}
