package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	examplePolicies = "examples/policies"
	ownImage        = "image: {repository: registry.example.com/zookeeper}"
)

// The API server, "check --live" and "check --state" must agree on each manifest.
func TestExamplePolicies(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	c.kubectl(t, "", "label", "namespace", "default", "environment=production").expect(t, 0)
	c.createNamespace(t, "staging")
	legacy := zk("legacy", "spec: {replicas: 1}")
	check(t, c.Create(t.Context(), legacy))
	c.serve(t)
	c.kubectl(t, "", "apply", "-f", examplePolicies).expect(t, 0)
	promptly(t, "the last policy is in force", func() error {
		return unless(c.Create(t.Context(), zk("zk", "spec: {replicas: 1, "+ownImage+"}"), client.DryRunAll) != nil, "it is admitted")
	})
	dump := c.kubectl(t, "", "get", "namespaces,validatingadmissionpolicies,validatingadmissionpolicybindings", "-o=yaml").expect(t, 0)
	manifests := writeTemporary(t, dump)

	for _, tc := range []struct{ name, fragment, refusal string }{
		{"zk", "spec: {" + ownImage + "}", ""},
		{"zk", "spec: {replicas: 1, " + ownImage + "}", "at least three members"},
		{"zk", "{metadata: {namespace: staging}, spec: {replicas: 1, " + ownImage + "}}", ""},
		{"zk", "spec: {}", "ZooKeeper image must come from registry.example.com/"},
		{"zk", "spec: {initContainers: [{name: first, image: busybox}], " + ownImage + "}", "sidecars and init containers"},
		{"legacy", "spec: {replicas: 1, domainName: example.com}", ""},
		{"legacy", "spec: {replicas: 1, image: {repository: other/zookeeper}}", "must come from"},
	} {
		object := zk(tc.name, tc.fragment)
		status, phrases := 0, []string{}
		if tc.refusal != "" {
			status, phrases = 1, []string{tc.refusal}
		}
		args := []string{"check", "--state", manifests, "-"}
		if tc.name == "legacy" {
			args = append(args, "--old", writeTemporary(t, text(legacy)))
		}
		c.kubectl(t, text(object), "apply", "--dry-run=server", "-f", "-").expectStderr(t, status, phrases...)
		runCommand(t, c.Command("webhook", "check", "--live", "-"), text(object)).expect(t, status, phrases...)
		offline(t, text(object), "webhook", args...).expect(t, status, phrases...)
	}
	c.webhook(t, "audit").expect(t, 1, "at least three members [policy-denies]")
	offline(t, text(zk("zk", "spec: {}")), "webhook", "check", "--state", examplePolicies, "-").expect(t, 1, "spec.image.repository")
}

func writeTemporary(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "objects.yaml")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
