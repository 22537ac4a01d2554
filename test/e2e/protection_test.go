package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/pages"
)

const (
	protectLabel = api.ProtectLabel + "=true"
	protected    = "metadata: {labels: {" + api.ProtectLabel + ": 'true'}}"
	refusal      = "it is protected from deletion"

	garbageCollector = "system:serviceaccount:kube-system:generic-garbage-collector"
)

// awaitRefusal waits until the API server has loaded the policy, and has seen a namespace's label.
func (c *cluster) awaitRefusal(t *testing.T, object ...string) {
	t.Helper()
	promptly(t, "the deletion is refused", func() error {
		said := c.kubectl(t, "", append([]string{"delete", "--dry-run=server"}, object...)...).output
		return unless(strings.Contains(said, "(Forbidden)") && strings.Contains(said, refusal), "%s", said)
	})
}

func (c *cluster) awaitGone(t *testing.T, object ...string) {
	t.Helper()
	eventually(t, "it is gone", func() error {
		said := c.kubectl(t, "", append([]string{"get"}, object...)...).output
		return unless(strings.Contains(said, "NotFound"), "%s", said)
	})
}

// followRefusal has a deletion refused, runs the command that the refusal ends with, and deletes again.
func (c *cluster) followRefusal(t *testing.T, object ...string) {
	t.Helper()
	c.awaitRefusal(t, object...)
	deletion := append([]string{"delete"}, object...)
	_, command, _ := strings.Cut(c.kubectl(t, "", deletion...).expect(t, 1), "from your manifests too: ")
	runCommand(t, c.newShell(t, t.TempDir()).command(command), "").expect(t, 0, "labeled")
	promptly(t, "the deletion goes through", func() error {
		deleted := c.kubectl(t, "", deletion...)
		return unless(deleted.status == 0, "%s", deleted.output)
	})
}

// startWithTheWebhookDown has the chart's objects and no replica. Its validation fails open, so that clusters can be created.
func startWithTheWebhookDown(t *testing.T, release string) *cluster {
	c := startCluster(t, release)
	check(t, c.InstallCRDs(must(controlplane.ModuleFile("github.com/apache/solr-operator", "config/crd/bases"))))
	collector := rest.CopyConfig(c.Config)
	collector.Impersonate = rest.ImpersonationConfig{UserName: garbageCollector, Groups: []string{"system:masters"}}
	check(t, errors.Join(operators.StartCleanupControllers(t.Context(), collector), operators.StartNamespaceController(t.Context(), c.Config)))
	c.install(t, "", "failurePolicy=Ignore,solrClouds.enabled=true")
	check(t, c.Create(t.Context(), zk("canary", protected)))
	c.awaitRefusal(t, "zk", "canary")
	return c
}

