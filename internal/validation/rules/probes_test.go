package rules

import "testing"

func TestProbes(t *testing.T) {
	const quickReadiness = "probes: {readinessProbe: {initialDelaySeconds: 0, timeoutSeconds: 2}}"
	liveness := func(fields string) string {
		return inSpec("probes: {livenessProbe: {timeoutSeconds: 5, " + fields + "}}")
	}
	cases{
		"no time to add a member": {Object: inSpec(quickReadiness), Want: "warn probe-too-strict spec.probes.readinessProbe.timeoutSeconds"},
		"no member to add":        {Object: inSpec("replicas: 1, " + quickReadiness)},
		"brisk, and enough":       {Object: liveness("initialDelaySeconds: 5, periodSeconds: 5, failureThreshold: 2")},
		"killed at the first try": {
			Object: liveness("initialDelaySeconds: 0, failureThreshold: 1"), Want: "warn probe-too-strict spec.probes.livenessProbe",
		},
		"the delay left out": {
			Object: liveness("periodSeconds: 10"), Want: "warn probe-defaults-lost spec.probes.livenessProbe.initialDelaySeconds",
		},
		"a declared port": {
			Object: inSpec("containers: [{name: a, image: a, ports: [{name: web, containerPort: 80}], startupProbe: {tcpSocket: {port: web}}}]"),
		},
		"a hook's undeclared port": {
			Object: inSpec("containers: [{name: a, image: a, lifecycle: {preStop: {httpGet: {port: web}}}}]"),
			Want:   "warn undeclared-port spec.containers[0].lifecycle.preStop.httpGet.port",
		},
	}.Check(t, reviewer(t))
}
