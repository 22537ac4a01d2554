package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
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
	legacy := zk("legacy", "{metadata: {labels: {protected: 'true'}}, spec: {replicas: 1}}")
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
		{"legacy", "{metadata: {labels: {protected: 'true'}}, spec: {replicas: 1, domainName: example.com}}", ""},
		{"legacy", "{metadata: {labels: {protected: 'true'}}, spec: {replicas: 1, image: {repository: other/zookeeper}}}", "must come from"},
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
		c.kubectl(t, text(object), "apply", "--dry-run=server", "-f", "-").expect(t, status, phrases...)
		runCommand(t, c.Command("webhook", "check", "--live", "-"), text(object)).expect(t, status, phrases...)
		offline(t, text(object), "webhook", args...).expect(t, status, phrases...)
	}
	c.webhook(t, "audit").expect(t, 1, "at least three members [policy-denies]")
	offline(t, text(zk("zk", "spec: {}")), "webhook", "check", "--state", examplePolicies, "-").expect(t, 1, "spec.image.repository")

	expectProtected(t, c, legacy)
}

func expectProtected(t *testing.T, c *cluster, object *unstructured.Unstructured) {
	if err := c.Delete(t.Context(), object); err == nil || !strings.Contains(err.Error(), "is protected") {
		t.Fatalf("deleting a protected cluster got %v", err)
	}
	check(t, c.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":null}}`))))
	check(t, c.Delete(t.Context(), object))
}

func writeTemporary(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "objects.yaml")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
