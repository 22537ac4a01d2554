package scale

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

var (
	nodes = flag.Int("nodes", 1000, "nodes in the API server")
	pods  = flag.Int("pods", 20000, "pods in the API server: half in one namespace, and the rest in a hundred")
)

const teams = 100

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var specs = map[string]string{
	"minimal": `spec: {}`,
	"placed": `spec: {replicas: 5, pod: {resources: {requests: {cpu: 500m}, limits: {memory: 2Gi}}, nodeSelector: {kubernetes.io/os: linux},
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
    {topologyKey: kubernetes.io/hostname, labelSelector: {matchExpressions: [{key: kind, operator: In, values: [ZookeeperMember]}]}}]}},
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule,
    labelSelector: {matchLabels: {kind: ZookeeperMember}}}]}}`,
}

// Two webhooks, one with the checks, take turns at one API server, so that a noisy machine slows both alike.
func BenchmarkCreateInALargeCluster(b *testing.B) {
	plane := must(controlplane.Start(""))
	b.Cleanup(func() { _ = plane.Stop() })
	admin := must(client.New(plane.Config, client.Options{}))
	populate(b, admin)
	startWebhook(b, plane, admin, "without")
	checking := startWebhook(b, plane, admin, "with", "--cluster-checks")
	awaitChecks(b, admin)

	for _, setting := range []struct{ spec, namespace string }{{"minimal", "team-0"}, {"placed", "team-0"}, {"minimal", "crowded"}} {
		b.Run(setting.spec+"-in-"+setting.namespace, func(b *testing.B) {
			times := map[string][]time.Duration{}
			for b.Loop() {
				for _, webhook := range []string{"without", "with"} {
					object := cluster(specs[setting.spec], setting.namespace, webhook)
					object.SetName(fmt.Sprintf("%s-%s-%d", setting.spec, webhook, len(times[webhook])))
					began := time.Now()
					if err := admin.Create(b.Context(), object); err != nil {
						b.Fatal(err)
					}
					times[webhook] = append(times[webhook], time.Since(began))
				}
			}
			with, without := median(times["with"]), median(times["without"])
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(without, "ms-without")
			b.ReportMetric(with, "ms-with")
			b.ReportMetric(with/without, "ratio")
			b.ReportMetric(must(checking.PeakMemory()), "peak-MiB")
		})
	}
	for name, count := range must(checking.Metrics()) {
		if strings.HasPrefix(name, "zookeeper_webhook_state_read_failures_total") && count > 0 {
			b.Errorf("some creates went without a check: %s %v", name, count)
		}
	}
}

func median(times []time.Duration) (milliseconds float64) {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func cluster(fragment, namespace, webhook string) *unstructured.Unstructured {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(fixtures.Cluster(fragment)); err != nil {
		panic(err)
	}
	object.SetNamespace(namespace)
	object.SetLabels(map[string]string{"webhook": webhook})
	return &object
}

// awaitChecks waits for the denial that only a webhook that has seen every node gives.
func awaitChecks(b *testing.B, admin client.Client) {
	var err error
	for range 100 {
		err = admin.Create(b.Context(), cluster(`spec: {pod: {nodeSelector: {pool: none}}}`, "team-0", "with"), client.DryRunAll)
		if err != nil && strings.Contains(err.Error(), fmt.Sprintf("none of the %d nodes", *nodes)) {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	b.Fatalf("the checks are not on: %v", err)
}

// startWebhook registers both phases for the objects whose label "webhook" is name.
func startWebhook(b *testing.B, plane *controlplane.ControlPlane, admin client.Client, name string, args ...string) *controlplane.Server {
	dir := b.TempDir()
	bundle := must(controlplane.WriteCertificate(dir))
	args = append([]string{"serve", "--cert-dir=" + dir, "--rule=no-node=deny"}, args...)
	server := must(controlplane.StartServer(plane.Command("webhook", args...)))
	b.Cleanup(server.Kill)
	for kind, route := range map[string]string{"Mutating": "mutate", "Validating": "validate"} {
		configuration := must(runtime.DefaultUnstructuredConverter.ToUnstructured(&admissionregistrationv1.ValidatingWebhookConfiguration{
			TypeMeta:   metav1.TypeMeta{APIVersion: "admissionregistration.k8s.io/v1", Kind: kind + "WebhookConfiguration"},
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Webhooks: []admissionregistrationv1.ValidatingWebhook{{
				Name:           "scale.example.com",
				ClientConfig:   admissionregistrationv1.WebhookClientConfig{URL: new("https://" + server.Address + "/" + route), CABundle: bundle},
				ObjectSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"webhook": name}},
				Rules: []admissionregistrationv1.RuleWithOperations{{
					Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Create},
					Rule:       admissionregistrationv1.Rule{APIGroups: []string{api.Group}, APIVersions: []string{"*"}, Resources: []string{api.Resource}},
				}},
				AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionregistrationv1.SideEffectClassNone),
			}},
		}))
		if err := admin.Create(b.Context(), &unstructured.Unstructured{Object: configuration}); err != nil {
			b.Fatal(err)
		}
	}
	return server
}