func TestAProtectedClusterSurvivesEveryTool(t *testing.T) {
	t.Parallel()
	c := startWithTheWebhookDown(t, "")
	run := func(program string, args ...string) func(name string) error {
		return func(name string) error {
			line := strings.ReplaceAll(strings.Join(args, " "), "NAME", name)
			ran := runCommand(t, c.Command(program, strings.Fields(line)...), text(zkIn(name, name, "spec: {}")))
			return unless(ran.status == 0, "%s", ran.output)
		}
	}
	create := func(name string) { check(t, c.Create(t.Context(), zkIn(name, name, protected))) }
	installWith := func(helm string) func(string) {
		return func(name string) { c.chartOf(t, helm)(name, text(zkIn(name, name, protected))).expect(t, 0) }
	}
	for name, tool := range map[string]struct {
		create func(name string)
		delete func(name string) error
		says   string
	}{
		"delete":     {create, run("kubectl", "delete zk NAME -n NAME"), refusal},
		"all":        {create, run("kubectl", "delete zk --all -n NAME"), refusal},
		"forced":     {create, run("kubectl", "delete zk NAME -n NAME --force --grace-period=0"), refusal},
		"replace":    {create, run("kubectl", "replace --force -f -"), refusal},
		"collection": {create, run("kubectl", "delete --raw /apis/zookeeper.pravega.io/v1beta1/namespaces/NAME/zookeeperclusters"), "label zookeeperclusters collection"},
		"helm-3":     {installWith(controlplane.Helm3), run(controlplane.Helm3, "uninstall NAME"), "failed to delete release"},
		"helm-4":     {installWith("helm"), run("helm", "uninstall NAME"), "failed to delete release"},
		"flux": {
			func(name string) { check(t, operators.ApplyAsFlux(t.Context(), c, zkIn(name, name, protected))) },
			func(name string) error { return operators.PruneAsFlux(t.Context(), c, zkIn(name, name, protected)) }, refusal,
		},
	} {
		c.createNamespace(t, name)
		tool.create(name)
		original := c.read(t, zkIn(name, name, "{}"))
		if err := tool.delete(name); err == nil || !strings.Contains(err.Error(), tool.says) {
			t.Errorf("%s gets %v", name, err)
		}
		if now := c.read(t, original); now.GetUID() != original.GetUID() || now.GetDeletionTimestamp() != nil {
			t.Errorf("%s has deleted it", name)
		}

		c.kubectl(t, "", "label", "zk", name, "-n", name, api.ProtectLabel+"-").expect(t, 0)
		check(t, tool.delete(name))
		if uids := c.kubectl(t, "", "get", "zk", "-n", name, "-o=jsonpath={..uid}").expect(t, 0); strings.Contains(uids, string(original.GetUID())) {
			t.Errorf("%s has left it, even without the label", name)
		}
	}
	if err := c.Delete(t.Context(), zk("canary", "{}")); !apierrors.IsForbidden(err) {
		t.Errorf("the refusal is no 403: %v", err)
	}

	t.Log("A release whose uninstall was refused can be rolled back, and then upgraded.")
	for name, helm := range map[string]string{"back-3": controlplane.Helm3, "back-4": "helm"} {
		c.createNamespace(t, name)
		installWith(helm)(name)
		if run(helm, "uninstall NAME")(name) == nil {
			t.Error("it was uninstalled")
		}
		check(t, run(helm, "rollback NAME 1")(name))
		installWith(helm)(name)
	}
}

func TestProtectionOfNamespacesAndCRDs(t *testing.T) {
	t.Parallel()
	for _, release := range []string{"", "1.34"} {
		t.Run("release="+release, func(t *testing.T) {
			t.Parallel()
			c := startWithTheWebhookDown(t, release)
			t.Run("a namespace covers what is in it", func(t *testing.T) { testProtectedNamespace(t, c) })
			t.Run("a SolrCloud that has switched", func(t *testing.T) { testSwitchedSolrCloud(t, c) })
			t.Run("nobody passes for the collector", func(t *testing.T) { testNobodyPassesForTheCollector(t, c) })
			t.Run("every spelling protects", func(t *testing.T) { testSpellingsOfTheLabel(t, c) })
			t.Run("nothing is stranded", func(t *testing.T) { testNothingIsStranded(t, c) })

			c.kubectl(t, "", "label", "crd", api.CRDName, protectLabel).expect(t, 0)
			c.kubectl(t, "", "delete", "crd", api.CRDName).expectStderr(t, 1, refusal)
			c.kubectl(t, "", "get", "zk", "canary").expect(t, 0)
			c.followRefusal(t, "crd", api.CRDName)
		})
	}
}

