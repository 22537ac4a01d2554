//go:build node

package node

import (
	"fmt"
	"testing"
)

// These look as if they would break a member, and no rule may say that they do.
func TestHarmless(t *testing.T) {
	t.Parallel()
	for name, fragment := range map[string]string{
		"a mount at /data/": "spec: {volumes: [{name: extra, emptyDir: {}}], volumeMounts: [{name: extra, mountPath: /data/}]}",
		"a mount at /conf/": "spec: {volumes: [{name: extra, emptyDir: {}}], volumeMounts: [{name: extra, mountPath: /conf/}]}",
		"the remedy for a JVM that cannot read its cgroup": blend(t, []string{replicas(3), variable("JAVA_TOOL_OPTIONS", "-XX:-UseContainerSupport")}),
		"a sidecar on the admin port": `spec: {containers: [{name: proxy, image: "pravega/zookeeper:0.2.14",
  command: [socat, "tcp-listen:8080,fork", /dev/null], ports: [{containerPort: 8080}]}]}`,
		"a full heap of the size that we advise for 256Mi": fmt.Sprintf(`spec: {replicas: 3, pod: {resources: {limits: {memory: 256Mi}},
  env: [{name: JVMFLAGS, value: "-Xms%[1]dm -Xmx%[1]dm -XX:+AlwaysPreTouch"}]}}`, onEach(192, 128)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if findingsOf(t, manifestOf(t, fragment)).Denied() {
				t.Error("the webhook denies it")
			}
			e := formed(t, quickProbes, replicas(1), fragment)
			e.restart(0)
			e.mustWork()
		})
	}
}
