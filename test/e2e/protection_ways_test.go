package e2e

import (
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// These try the ways past the protection from deletion.

func testSwitchedSolrCloud(t *testing.T, c *cluster) {
	for _, name := range []string{"kept", "dropped"} {
		c.kubectl(t, solrCloud("name: "+name, "{}"), "create", "-f", "-").expect(t, 0)
		check(t, c.reconcileSolr(t, name))
		c.mergePatch(t, name+"-solrcloud-zookeeper", `"metadata":{"finalizers":null}`).expect(t, 0)
		c.kubectl(t, "", "patch", "solrcloud", name, "--type=merge",
			"-p", `{"spec":{"zookeeperRef":{"provided":null,"connectionInfo":{"internalConnectionString":"zk:2181"}}}}`).expect(t, 0)
	}
	c.kubectl(t, "", "label", "namespace", "default", protectLabel).expect(t, 0)
	// The API server looks for the kind of a policy's parameters every 30 s.
	eventually(t, "the refusal names the cluster", func() error {
		said := c.kubectl(t, "", "delete", "solrcloud", "kept", "--dry-run=server").output
		return unless(strings.Contains(said, "still owns the ZookeeperCluster kept-solrcloud-zookeeper"), "%s", said)
	})

	c.kubectl(t, "", "delete", "solrcloud", "kept", "--cascade=orphan", "--timeout=2m").expect(t, 0)
	c.followRefusal(t, "solrcloud", "dropped")
	c.awaitGone(t, "zk", "dropped-solrcloud-zookeeper")
	c.kubectl(t, "", "get", "zk", "kept-solrcloud-zookeeper").expect(t, 0)
}

func testNobodyPassesForTheCollector(t *testing.T, c *cluster) {
	c.kubectl(t, "", "create", "configmap", "owner").expect(t, 0)
	uid := c.kubectl(t, "", "get", "configmap", "owner", "-o=jsonpath={.metadata.uid}").expect(t, 0)
	owned := zk("owned", "metadata: {labels: {"+api.ProtectLabel+": 'true'}, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: "+uid+"}]}")
	check(t, c.Create(t.Context(), owned))
	err := c.Delete(t.Context(), owned, client.Preconditions{UID: new(owned.GetUID())}, client.PropagationPolicy("Background"))
	if err == nil || !strings.Contains(err.Error(), refusal) {
		t.Errorf("got %v", err)
	}
}

func testSpellingsOfTheLabel(t *testing.T, c *cluster) {
	label := func(value string) string { return "{labels: {" + api.ProtectLabel + ": '" + value + "'}}" }
	for name, fragment := range map[string]string{
		"capital": "metadata: " + label("True"), "yes": "metadata: " + label("yes"), "empty": "metadata: " + label(""), "in-spec": "spec: " + label("true"),
	} {
		check(t, c.Create(t.Context(), zk(name, fragment)))
		old := writeTemporary(t, text(zk(name, fragment)))
		c.webhook(t, "plan", "--live", "--old", old, t.TempDir()).expect(t, 1, "[deletion-protected]")
		c.followRefusal(t, "zk", name)
	}
	for name, fragment := range map[string]string{
		"false": "metadata: " + label("False"), "overridden": "{metadata: " + label("no") + ", spec: " + label("true") + "}",
	} {
		check(t, c.Create(t.Context(), zk(name, fragment)))
		c.webhook(t, "plan", "--live", "--old", writeTemporary(t, text(zk(name, fragment))), t.TempDir()).expect(t, 0, "1 to delete")
		c.kubectl(t, "", "delete", "zk", name).expect(t, 0)
	}

	values := "labels: {" + api.ProtectLabel + ": 'true'}"
	runCommand(t, c.Command("helm", "install", "stock", stockChart("zookeeper"), "--no-hooks", "--values=-"), values).expect(t, 0)
	runCommand(t, c.Command("helm", "uninstall", "stock", "--no-hooks"), "").expect(t, 1)
	c.awaitRefusal(t, "zk", "stock-zookeeper")

	c.createNamespace(t, "capital")
	c.kubectl(t, "", "label", "namespace", "capital", api.ProtectLabel+"=TRUE").expect(t, 0)
	check(t, c.Create(t.Context(), zkIn("capital", "zk", "{}")))
	c.awaitRefusal(t, "namespace", "capital")
	c.awaitRefusal(t, "zk", "zk", "-n", "capital")
}

func TestNoForcedApplyDeletesACRDThatStoresV2alpha1(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	operatorCRD := must(controlplane.OperatorCRD())
	expectKept := c.createRunning(t, "zk", "")
	forceApply := func() outcome {
		defer expectKept()
		return c.kubectl(t, "", "apply", "--force", "-f", operatorCRD)
	}

	unprotected := c.serve(t, "--manage-crd", "--deletion-protection=false")
	for _, flag := range []string{"--dry-run", "--settle=0s"} {
		c.webhook(t, "migrate", "--to=v2alpha1", flag).expectStderr(t, 2, "nothing was changed", "deletionProtection=true")
	}
	unprotected.Stop()

	server := c.serve(t, "--manage-crd")
	check(t, c.Create(t.Context(), inVersion(zk("labelled", "spec: {labels: {"+api.ProtectLabel+": 'true'}}"), api.V2alpha1)))
	c.awaitRefusal(t, v2alpha1Clusters, "labelled")
	c.kubectl(t, "", "delete", "crd", api.CRDName, "--dry-run=server").expect(t, 0)
	c.webhook(t, "migrate", "--to=v2alpha1", "--settle=0s").expect(t, 0)
	forceApply().expectStderr(t, 1, "while it stores v2alpha1", "webhook migrate --to v1beta1")

	t.Log("The protection outlasts a run that leaves v2alpha1 stored.")
	ended(server, server.Stop()).expectStderr(t, 0, "leaving the protection from deletion in place")
	c.kubectl(t, "", "get", "validatingadmissionpolicy", installName+"-local-protect").expect(t, 0)

	c.serve(t, "--manage-crd")
	c.webhook(t, "migrate", "--to=v1beta1", "--settle=0s").expect(t, 0)
	forceApply().expect(t, 0, "configured")
}

func TestAnUpgradeProtectsACRDThatWasMigratedBefore(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.helm(t, "install", releasedChart, "--create-namespace", "--set=conversion.enabled=true").expect(t, 0)
	s.rollOut(t)
	eventually(t, "all hooks work", func() error { return s.useAllHooks(t) })
	s.webhook(t, "migrate", "--to=v2alpha1").expectStderr(t, 2, "Install or upgrade the webhook")
	// This is the step of release 0.4.0's migration that makes the operator's CRD invalid.
	s.kubectl(t, "", "patch", "crd", api.CRDName, "--type=json", "-p",
		`[{"op":"replace","path":"/spec/versions/0/storage","value":false},{"op":"replace","path":"/spec/versions/1/storage","value":true}]`).expect(t, 0)
	s.kubectl(t, "", "delete", "crd", api.CRDName, "--dry-run=server").expect(t, 0)

	s.helm(t, "upgrade", chartPath, "--reuse-values").expect(t, 0)
	s.awaitRefusal(t, "crd", api.CRDName)
}

// One policy takes clusters as its parameters, and must affect nothing else while their CRD is missing.
func TestProtectionBeforeTheOperatorIsInstalled(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "1.34")
	c.kubectl(t, "", "delete", "crd", api.CRDName).expect(t, 0)
	c.install(t, "")
	for _, name := range []string{"plain", "shop"} {
		c.createNamespace(t, name)
	}
	c.kubectl(t, "", "label", "namespace", "shop", protectLabel).expect(t, 0)
	c.awaitRefusal(t, "namespace", "shop")
	c.kubectl(t, "", "delete", "namespace", "plain", "--dry-run=server").expect(t, 0)
	c.kubectl(t, "", "get", "--raw=/readyz").expect(t, 0, "ok")
}
