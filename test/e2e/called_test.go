package e2e

import (
	"encoding/base64"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const notCalled = "[webhook-not-called]"

// awaitAudit waits until the API server has noticed a change of the registration.
func (c *cluster) awaitAudit(t *testing.T, phrase string, args ...string) (said string) {
	t.Helper()
	eventually(t, "the audit says "+phrase, func() error {
		said = c.webhook(t, append([]string{"audit"}, args...)...).output
		return unless(strings.Contains(said, phrase), "%s", said)
	})
	return said
}

func (c *cluster) awaitCalled(t *testing.T) {
	t.Helper()
	c.webhook(t, "install-check", "--wait=1m").expectStderr(t, 0, "The API server calls the webhook.")
	if said := c.webhook(t, "audit", "-A").expect(t, 0); strings.Contains(said, "called") {
		t.Fatal(said)
	}
}

func TestAWebhookThatIsNotCalledIsToldFromOneThatIs(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"Ignore", "Fail"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			c, dir := startCluster(t, ""), t.TempDir()
			check(t, c.Create(t.Context(), zk("orders", "spec: {}")))
			if said := c.webhook(t, "audit", "-A").expect(t, 0); strings.Contains(said, "webhook") {
				t.Errorf("with no install: %s", said)
			}
			c.webhook(t, "install-check").expectStderr(t, 1, "not installed")

			bundle := must(controlplane.WriteCertificate(dir, serviceHost))
			i := c.install(t, dir, "certificates.source=files,certificates.secretName=mine,timeoutSeconds=2,rules.unknown-rule=off",
				"failurePolicy="+policy, "certificates.caBundle="+string(bundle))
			c.awaitAudit(t, "pods are Ready", "-A")
			c.webhook(t, "audit", "-A", "--fail-on=warn").expect(t, 1, "the API server says:", notCalled, "1 cluster checked", "; the webhook is not called")
			c.webhook(t, "audit", "-o=json", "--rule=webhook-not-called=deny").expect(t, 1, `"rule":"webhook-not-called","severity":"deny"`)
			c.webhook(t, "install-check").expectStderr(t, 1, notCalled)
			if said := c.webhook(t, "audit", "--rule=webhook-not-called=off").expect(t, 0); strings.Contains(said, "called") {
				t.Errorf("with the rule off: %s", said)
			}

			replica := i.startReplicas(t, 1)[0]
			c.awaitCalled(t)
			if counted := must(replica.Metrics()).Sum("zookeeper_webhook_findings_total"); counted > 0 {
				t.Errorf("the dry runs count as %v findings", counted)
			}
			c.breakEachWay(t, i, policy)

			t.Log("A user who may not send the dry run is told so once.")
			c.kubectl(t, "", "create", "clusterrole", "auditor", "--verb=list",
				"--resource=zookeeperclusters,validatingwebhookconfigurations,mutatingwebhookconfigurations").expect(t, 0)
			c.kubectl(t, "", "create", "clusterrolebinding", "auditor", "--clusterrole=auditor", "--user=auditor").expect(t, 0)
			said := c.awaitAudit(t, "1 cluster checked", "-A", "--as=auditor")
			if strings.Count(said, "could not see whether the webhook is called") != 1 || strings.Contains(said, notCalled) {
				t.Error(said)
			}
			c.webhook(t, "install-check", "--as=auditor").expectStderr(t, 2, "forbidden")

			c.kubectl(t, "", "delete", "validatingwebhookconfiguration", installName).expect(t, 0)
			c.webhook(t, "install-check").expectStderr(t, 1, "ValidatingWebhookConfiguration is missing")
			if stored := c.kubectl(t, "", "get", "zk", "-A", "-o=name").expect(t, 0); strings.Contains(stored, "probe") {
				t.Errorf("a dry run was stored: %s", stored)
			}
		})
	}
}

