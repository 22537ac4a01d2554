package e2e

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/yaml"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const takenNames = `
{apiVersion: v1, kind: Service, metadata: {name: taken-client}, spec: {ports: [{port: 443}]}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: unlabelled},
 spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`

func zkIn(namespace, name, fragment string) *unstructured.Unstructured {
	object := zk(name, fragment)
	object.SetNamespace(namespace)
	return object
}

// flood has 32 clients dry-run a cluster until the test ends. It returns once each has had an answer.
func (c *cluster) flood(t *testing.T, object *unstructured.Unstructured) {
	const clients = 32
	ctx := t.Context()
	var (
		running sync.WaitGroup
		answers atomic.Int64
	)
	for range clients {
		running.Go(func() {
			for ctx.Err() == nil {
				// What the flood itself gets is its own affair.
				_ = c.Create(ctx, object.DeepCopy(), client.DryRunAll)
				answers.Add(1)
			}
		})
	}
	t.Cleanup(running.Wait)
	eventually(t, "the flood is under way", func() error { return unless(answers.Load() >= clients, "it is not") })
}

// expectTakenNamesDenied also takes the findings of the rules in orElse for an answer.
func (c *cluster) expectTakenNamesDenied(t *testing.T, orElse ...string) {
	t.Helper()
	for range 8 {
		for name, rule := range map[string]string{"taken": "name-taken", "unlabelled": "statefulset-unlabelled"} {
			got, _, _ := strings.Cut(rulesOf(c.admit(t, zk(name, "spec: {}"), false)), ",")
			if got != rule && !slices.Contains(orElse, got) {
				t.Errorf("%s got %q", name, got)
			}
		}
	}
}

func expectWithinMemoryLimit(t *testing.T, server *controlplane.Server) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Log("the memory is not measured, since that needs Linux")
		return
	}
	const chartsLimit = 256
	peak := must(server.PeakMemory())
	t.Logf("the server peaked at %.0f MiB", peak)
	if peak >= chartsLimit {
		t.Errorf("that is past the chart's limit of %d", chartsLimit)
	}
}

func TestOneTenantsReadsBlindNoOther(t *testing.T) {
	c := startCluster(t, "")
	c.kubectl(t, "# objects"+takenNames, "apply", "-f", "-").expect(t, 0)
	c.createNamespace(t, "greedy")
	for i := range 16 {
		check(t, c.Create(t.Context(), &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: "greedy", Name: fmt.Sprint("large-", i)},
			Data:       map[string]string{"a": strings.Repeat("x", 1_000_000)},
		}))
	}
	server := c.serve(t)
	c.flood(t, zkIn("greedy", "zk", fmt.Sprintf("spec: {volumes: [%s], volumeMounts: [%s]}",
		fixtures.Repeated(16, "{name: v%d, configMap: {name: large-%d}}"), fixtures.Repeated(16, "{name: v%d, mountPath: /v%d}"))))
	c.expectTakenNamesDenied(t)
	expectWithinMemoryLimit(t, server)
}

func TestNoTenantsObjectsExhaustTheMemory(t *testing.T) {
	c := startCluster(t, "")
	c.kubectl(t, "# objects"+takenNames, "apply", "-f", "-").expect(t, 0)
	createPolicy := func(namespace string, index int, spec networkingv1.NetworkPolicySpec) {
		meta := metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("policy-", index)}
		check(t, c.Create(t.Context(), &networkingv1.NetworkPolicy{ObjectMeta: meta, Spec: spec}))
	}
	earlier := c.serve(t)
	c.createNamespace(t, "hoarder")
	values := slices.Repeat([]string{strings.Repeat("x", 62)}, 12_500)
	for i := range 150 {
		createPolicy("hoarder", i, networkingv1.NetworkPolicySpec{PodSelector: metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "a", Operator: metav1.LabelSelectorOpIn, Values: values}},
		}})
	}
	expectWithinMemoryLimit(t, earlier)
	earlier.Stop()

	restarted := c.serve(t)
	c.admit(t, zkIn("hoarder", "zk", "spec: {}"), false)
	expectWithinMemoryLimit(t, restarted)
	// An empty rule or term takes two bytes in an answer, and 48 once it is decoded. These just fit in an answer.
	const items = 250_000
	for i := range 3 {
		namespace := fmt.Sprint("inflater-", i)
		c.createNamespace(t, namespace)
		createPolicy(namespace, 0, networkingv1.NetworkPolicySpec{Ingress: make([]networkingv1.NetworkPolicyIngressRule, items)})
		set := fromJSON(must(yaml.YAMLToJSON([]byte(strings.Split(takenNames, "---")[1]))))
		set.SetNamespace(namespace)
		check(t, unstructured.SetNestedSlice(set.Object, slices.Repeat([]any{map[string]any{}}, items),
			"spec", "template", "spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"))
		check(t, c.Create(t.Context(), set))
	}
	for i := range 3 {
		c.flood(t, zkIn(fmt.Sprint("inflater-", i), "unlabelled", "spec: {}"))
	}
	// Encoding these can keep the API server itself too busy to answer in time.
	c.expectTakenNamesDenied(t, "checks-incomplete")
	expectWithinMemoryLimit(t, restarted)
}

func TestOneTenantsDenialsDelayNoOthersEvent(t *testing.T) {
	c := startCluster(t, "")
	server := c.serve(t, "--cluster-checks=false")
	c.createNamespace(t, "noisy")
	const denials, broken = 1500, "spec: {config: {initLimit: -1}}"
	for i := range denials {
		if c.Create(t.Context(), zkIn("noisy", fmt.Sprint("zk-", i), broken)) == nil {
			t.Fatal("it was admitted")
		}
	}
	countIn := func(namespace string) int {
		events := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "EventList"}}
		check(t, c.List(t.Context(), &events, client.InNamespace(namespace)))
		return len(events.Items)
	}
	before := countIn("noisy")
	if c.Create(t.Context(), zk("quiet", broken)) == nil {
		t.Fatal("it was admitted")
	}
	eventually(t, "the other tenant has its Event", func() error { return unless(countIn("default") > 0, "it has none") })
	if ahead := countIn("noisy") - before; ahead > 50 {
		t.Errorf("it waited for %d Events of the noisy tenant", ahead)
	}
	if dropped := must(server.Metrics())[`zookeeper_webhook_events_dropped_total{reason="queue-full"}`]; dropped == 0 {
		t.Error("no dropped Event is counted")
	}
}
