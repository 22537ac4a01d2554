package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/pages"
)

func TestADeletionIsWarnedOfTheDataThatGoes(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	check(t, c.InstallCRDs(must(controlplane.ModuleFile("github.com/apache/solr-operator", "config/crd/bases"))))
	stored := zk("zk", "spec: {persistence: {reclaimPolicy: Delete}}")
	check(t, c.Create(t.Context(), stored))
	check(t, c.Create(t.Context(), zk("retained", "spec: {}")))
	check(t, c.Create(t.Context(), zk("ephemeral", "spec: {storageType: ephemeral}")))
	c.kubectl(t, solrCloud("name: search", "{persistence: {reclaimPolicy: Delete}}"), "create", "-f", "-").expect(t, 0)
	// The operator spares a PVC of an earlier cluster, and deletes one that a scale-down has left.
	for ordinal, uid := range map[int]string{0: string(stored.GetUID()), 1: string(stored.GetUID()), 2: "earlier", 7: string(stored.GetUID())} {
		c.kubectl(t, fmt.Sprintf("kind: PersistentVolumeClaim\napiVersion: v1\nmetadata: {name: data-zk-%d, labels: {app: zk, uid: %q}}\n"+
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}", ordinal, uid), "create", "-f", "-").expect(t, 0)
	}
	replica := c.install(t, "", "solrClouds.enabled=true,rules.deletion-loses-data=deny").startReplicas(t, 1)[0]

	const named = "Warning: spec.persistence.reclaimPolicy: the PVCs data-zk-0, data-zk-1 and data-zk-7 are deleted"
	dryRun := func(args ...string) string {
		return c.kubectl(t, "", append([]string{"delete", "--dry-run=server"}, args...)...).expect(t, 0)
	}
	eventually(t, "a dry run names the disks", func() error {
		said := dryRun("zk", "zk")
		return unless(strings.Contains(said, named), "%s", said)
	})
	expectPhrases(t, dryRun("zk", "ephemeral"), "Warning: spec.storageType")
	expectPhrases(t, dryRun("solrcloud", "search"), "provided.persistence.reclaimPolicy", "data-search-solrcloud-zookeeper-2")
	for _, said := range []string{dryRun("zk", "retained"), dryRun("zk", "ephemeral", "--cascade=orphan")} {
		if strings.Contains(said, "Warning") {
			t.Error(said)
		}
	}
	c.kubectl(t, "", "delete", "zk", "zk").expectStderr(t, 0, named, "[deletion-loses-data]")

	replica.Kill()
	c.kubectl(t, "", "delete", "zk/ephemeral", "solrcloud/search").expect(t, 0)
}

func TestTheDeletionPage(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	c.createNamespace(t, "kafka")
	check(t, c.Create(t.Context(), zkIn("kafka", "orders", "spec: {persistence: {reclaimPolicy: Delete}}")))
	c.serve(t)
	sh := c.newShell(t, t.TempDir())
	commands := must(pages.Read("../../docs/verdicts.md")).RunBy(t.Name())
	if len(commands) != 4 {
		t.Fatalf("the page has %v", commands)
	}
	for i, command := range commands {
		status := 0
		if i == len(commands)-1 {
			c.awaitRefusal(t, "zk", "orders", "-n", "kafka")
			status = 1
		}
		if said := runCommand(t, sh.command(command.Text), "").expect(t, status); !command.Shows(said) {
			t.Errorf("line %d prints %s", command.Line, said)
		}
	}
}