func (c *cluster) breakEachWay(t *testing.T, i *install, policy string) {
	otherCA := base64.StdEncoding.EncodeToString(must(controlplane.WriteCertificate(t.TempDir(), serviceHost)))
	// This listener never accepts, as a firewall that drops packets would not.
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = silent.Close() }()
	const validating, mutating, every = "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", 99
	// Only the webhook for probes makes the API server give its error under Ignore, and one edit leaves that webhook sound.
	wrongCA := map[string]string{"Fail": "does not trust", "Ignore": "that the caBundle has the CA"}[policy]
	for _, fault := range []struct {
		kind string
		// webhooks is how many of the configuration's webhooks are edited.
		webhooks          int
		path, value, says string
	}{
		{validating, every, "clientConfig/caBundle", `"` + otherCA + `"`, "does not trust the webhook's certificate"},
		{validating, 1, "clientConfig/caBundle", `"` + otherCA + `"`, wrongCA},
		{validating, every, "clientConfig/service/port", fmt.Sprint(silent.Addr().(*net.TCPAddr).Port), "look for a firewall"},
		{validating, every, "clientConfig/service/name", `"gone"`, "its Service exists"},
		{validating, every, "namespaceSelector", `{"matchLabels": {"team": "a"}}`, "namespaceSelector (team=a) leaves out the namespace default"},
		{validating, 1, "objectSelector", `{"matchLabels": {"team": "a"}}`, "objectSelector (team=a) leaves out the clusters"},
		{mutating, 1, "clientConfig/caBundle", `"` + otherCA + `"`, "get no defaults"},
		{
			validating, 1, "matchConditions/-", `{"name": "only-prod", "expression": "has(object.metadata.labels)"}`,
			`could not see whether the webhook is called: the match condition "only-prod"`,
		},
	} {
		sound := i.objects[fault.kind+"/"+installName]
		var edits []string
		for at := range min(fault.webhooks, len(sound.Object["webhooks"].([]any))) {
			edits = append(edits, fmt.Sprintf(`{"op": "add", "path": "/webhooks/%d/%s", "value": %s}`, at, fault.path, fault.value))
		}
		c.kubectl(t, "", "patch", fault.kind, installName, "--type=json", "-p=["+strings.Join(edits, ",")+"]").expect(t, 0)
		said := c.awaitAudit(t, fault.says, "-A")
		if isUnknown := strings.HasPrefix(fault.says, "could not"); strings.Contains(said, notCalled) == isUnknown {
			t.Errorf("%+v: %s", fault, said)
		}
		c.kubectl(t, text(sound), "replace", "-f", "-").expect(t, 0)
		c.awaitCalled(t)
	}
}

func TestHelmTest(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.helm(t, "install", chartPath, "--create-namespace", "--set=replicas=1,failurePolicy=Ignore").expect(t, 0, "helm test")
	eventually(t, "the registration is in force", func() error { return unless(s.helm(t, "test").status == 1, "the test passes") })
	expectPhrases(t, s.jobLog, "pods are Ready", notCalled)
	s.kubectl(t, "", "get", "clusterrolebinding", installName+"-test").expectStderr(t, 1, "NotFound")

	s.rollOut(t)
	s.helm(t, "test", "--logs").expect(t, 0, "Succeeded")
	s.run(t, s.Command(controlplane.Helm3, "test", installName, "-n", installName, "--logs")).expect(t, 0, "Succeeded")
	s.kubectl(t, "", "get", "clusterrolebinding", installName+"-test").expectStderr(t, 1, "NotFound")

	t.Log("Selectors that leave out only some clusters are no fault.")
	s.helm(t, "upgrade", chartPath, "--reuse-values", "--set=namespaceSelector.matchLabels.team=a,objectSelector.matchLabels.tier=b").expect(t, 0)
	s.kubectl(t, "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop, labels: {team: a}}", "apply", "-f", "-").expect(t, 0)
	s.helm(t, "test").expect(t, 0)
	check(t, s.Create(t.Context(), zk("orders", "metadata: {namespace: shop, labels: {tier: b}}")))
	check(t, s.Create(t.Context(), zk("scratch", "spec: {}")))
	if said := s.awaitAudit(t, "selectors leave out the clusters in default", "-A"); strings.Contains(said, notCalled) {
		t.Error(said)
	}
	s.awaitAudit(t, notCalled, "-n=default")
}
