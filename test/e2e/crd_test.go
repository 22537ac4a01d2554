package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/kubernetes/pkg/controller/namespace"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// forkCRD writes the operator's CRD with a string field added to its spec.
func forkCRD(t *testing.T, field string) string {
	var crd conversion.CRD
	check(t, yaml.Unmarshal(must(os.ReadFile(must(controlplane.OperatorCRD()))), &crd))
	must(conversion.OwnSchema(&crd)).Properties["spec"].Properties[field] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	path := filepath.Join(t.TempDir(), "fork.yaml")
	check(t, os.WriteFile(path, must(yaml.Marshal(&crd)), 0o600))
	return path
}

func TestManageCRD(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")

	t.Run("a colliding fork is refused before any write", func(t *testing.T) {
		c.kubectl(t, "", "replace", "-f", forkCRD(t, "commonLabels")).expect(t, 0)
		before := c.crd(t).Generation
		server := must(controlplane.LaunchServer(c.Command("webhook", "serve", "--local", "--manage-crd")))
		ended(server, server.Wait()).expectStderr(t, 2, "spec.commonLabels of its own")
		c.expectUnregistered(t)
		if c.crd(t).Generation != before {
			t.Error("the CRD was written")
		}
		c.kubectl(t, "", "replace", "-f", must(controlplane.OperatorCRD())).expect(t, 0)
	})

	t.Run("it follows an upgrade and keeps a fork's field", func(t *testing.T) {
		server := c.serve(t, "--manage-crd")
		c.kubectl(t, "", "replace", "-f", forkCRD(t, "flavour")).expect(t, 0)
		forked := inVersion(zk("forked", "spec: {flavour: mint, labels: {a: b}}"), api.V2alpha1)
		eventually(t, "v2alpha1 is back", func() error { return c.Create(t.Context(), forked, client.FieldValidation("Strict")) })
		expectPhrases(t, text(c.read(t, zk("forked", "{}"))), `"flavour":"mint"`, `"labels":{"a":"b"`)
		c.kubectl(t, "", "get", v2alpha1Clusters).expect(t, 0, "READY REPLICAS", "forked")
		c.webhook(t, "versions").expect(t, 0, "v1beta1,v2alpha1   v1beta1     v1beta1")
		awaitLog(t, server, crdWritten, 2)
		if writes := strings.Count(server.Log(), crdWritten); writes != 2 {
			t.Errorf("the CRD was written %d times, want once at the start and once after the replace", writes)
		}
		c.webhook(t, "migrate", "--to=v1beta1", "--retire", "--settle=0s").expect(t, 0, "only v1beta1", "convert --to v1beta1 -w")
		c.kubectl(t, "", "delete", "zk", "forked").expect(t, 0)
	})

	t.Run("the exported CRD takes a client-side apply", func(t *testing.T) {
		for _, args := range [][]string{{"crd"}, {"crd", "--inject-ca-from=a/b", must(controlplane.OperatorCRD())}} {
			exported := c.webhook(t, args...).expect(t, 0, "extraContainers")
			c.kubectl(t, exported, "apply", "--dry-run=server", "-f", "-").expect(t, 0, "configured")
		}
	})
}

func (c *cluster) startNamespaceController(t *testing.T) {
	clients := must(kubernetes.NewForConfig(c.Config))
	shared := informers.NewSharedInformerFactory(clients, 0)
	controller := namespace.NewNamespaceController(t.Context(), clients, must(metadata.NewForConfig(c.Config)),
		clients.Discovery().ServerPreferredNamespacedResources, shared.Core().V1().Namespaces(), 0, "kubernetes")
	shared.Start(t.Context().Done())
	go controller.Run(t.Context(), 1)
}

// This is the table in docs/versions.md.
func TestOutageWithV1beta1Stored(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	c.startNamespaceController(t)
	server := c.serve(t, "--manage-crd")
	c.kubectl(t, "", "create", "namespace", "doomed").expect(t, 0)
	plain := zk("plain", "{metadata: {finalizers: [example.com/hold]}, spec: {replicas: 3}}")
	doomed := zk("doomed", "metadata: {namespace: doomed}")
	mixed := zk("mixed", "spec: {labels: {a: b}}")
	for _, object := range []*unstructured.Unstructured{plain, doomed, inVersion(mixed, api.V2alpha1)} {
		c.kubectl(t, text(object), "apply", "--server-side", "-f", "-").expect(t, 0)
	}
	server.Kill()

	c.kubectl(t, "", "get", "zk", "-A").expect(t, 0, "plain", "mixed", "doomed")
	// This comes before any other write. Kubernetes 1.30 and 1.34 then erase the managedFields that they cannot convert.
	c.kubectl(t, text(mixed), "apply", "--server-side", "--field-manager=other", "-f", "-").expectStderr(t, 1, "conversion webhook")
	for _, name := range []string{"plain", "mixed"} {
		c.kubectl(t, "", "patch", "zk", name, "--subresource=status", "--type=merge", "-p", `{"status":{"readyReplicas":1}}`).
			expect(t, 0, "patched")
	}
	if c.Binary.AtLeast(version.MajorMinor(1, 37)) && len(c.read(t, mixed).GetManagedFields()) == 0 {
		t.Error("the write erased the managedFields")
	}
	c.kubectl(t, "", "label", "zk", "plain", "a=b").expect(t, 0)
	c.kubectl(t, "", "delete", "namespace", "doomed", "--timeout=90s").expect(t, 0)

	// serve --local fails open. TestWhoGoesOnWhileNoReplicaAnswers has an install, which refuses these.
	c.mergePatch(t, "plain", `"spec":{"replicas":5}`).expect(t, 0, "patched")
	c.kubectl(t, text(zk("new", "{}")), "create", "-f", "-").expect(t, 0, "created")
	c.kubectl(t, "", "get", v2alpha1Clusters, "plain").expectStderr(t, 1, "conversion webhook")
	c.webhook(t, "migrate", "--to=v2alpha1").expectStderr(t, 2, "conversion does not work, so nothing was changed")

	c.kubectl(t, "", "delete", "zk", "plain", "--wait=false").expect(t, 0)
	c.mergePatch(t, "plain", `"metadata":{"finalizers":null},"spec":{"pod":{"resources":{}}}`).expect(t, 0)
	c.kubectl(t, "", "get", "zk", "plain").expectStderr(t, 1, "not found")

	c.webhook(t, "migrate", "--to=v1beta1", "--retire", "--settle=0s").expect(t, 0, "only v1beta1")
}

func TestOutageWithV2alpha1Stored(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	server := c.serve(t, "--manage-crd")
	check(t, c.Create(t.Context(), zk("zk", "{}")))
	c.webhook(t, "migrate", "--to=v2alpha1", "--settle=1s").expect(t, 0)
	c.kubectl(t, "", "replace", "-f", must(controlplane.OperatorCRD())).expectStderr(t, 1, "storedVersions")
	server.Kill()

	c.kubectl(t, "", "get", v2alpha1Clusters, "zk").expect(t, 0)
	for _, request := range [][]string{{"get", "zk", "zk"}, {"label", "zk", "zk", "a=b"}, {"delete", "zk", "zk"}} {
		c.kubectl(t, "", request...).expectStderr(t, 1, "conversion webhook")
	}
	c.webhook(t, "migrate", "--to=v1beta1", "--retire").expectStderr(t, 2, "conversion does not work")

	c.serve(t, "--manage-crd")
	c.webhook(t, "migrate", "--to=v1beta1", "--retire", "--settle=1s").expect(t, 0, "only v1beta1")
}
