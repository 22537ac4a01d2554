package e2e

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

const neighbours = `
{apiVersion: v1, kind: Namespace, metadata: {name: kafka, labels: {pod-security.kubernetes.io/enforce: baseline}}}
---
{apiVersion: v1, kind: Service, metadata: {name: taken-client, namespace: kafka}, spec: {ports: [{port: 80}], selector: {app: web}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: tokens, namespace: kafka}, stringData: {token: hunter2}}
`

func disk(size string) string {
	return "spec: {persistence: {spec: {resources: {requests: {storage: " + size + "}}}}}"
}

func (c *cluster) createReconciled(t *testing.T, namespace, name, fragment string) {
	t.Helper()
	object := zk(name, fragment)
	object.SetNamespace(namespace)
	check(t, c.Create(t.Context(), object))
	// The operator's first pass only writes its own defaults.
	for range 2 {
		check(t, operators.Reconcile(t.Context(), c, client.ObjectKeyFromObject(object)))
	}
}

// startNeighbourhood has no webhook, and no nodes.
func startNeighbourhood(t *testing.T) *cluster {
	c := startCluster(t, "")
	c.kubectl(t, "---"+neighbours+"---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/disk, "+
		`metadata: {name: disk, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`, "create", "-f", "-").expect(t, 0)
	return c
}

func TestCheckLiveAndItsDumpAgree(t *testing.T) {
	t.Parallel()
	c := startNeighbourhood(t)
	c.createReconciled(t, "kafka", "running", disk("10Gi"))
	// Where no member has ever run, a smaller disk is a repair.
	c.kubectl(t, "", "patch", "zk", "running", "-n=kafka", "--subresource=status", "--type=merge",
		"-p", `{"status":{"readyReplicas":3,"metaRootCreated":true}}`).expect(t, 0)
	const kinds = "zk,ns,storageclass,statefulset,service,configmap,secret,pdb"
	dump := filepath.Join(t.TempDir(), "dump.yaml")
	check(t, os.WriteFile(dump, must(c.Command("kubectl", "get", kinds, "-n=kafka", "-o=yaml").Output()), 0o600))

	for _, tc := range []struct {
		name, fragment string
		status         int
		want           string
	}{
		{"fresh", "{}", 0, "0 warnings"},
		{"running", disk("10Gi"), 0, "0 warnings"},
		{"running", disk("1Gi"), 1, "[disk-shrunk]"},
		{"taken", "{}", 1, "[name-taken]"},
		{"fresh", "spec: {containers: [{name: a, image: a, securityContext: {privileged: true}}]}", 0, "[pod-security]"},
		{"fresh", "spec: {pod: {env: [{name: A, valueFrom: {secretKeyRef: {name: tokens, key: tokn}}}]}}", 0, "[reference-missing]"},
	} {
		object := zk(tc.name, tc.fragment)
		object.SetNamespace("")
		live := runCommand(t, c.Command("webhook", "check", "--live", "-n=kafka", "-"), text(object))
		dumped := offline(t, text(object), "webhook", "check", "--state", dump, "--old", dump, "-")
		live.expect(t, tc.status, tc.want)
		dumped.expect(t, tc.status, tc.want)
		if strings.Contains(live.output, "could not see") || strings.Contains(live.output+dumped.output, "hunter2") {
			t.Errorf("%s\n%s", live.output, dumped.output)
		}
	}

	taken := zk("taken", "{metadata: {namespace: kafka}}")
	runCommand(t, c.Command("webhook", "check", "--live", "--as=nobody", "-"), text(taken)).
		expectStderr(t, 0, "could not see the CRD", "whether kafka/taken exists", "services", "forbidden")
}

func TestAuditListsEachKindOnce(t *testing.T) {
	t.Parallel()
	c := startNeighbourhood(t)
	for _, name := range []string{"a", "b"} {
		c.createReconciled(t, "default", name, "{}")
		c.createReconciled(t, "kafka", name, "{}")
	}
	c.createReconciled(t, "kafka", "lacking", "spec: {pod: {env: [{name: A, valueFrom: {secretKeyRef: {name: absent, key: a}}}]}}")

	var (
		mutex    sync.Mutex
		requests = map[string]int{}
	)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Transport: must(rest.TransportFor(c.Config)),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(must(url.Parse(c.Config.Host)))
			mutex.Lock()
			defer mutex.Unlock()
			requests[r.In.URL.Path]++
		},
	})
	defer proxy.Close()
	offline(t, "", "webhook", "audit", "-A", "--server", proxy.URL).
		expect(t, 0, "kafka/lacking: warn", "[reference-missing]", "5 clusters checked: 0 denied, 1 warning")

	mutex.Lock()
	defer mutex.Unlock()
	if requests["/apis/apps/v1/statefulsets"] == 0 {
		t.Errorf("the state was not listed: %v", requests)
	}
	for path, count := range requests {
		if count > 1 || strings.Contains(path, "/namespaces/") {
			t.Errorf("%d requests for %s", count, path)
		}
	}
}
