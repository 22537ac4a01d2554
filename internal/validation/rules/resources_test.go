package rules

import "testing"

func TestTooLittleToStart(t *testing.T) {
	const little = "warn too-little-to-start spec.pod."
	limits := func(fields string) string { return "pod: {resources: {limits: {" + fields + "}}}" }
	const patient = ", probes: {livenessProbe: {initialDelaySeconds: 90, timeoutSeconds: 20}, " +
		"readinessProbe: {initialDelaySeconds: 10, timeoutSeconds: 60}}"
	cases{
		"64Mi, said once":        {Object: inSpec(limits("memory: 64Mi")), Want: little + "resources.limits[memory]"},
		"a number without unit":  {Object: inSpec(limits("memory: 512")), Want: little + "resources.limits[memory]"},
		"150m":                   {Object: inSpec(limits("cpu: 150m"))},
		"100m":                   {Object: inSpec(limits("cpu: 100m")), Want: little + "resources.limits[cpu]"},
		"100m for one member":    {Object: inSpec("replicas: 1, " + limits("cpu: 100m"))},
		"50m":                    {Object: inSpec(limits("cpu: 50m")), Want: little + "resources.limits[cpu]"},
		"50m and patient probes": {Object: inSpec(limits("cpu: 50m") + patient)},
		"a small request":        {Object: inSpec("pod: {resources: {requests: {cpu: 10m, memory: 16Mi}}}")},
		"no room for a log":      {Object: inSpec(limits("ephemeral-storage: 1Ki")), Want: little + "resources.limits[ephemeral-storage]"},
		"no room for classes":    {Object: withEnv("JVMFLAGS", "-XX:MaxMetaspaceSize=4m"), Want: little + "env[0].value"},
		"a heap of 8":            {Object: withEnv("ZK_SERVER_HEAP", "8"), Want: little + "env[0].value"},
	}.Check(t, reviewer(t))
}
