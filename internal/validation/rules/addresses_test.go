package rules

import "testing"

func TestAddresses(t *testing.T) {
	const moved, at = "ports: [{name: client, containerPort: 12181}]", " client-port-changed spec.ports[0].containerPort"
	const single = "replicas: 1, storageType: ephemeral, "
	cases{
		"back to the default": {Before: stored(moved, healthy), Object: "spec: {}", Want: "deny" + at},
		"back, in the outage": {Before: stored(moved, degraded), Object: "spec: {}", Want: "warn" + at},
		"off a port that clashed": {
			Before: inSpec("ports: [{name: client, containerPort: 8080}]"), Object: inSpec(moved), Want: "warn" + at,
		},
		"the metrics port":          {Before: stored("", healthy), Object: inSpec("ports: [{name: metrics, containerPort: 7001}]")},
		"one member without a disk": {Before: inSpec(single), Object: inSpec(single + moved), Want: "warn ephemeral-restart spec.ports"},
		"the domain": {
			Before: "spec: {}",
			Object: inSpec("kubernetesClusterDomain: corp.example"),
			Want:   "warn address-changed spec.kubernetesClusterDomain",
		},
	}.Check(t, reviewer(t))
}
