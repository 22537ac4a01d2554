package e2e

import (
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

func (c *cluster) expectUnregistered(t *testing.T) {
	t.Helper()
	const kinds = "mutatingwebhookconfigurations,validatingwebhookconfigurations,validatingadmissionpolicies,validatingadmissionpolicybindings"
	c.kubectl(t, "", "get", kinds).expectStderr(t, 0, "No resources found")
}

func TestServeLocal(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")

	t.Run("an unreachable URL leaves nothing", func(t *testing.T) {
		closed := must(controlplane.FreePorts(1))[0]
		server := must(controlplane.LaunchServer(c.Command("webhook", "serve", "--local", "--manage-crd", "--url=https://127.0.0.1:"+closed)))
		ended(server, server.Wait()).expectStderr(t, 2, "cannot reach this webhook", "connection refused", "--url")
		c.expectUnregistered(t)
		if len(c.crd(t).Spec.Versions) != 1 {
			t.Error("the CRD was changed")
		}
	})

	t.Run("it replaces a killed run, and cleans up", func(t *testing.T) {
		c.serve(t, "--manage-crd").Kill()
		server := c.serve(t, "--manage-crd")
		c.kubectl(t, "", "apply", "--dry-run=server", "-f", "examples").expect(t, 0, "search created")
		ended(server, server.Stop()).expectStderr(t, 0, "nothing is left behind")
		c.expectUnregistered(t)
		if conversion.WebhookOf(c.crd(t)).URL != nil {
			t.Error("the CRD still has its conversion")
		}
	})

	t.Run("an earlier run leaves a later one's registration", func(t *testing.T) {
		first := c.serve(t, "--manage-crd")
		c.serve(t, "--manage-crd")
		first.Stop()
		c.kubectl(t, text(inVersion(zk("bad", "spec: {kubernetesClusterDomain: a b}"), api.V2alpha1)), "create", "-f", "-").
			expectStderr(t, 1, "spec.clusterDomain: ", "[cluster-domain]")
	})

	t.Run("settings reach the verdict, and no value reaches the log", func(t *testing.T) {
		server := c.serve(t, "--rule=even-ensemble=deny", "--default-image-tag=9.9", "--log-level=debug")
		const env = "pod: {env: [{name: PASSWORD, value: hunter2, valueFrom: {}}]}"
		c.kubectl(t, text(zk("even", "spec: {replicas: 4, "+env+"}")), "create", "-f", "-").
			expectStderr(t, 1, "[even-ensemble]", "spec.pod.env[0].valueFrom")
		unnamed := zk("", "{metadata: {generateName: made-}, spec: {maxUnavailableReplicas: 0}}")
		c.kubectl(t, text(unnamed), "create", "--dry-run=server", "-o=json", "-f", "-").
			withStderr(t, "Warning: spec.maxUnavailableReplicas: 0 becomes 1").
			expect(t, 0, `"tag": "9.9"`)
		expectPhrases(t, server.Log(), "even-ensemble at spec.replicas")
		if strings.Contains(server.Log(), "hunter2") {
			t.Error("an env value was logged")
		}
		count := must(server.Metrics())[`zookeeper_webhook_findings_total{rule="even-ensemble",severity="deny"}`]
		if count != 1 {
			t.Errorf("the finding was counted %v times", count)
		}
	})

	t.Run("a namespace can opt out, even the kubeconfig's own", func(t *testing.T) {
		c.kubectl(t, "", "create", "namespace", "exempt").expect(t, 0)
		c.kubectl(t, "", "label", "namespace", "exempt", "webhook.zookeeper.pravega.io/ignore=true").expect(t, 0)
		for _, own := range []string{"default", "exempt"} {
			server := c.serve(t, "--manage-crd", "--namespace", own)
			check(t, c.deniesBadSpec(t))
			exempt := zk("bad", "{metadata: {namespace: exempt}, spec: {config: {initLimit: -1}}}")
			check(t, c.Create(t.Context(), exempt, client.DryRunAll))
			if strings.Contains(text(exempt), `"image"`) {
				t.Error("a cluster in the exempt namespace got defaults")
			}
			server.Stop()
		}
	})

	t.Run("--as is whom the API server sees", func(t *testing.T) {
		c.webhook(t, "audit", "-A", "--as=nobody").expectStderr(t, 2, `User "nobody" cannot list`)
	})

	t.Run("audit names what stops the operator", func(t *testing.T) {
		check(t, c.Create(t.Context(), zk("fine", "spec: {}")))
		c.webhook(t, "audit", "-A").expect(t, 0, "1 cluster checked: 0 denied")
		check(t, c.Create(t.Context(), zk("poison", `spec: {pod: {resources: {limits: {cpu: "1e1.5"}}}}`)))
		c.webhook(t, "audit", "-A").
			withStderr(t, "The operator cannot decode default/poison").
			expect(t, 1, "default/poison: deny: spec.pod.resources.limits[cpu]")
		c.webhook(t, "audit", "-n", "kube-system", "-o", "json").expect(t, 0, `{"findings":[]}`)
	})

	t.Run("it says what must stay", func(t *testing.T) {
		server := c.serve(t, "--manage-crd")
		c.kubectl(t, "", "apply", "--server-side", "-f", "examples/v2alpha1.yaml").expect(t, 0)
		ended(server, server.Stop()).expectStderr(t, 0, "left behind in the CRD", "--retire")
		c.expectUnregistered(t)
	})
}
