package e2e

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const monitorName = installName + "-monitor"

func TestTheChartsMonitor(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.kubectl(t, "", "create", "namespace", "shop").expect(t, 0)
	s.kubectl(t, "", "create", "namespace", "search").expect(t, 0)
	even := zk("orders", "{metadata: {namespace: shop}, spec: {replicas: 4, pod: {env: [{name: A, valueFrom: {secretKeyRef: {name: b, key: c}}}]}}}")
	check(t, s.Create(t.Context(), even))
	check(t, s.Create(t.Context(), zk("index", "{metadata: {namespace: search}, spec: {config: {initLimit: -1}}}")))
	s.helm(t, "install", chartPath, "--create-namespace", "--set=replicas=1,failurePolicy=Ignore,warnOnly=true",
		"--set=monitor.enabled=true,monitor.interval=1s,monitor.askMembersIn={shop}").expect(t, 0)

	var deployment appsv1.Deployment
	check(t, s.Get(t.Context(), client.ObjectKey{Namespace: installName, Name: monitorName}, &deployment))
	pod := deployment.Spec.Template.Spec
	account := s.kubeconfigOf(t, pod.ServiceAccountName)
	monitor := stopWithTest(t, must(controlplane.StartMonitor(s.Command("webhook", append(pod.Containers[0].Args, "--kubeconfig", account)...))))
	type samples = controlplane.Samples
	await := func(what string, holds func(samples) bool) (last samples) {
		t.Helper()
		eventually(t, what, func() error {
			last = must(monitor.Metrics())
			return unless(holds(last), "%v", last)
		})
		return last
	}
	const prefix = "zookeeper_webhook_"
	has := func(series string, want float64) func(samples) bool {
		return func(m samples) bool {
			got, exists := m[prefix+series]
			return exists && got == want
		}
	}
	const (
		orders        = `{resource_name="orders",resource_namespace="shop"}`
		evenFinding   = `cluster_findings{in_trouble="false",resource_name="orders",resource_namespace="shop",rule="even-ensemble",severity="warn"}`
		deniedFinding = `cluster_findings{in_trouble="false",resource_name="index",resource_namespace="search",rule="config-range",severity="deny"}`
	)
	await("it has found a dead webhook", has("called", 0))
	s.rollOut(t)
	first := await("it has found a working webhook", has("called", 1))
	for series, want := range map[string]float64{
		evenFinding: 1, deniedFinding: 1, "audit_success": 1, `audit_forbidden{resource="secrets"}`: 1,
		"cluster_works" + orders: 0, "cluster_replicas" + orders: 4,
	} {
		if !has(series, want)(first) {
			t.Errorf("%s is not %v in %v", series, want, first)
		}
	}
	if first.Sum("audit_forbidden") != 1 || strings.Contains(monitor.Log(), "who sends") {
		t.Errorf("the monitor lacks a right, or reports its own policy:\n%s", monitor.Log())
	}

	t.Log("Its account can do little else.")
	for question, want := range map[string]int{
		"get secrets -n " + installName: 1, "list secrets -A": 1, "get pods --subresource=log -n shop": 1, "update zk -n shop": 1,
		"create pods --subresource=portforward -n shop": 0, "create pods --subresource=portforward -n search": 1,
	} {
		s.kubectl(t, "", append([]string{"auth", "can-i", "--kubeconfig", account}, strings.Fields(question)...)...).expect(t, want)
	}
	s.kubectl(t, "", "auth", "can-i", "create", "pods", "--subresource=portforward", "-n=shop", "--kubeconfig", s.kubeconfig).expect(t, 1)
	s.kubectl(t, text(zk("real", "spec: {}")), "create", "-f", "-", "--kubeconfig", account).expectStderr(t, 1, "only as a dry run")

	t.Log("While the API server is away, the findings stay, and nothing is said to work.")
	check(t, s.RestartAPIServer(func() {
		failed := await("an audit has failed", has("audit_success", 0))
		later := await("another has failed", func(m samples) bool { return m.Sum("audits_total", "failure") > failed.Sum("audits_total", "failure") })
		const lastSuccess = prefix + "audit_last_success_timestamp_seconds"
		if !has(evenFinding, 1)(later) || has("called", 1)(later) || later[lastSuccess] != failed[lastSuccess] {
			t.Errorf("a failed audit looks like a clean one: %v", later)
		}
	}))
	await("it has recovered", func(m samples) bool { return has("audit_success", 1)(m) && has("called", 1)(m) })

	t.Log("A series goes with its finding, or with its cluster.")
	s.kubectl(t, "", "patch", "zk", "orders", "-n=shop", "--type=merge", `-p={"spec":{"replicas":5}}`).expect(t, 0)
	s.kubectl(t, "", "delete", "zk", "index", "-n=search").expect(t, 0)
	await("both are gone", func(m samples) bool { return m.Sum(evenFinding)+m.Sum(`"index"`) == 0 })
	if status := monitor.Stop(); status != 0 {
		t.Errorf("exit status %d", status)
	}

	t.Log("Limited to one namespace, it reads nothing in another.")
	check(t, s.Create(t.Context(), zk("index", "metadata: {namespace: search}")))
	s.helm(t, "upgrade", chartPath, "--reuse-values", "--set=clusterChecksIn={default}").expect(t, 0)
	check(t, s.Get(t.Context(), client.ObjectKeyFromObject(&deployment), &deployment))
	eventually(t, "the right is gone", func() error {
		return unless(s.kubectl(t, "", "auth", "can-i", "list", "configmaps", "-n=search", "--kubeconfig", account).status == 1, "it is not")
	})
	pod = deployment.Spec.Template.Spec
	monitor = stopWithTest(t, must(controlplane.StartMonitor(s.Command("webhook", append(pod.Containers[0].Args, "--kubeconfig", account)...))))
	limited := await("an audit has succeeded", has("audit_success", 1))
	if limited.Sum("audit_forbidden") != 1 || limited.Sum("cluster_replicas") != 8 || !has("cluster_works"+orders, 0)(limited) {
		t.Error(limited)
	}
}
