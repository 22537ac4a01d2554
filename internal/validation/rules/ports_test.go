package rules

import "testing"

func TestPorts(t *testing.T) {
	initial := func(fields string) string {
		return inSpec("initContainers: [{name: a, image: a, ports: [{containerPort: 2181}], " + fields + "}]")
	}
	cases{
		"a native sidecar":    {Object: initial("restartPolicy: Always"), Want: "warn port-in-use spec.initContainers[0].ports[0]"},
		"an init container":   {Object: initial("")},
		"UDP beside it":       {Object: inSpec("containers: [{name: a, image: a, ports: [{containerPort: 2181, protocol: UDP}]}]")},
		"a UDP port of one's": {Object: inSpec("ports: [{name: statsd, containerPort: 8125, protocol: UDP}]")},
	}.Check(t, reviewer(t, "child-warning=off"))
}