// createEach creates count groups of objects, each in its order.
func createEach(b *testing.B, admin client.Client, count int, objects func(int) []client.Object) {
	var group errgroup.Group
	group.SetLimit(32)
	for i := range count {
		group.Go(func() error {
			for _, object := range objects(i) {
				if err := admin.Create(b.Context(), object); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
}

func populate(b *testing.B, admin client.Client) {
	createAll := func(count int, object func(int) client.Object) {
		createEach(b, admin, count, func(i int) []client.Object { return []client.Object{object(i)} })
	}
	createAll(teams+1, func(i int) client.Object {
		labels := map[string]string{"pod-security.kubernetes.io/enforce": "baseline"}
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespaceOf(i), Labels: labels}}
	})
	createAll(*nodes, newNode)
	createAll(*pods, newPod)
	createAll(teams+1, func(i int) client.Object {
		hard := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("100k"), corev1.ResourceRequestsStorage: resource.MustParse("1Pi")}
		return &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "team", Namespace: namespaceOf(i)}, Spec: corev1.ResourceQuotaSpec{Hard: hard}}
	})
	createAll(teams+1, func(i int) client.Object {
		limit := corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, Max: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("4Gi")}}
		return &corev1.LimitRange{
			ObjectMeta: metav1.ObjectMeta{Name: "limits", Namespace: namespaceOf(i)},
			Spec:       corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{limit}},
		}
	})
	createAll(1, func(int) client.Object {
		isDefault := map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
		return &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "standard", Annotations: isDefault}, Provisioner: "csi.example.com"}
	})
}

func namespaceOf(team int) string {
	if team >= teams {
		return "crowded"
	}
	return fmt.Sprint("team-", team)
}

// newNode has as many labels and images as a cloud's node.
func newNode(i int) client.Object {
	name := fmt.Sprintf("node-%d.compute.internal", i)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
		corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelTopologyZone: fmt.Sprint("zone-", i%3),
	}}}
	for label := range 20 {
		node.Labels[fmt.Sprint("node.cloud.example.com/property-", label)] = "a-value-of-some-length"
	}
	node.Status.Capacity = corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("16"), corev1.ResourceMemory: resource.MustParse("64Gi"), corev1.ResourcePods: resource.MustParse("110"),
	}
	for image := range 50 {
		repository := fmt.Sprint("registry.example.com/team/service-", image)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{
			repository + ":1.2.3", repository + "@sha256:" + strings.Repeat("0", 64),
		}})
	}
	return node
}

func newPod(i int) client.Object {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprint("pod-", i), Namespace: namespaceOf(i % (2 * teams)), Labels: map[string]string{"app": fmt.Sprint("service-", i%500)},
		},
		Spec: corev1.PodSpec{
			NodeName:   fmt.Sprintf("node-%d.compute.internal", i%*nodes),
			Containers: []corev1.Container{{Name: "main", Image: "registry.example.com/team/service:1.2.3"}},
		},
	}
}