func testProtectedNamespace(t *testing.T, c *cluster) {
	c.createNamespace(t, "shop")
	relabel := func() { c.kubectl(t, "", "label", "namespace", "shop", protectLabel).expect(t, 0) }
	relabel()
	for name, fragment := range map[string]string{"plain": "{}", "both": protected, "last": "{}"} {
		check(t, c.Create(t.Context(), zkIn("shop", name, fragment)))
	}
	const cloud = "apiVersion: solr.apache.org/v1beta1\nkind: SolrCloud\nmetadata: {namespace: shop, name: "
	for _, rest := range []string{
		"provides}\nspec: {zookeeperRef: {provided: {}}}", "bare}",
		"connects}\nspec: {zookeeperRef: {connectionInfo: {internalConnectionString: 'zk:2181'}}}",
	} {
		c.kubectl(t, cloud+rest, "create", "-f", "-").expect(t, 0)
	}
	for _, object := range []string{"zk/plain", "zk/both", "solrcloud/provides", "solrcloud/bare"} {
		c.followRefusal(t, object, "-n", "shop")
		relabel()
	}
	c.awaitRefusal(t, "zk/last", "-n", "shop")
	c.kubectl(t, "", "delete", "solrcloud/connects", "-n", "shop").expect(t, 0)
	c.kubectl(t, "", "delete", "crd", "solrbackups.solr.apache.org").expect(t, 0)

	t.Log("The remedies of the rules delete only a cluster's children.")
	for range 2 {
		check(t, operators.Reconcile(t.Context(), c, client.ObjectKey{Namespace: "shop", Name: "last"}))
	}
	c.kubectl(t, "", "delete", "-n", "shop", "sts/last", "pdb/last").expect(t, 0)

	c.kubectl(t, "", "delete", "namespace", "shop").expectStderr(t, 1, refusal)
	c.kubectl(t, "", "get", "zk", "last", "-n", "shop").expect(t, 0)
	c.followRefusal(t, "namespace", "shop")
}

func testNothingIsStranded(t *testing.T, c *cluster) {
	c.createNamespace(t, "going")
	check(t, c.Create(t.Context(), zkIn("going", "zk", protected)))
	c.kubectl(t, "", "delete", "namespace", "going", "--wait=false").expect(t, 0)
	c.kubectl(t, "", "label", "namespace", "going", protectLabel).expect(t, 0)

	for _, cascade := range []string{"background", "foreground"} {
		c.kubectl(t, solrCloud("name: "+cascade+", labels: {"+api.ProtectLabel+": 'true'}", "{}"), "create", "-f", "-").expect(t, 0)
		check(t, c.reconcileSolr(t, cascade))
		owned := cascade + "-solrcloud-zookeeper"
		// No operator runs that would remove a finalizer.
		c.mergePatch(t, owned, `"metadata":{"finalizers":null}`).expect(t, 0)
		c.awaitRefusal(t, "zk", owned)
		c.kubectl(t, "", "delete", "solrcloud", cascade, "--cascade="+cascade, "--timeout=2m").expect(t, 0)
		c.awaitGone(t, "zk", owned)
	}
	c.awaitGone(t, "namespace", "going")

	t.Log("An owner does not make a Namespace garbage.")
	c.kubectl(t, "", "create", "clusterrole", "tenant", "--verb=get", "--resource=pods").expect(t, 0)
	uid := c.kubectl(t, "", "get", "clusterrole", "tenant", "-o=jsonpath={.metadata.uid}").expect(t, 0)
	c.kubectl(t, "apiVersion: v1\nkind: Namespace\nmetadata: {name: owned, labels: {"+api.ProtectLabel+": 'true'}, ownerReferences: "+
		"[{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: tenant, uid: "+uid+"}]}", "create", "-f", "-").expect(t, 0)
	c.awaitRefusal(t, "namespace", "owned")
	c.kubectl(t, "", "delete", "namespace", "owned", "--dry-run=server", "--as="+garbageCollector, "--as-group=system:masters").expect(t, 0)
}

func TestEachInstallProtectsUntilItIsUninstalled(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	check(t, s.Create(t.Context(), zk("zk", protected)))
	expectLifted := func() {
		t.Helper()
		promptly(t, "the deletion would go through", func() error {
			deleted := s.kubectl(t, "", "delete", "zk", "zk", "--dry-run=server")
			return unless(deleted.status == 0, "%s", deleted.output)
		})
	}

	local := s.serve(t)
	s.awaitRefusal(t, "zk", "zk")
	local.Stop()
	s.expectUnregistered(t)
	local = s.serve(t, "--deletion-protection=false")
	expectLifted()
	local.Stop()

	kustomization := filepath.Join(s.dir, "config/webhook")
	s.kubectl(t, "", "apply", "-k", kustomization).expect(t, 0)
	s.awaitRefusal(t, "zk", "zk")
	s.run(t, s.Command("kubectl", "delete", "-k", kustomization)).expect(t, 0)
	s.expectUnregistered(t)

	s.helm(t, "install", chartPath, "--create-namespace", "--set=name=guard").expect(t, 0)
	s.kubectl(t, "", "label", "namespace", installName, protectLabel).expect(t, 0)
	s.awaitRefusal(t, "namespace", installName)
	s.helm(t, "uninstall").expect(t, 0)
	s.expectUnregistered(t)
	expectLifted()
}

