package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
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
	plan(manifest("applied", "{}"), "--as=reader", "--fail-on=restart").withStderr(t, "could not see").
		expect(t, 0, "applied-3 and applied-4 leave")
	plan(manifest("fresh", "{}"), "--as=reader").expect(t, 0, "1 to create")
	plan(manifest("synced", "{}"), "--as=reader").expect(t, 0, "synced-3 and synced-4 leave", `by the field manager "flux"`)
	plan(manifest("synced", "{}"), "--as=reader", "--server-side=false").expect(t, 0, "1 unchanged")
	c.kubectl(t, manifest("created", "{replicas: 5}"), "create", "-f", "-").expect(t, 0)
	plan(manifest("created", "{replicas: 5}")).expect(t, 0, "1 unchanged")
	plan(manifest("created", "{}")).expect(t, 0, "created-3 and created-4 leave", "the worse outcome")
	plan(manifest("synced", "{}"), "--as=reader", "--server-side", "--field-manager=flux").expect(t, 0, "synced-3 and synced-4 leave")
	plan(manifest("synced", "{}"), "--server-side").expect(t, 0, "1 unchanged", "has never applied")

	c.kubectl(t, manifest("emptied", "{clientService: {annotations: {a: b}}}"), "apply", "--server-side", "-f", "-").expect(t, 0)
	for _, emptied := range []string{"{clientService: {annotations: {}}}", "{clientService: {}}"} {
		plan(manifest("emptied", emptied), "--server-side").expect(t, 1, "leave the key out")
		c.kubectl(t, manifest("emptied", emptied), "apply", "--server-side", "-f", "-").expectStderr(t, 1, "null")
	}
	plan(manifest("emptied", "{replicas: 3}"), "--server-side").expect(t, 0, "1 to update")
	c.kubectl(t, manifest("emptied", "{replicas: 3}"), "apply", "--server-side", "-f", "-").expect(t, 0)

	if unseen := plan(manifest("applied", "{}"), "--as=nobody").expect(t, 2, "cannot read the cluster"); strings.Contains(unseen, "1 to create") {
		t.Error(unseen)
	}
}

func TestLivePlanForeseesThatHelmRecreatesAHook(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	c.eachHelm(t, func(t *testing.T, h helmTool, name string) {
		manifest := text(zk(name, "{metadata: {annotations: {helm.sh/hook: 'post-install,post-upgrade'}}, spec: {persistence: {reclaimPolicy: Delete}}}"))
		uid := func() string { return string(c.read(t, zk(name, "{}")).GetUID()) }
		h.apply(t, name, manifest).expect(t, 0)
		before := uid()
		runCommand(t, c.Command("webhook", "plan", "--fail-on=delete-disks", "-"), manifest).expect(t, 1, "delete-disks", "helm.sh/hook")
		if h.apply(t, name, manifest).expect(t, 0); uid() == before {
			t.Error("Helm has kept the object")
		}
	})
}

// Helm 3 stands in for a helm-controller that applies client-side.
func TestLivePlanAllowsForFluxUndoingEditsByHand(t *testing.T) {
	t.Parallel()
	c, r := borrowCluster(t), newGitRepository(t)
	manifest := text(zk("orders", "spec: {replicas: 3}"))
	c.helmTool(t, controlplane.Helm3, "helm").apply(t, "orders", manifest).expect(t, 0)
	c.kubectl(t, "", "patch", "zk", "orders", "--type=json", "-p", `[{"op":"replace","path":"/metadata/managedFields/0/manager","value":"helm-controller"}]`).expect(t, 0)
	c.kubectl(t, "", "patch", "zk", "orders", "--type=merge", "-p", `{"spec":{"replicas":5}}`).expect(t, 0)
	r.write(t, map[string]string{"chart/Chart.yaml": ownChart["chart/Chart.yaml"], "chart/templates/zk.yaml": manifest})
	plan := func() outcome { return r.run(t, "webhook plan .", "KUBECONFIG="+c.Kubeconfig) }
	plan().expect(t, 0, "from 5 to 3", "cannot tell")
	for setting, says := range map[string]string{
		"driftDetection: {mode: warn}": "1 unchanged", "driftDetection: {mode: enabled}": "from 5 to 3", "upgrade: {force: true}": "from 5 to 3",
	} {
		r.write(t, map[string]string{"a.yaml": strings.Replace(ordersRelease, "kafka", "default", 1) + "  " + setting})
		if said := plan().expect(t, 0, says); strings.Contains(said, "cannot tell") {
			t.Error(said)
		}
	}
}

// A pod has only a hash of its template, which must come out as the real controller's does.
func TestThePlanOfAWayBackNamesOnlyThePodsThatTheRollHasReached(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	kubelet, stopKubelet := context.WithCancel(t.Context())
	defer stopKubelet()
	check(t, errors.Join(operators.StartStatefulSetController(t.Context(), c.Config), operators.ReportPodsReady(kubelet, c.Config)))
	manifest := func(replicas int, revision string) string {
		return text(zk("zk", fmt.Sprintf("spec: {replicas: %d, pod: {annotations: {revision: %s}}}", replicas, revision)))
	}
	apply := func(revision, status string) {
		c.kubectl(t, manifest(3, revision), "apply", "-f", "-").expect(t, 0)
		eventually(t, "the StatefulSet has "+status, func() error {
			err := c.reconcile(t, "zk")
			got := c.kubectl(t, "", "get", "sts", "-o=jsonpath={.items[*].status.readyReplicas} ready, {.items[*].status.updatedReplicas} updated")
			if said := got.expect(t, 0); said != status {
				return fmt.Errorf("it has %s (%w)", said, err)
			}
			return nil
		})
	}
	apply("a", "3 ready, 3 updated")
	check(t, c.reconcile(t, "zk"))
	stopKubelet()
	apply("b", "2 ready, 1 updated")

	plan := func(manifest string) outcome {
		return runCommand(t, c.Command("webhook", "plan", "--ask-members=false", "--rule=scale-down-loses-quorum=off", "-"), manifest)
	}
	plan(manifest(3, "a")).expect(t, 0, "zk-2 restarts, and the others still have these settings")
	plan(manifest(3, "c")).expect(t, 0, "every member restarts")
	plan(manifest(2, "b")).expect(t, 0, "the rolling restart in progress then continues; with fewer than 3 members there is no quorum")
}
