package e2e

import (
	"strings"
	"testing"
)

const readerOfClusters = `
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader, namespace: kafka},
  rules: [{apiGroups: [zookeeper.pravega.io], resources: [zookeeperclusters], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: reader, namespace: kafka},
  subjects: [{kind: User, name: reader}], roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}}
`

func TestLivePlanNeedsOnlyToRead(t *testing.T) {
	t.Parallel()
	c := startNeighbourhood(t)
	c.kubectl(t, "---"+readerOfClusters, "create", "-f", "-").expect(t, 0)
	manifest := func(name, spec string) string {
		return text(zk(name, "{metadata: {namespace: kafka}, spec: "+spec+"}"))
	}
	plan := func(manifest string, flags ...string) outcome {
		return runCommand(t, c.Command("webhook", append([]string{"plan", "-"}, flags...)...), manifest)
	}
	c.kubectl(t, manifest("applied", "{replicas: 5}"), "apply", "-f", "-").expect(t, 0)
	c.kubectl(t, manifest("synced", "{replicas: 5}"), "apply", "--server-side", "--field-manager=flux", "-f", "-").expect(t, 0)
	// Someone else's field and annotation stay, so nothing changes.
	c.kubectl(t, "", "annotate", "zk", "applied", "-n=kafka", "someone=else").expect(t, 0)
	c.kubectl(t, "", "patch", "zk", "applied", "-n=kafka", "--type=merge", "-p", `{"spec":{"pod":{"annotations":{"a":"b"}}}}`).expect(t, 0)

	plan(manifest("applied", "{replicas: 5}"), "--as=reader").expect(t, 0, "1 unchanged")
	plan(manifest("applied", "{}"), "--as=reader", "--fail-on=restart").expect(t, 0, "applied-3 and applied-4 leave", "could not see")
	plan(manifest("fresh", "{}"), "--as=reader").expect(t, 0, "1 to create")
	plan(manifest("synced", "{}"), "--as=reader").expect(t, 0, "synced-3 and synced-4 leave", `by the field manager "flux"`)
	plan(manifest("synced", "{}"), "--as=reader", "--server-side=false").expect(t, 0, "1 unchanged")
	c.kubectl(t, manifest("created", "{replicas: 5}"), "create", "-f", "-").expect(t, 0)
	plan(manifest("created", "{replicas: 5}")).expect(t, 0, "1 unchanged")
	plan(manifest("created", "{}")).expect(t, 0, "created-3 and created-4 leave", "the graver outcome")
	plan(manifest("synced", "{}"), "--as=reader", "--server-side", "--field-manager=flux").expect(t, 0, "synced-3 and synced-4 leave")
	plan(manifest("synced", "{}"), "--server-side").expect(t, 0, "1 unchanged", "has never applied")

	c.kubectl(t, manifest("emptied", "{clientService: {annotations: {a: b}}}"), "apply", "--server-side", "-f", "-").expect(t, 0)
	for _, emptied := range []string{"{clientService: {annotations: {}}}", "{clientService: {}}"} {
		plan(manifest("emptied", emptied), "--server-side").expect(t, 1, "leave the key out")
		c.kubectl(t, manifest("emptied", emptied), "apply", "--server-side", "-f", "-").expect(t, 1, "null")
	}
	plan(manifest("emptied", "{replicas: 3}"), "--server-side").expect(t, 0, "1 to update")
	c.kubectl(t, manifest("emptied", "{replicas: 3}"), "apply", "--server-side", "-f", "-").expect(t, 0)

	if unseen := plan(manifest("applied", "{}"), "--as=nobody").expect(t, 2, "cannot read the cluster"); strings.Contains(unseen, "1 to create") {
		t.Error(unseen)
	}
}