func TestCommandsKnowOfTheProtection(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	check(t, c.Create(t.Context(), zk("zk", protected)))
	// The manifest lacks the label, as when it was set by hand.
	old, empty := writeTemporary(t, text(zk("zk", "spec: {}"))), t.TempDir()
	plan := func() outcome { return c.webhook(t, "plan", "--live", "--old", old, empty) }
	audit := func() string { return c.webhook(t, "audit", "--only-rule=protection-incomplete").expect(t, 0) }

	plan().expect(t, 0, "1 to delete")
	expectPhrases(t, audit(), "no ValidatingAdmissionPolicy enforces")

	c.serve(t)
	plan().expect(t, 1, "on it: first remove the label", "[deletion-protected]")
	c.webhook(t, "status", "zk").expect(t, 2, "with its namespace", "with the CRD")
	sh, remedies := c.newShell(t, t.TempDir()), 0
	for line := range strings.Lines(audit()) {
		if _, command, found := strings.Cut(line, " too: "); found {
			runCommand(t, sh.command(command), "").expect(t, 0, "labeled")
			remedies++
		}
	}
	if said := audit(); remedies != 2 || strings.Contains(said, "[protection-incomplete]") || strings.Contains(said, "could not see") {
		t.Errorf("after %d remedies, audit says %s", remedies, said)
	}
	c.kubectl(t, "", "label", "zk", "zk", api.ProtectLabel+"-").expect(t, 0)
	plan().expect(t, 1, "on its namespace")
}

// The operator's own chart stands in for the fork's. Its hooks are left out, since they need a kubelet.
func TestTheOperatorIsReplacedInPlace(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	c.kubectl(t, "", "delete", "crd", api.CRDName).expect(t, 0)
	fork := t.TempDir()
	chart := filepath.Join(fork, "charts/zookeeper-operator")
	check(t, os.CopyFS(chart, os.DirFS(must(controlplane.ModuleFile("github.com/pravega/zookeeper-operator", "charts/zookeeper-operator")))))
	runCommand(t, c.Command("helm", "install", "zookeeper-operator", chart, "--set=image.tag=before", "--no-hooks"), "").expect(t, 0)
	c.kubectl(t, "", "wait", "--for=condition=Established", "crd/"+api.CRDName).expect(t, 0)
	check(t, c.Create(t.Context(), zk("zk", "spec: {}")))
	c.serve(t)

	steps := must(pages.Read(filepath.Join(controlplane.Root(), "docs/procedures.md"))).RunBy(t.Name())
	if len(steps) != 2 {
		t.Fatalf("the page has %v", steps)
	}
	sh, filledIn := c.newShell(t, t.TempDir()), strings.NewReplacer("oci://ghcr.io/adobe/helm-charts", fork+"/charts", "OPERATOR-NAMESPACE", "default --no-hooks")
	for _, step := range steps {
		runCommand(t, sh.command(filledIn.Replace(step.Text)), "").expect(t, 0)
	}
	if image := c.kubectl(t, "", "get", "deployment", "zookeeper-operator", "-o=jsonpath={..image}").expect(t, 0); strings.HasSuffix(image, ":before") {
		t.Errorf("the operator still runs %s", image)
	}
	c.awaitRefusal(t, "crd", api.CRDName)
	runCommand(t, c.Command("helm", "uninstall", "zookeeper-operator", "--no-hooks"), "").expect(t, 1)
	c.kubectl(t, "", "get", "zk", "zk").expect(t, 0)
}
