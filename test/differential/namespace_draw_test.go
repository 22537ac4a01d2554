package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

// namespaceTrial is a cluster, and the namespace that it is created in.
type namespaceTrial struct {
	cluster   *unstructured.Unstructured
	Namespace *corev1.Namespace
	Limits    *corev1.LimitRange
	Quotas    []*corev1.ResourceQuota
}

func (n namespaceTrial) String() string {
	return string(must(n.cluster.MarshalJSON())) + string(must(yaml.YAMLToJSON(must(yaml.Marshal(n)))))
}

func create(t *testing.T, s *system, object client.Object) {
	if err := s.Create(t.Context(), object); err != nil {
		t.Fatal(err)
	}
}

func (n namespaceTrial) install(t *testing.T, s *system) {
	create(t, s, n.Namespace.DeepCopy())
	if n.Limits != nil {
		create(t, s, n.Limits.DeepCopy())
	}
	for _, quota := range n.Quotas {
		// This is the quota controller's part. The API server keeps the count from then on.
		stored := quota.DeepCopy()
		create(t, s, stored)
		stored.Status = quota.Status
		if err := s.Status().Update(t.Context(), stored); err != nil {
			t.Fatal(err)
		}
	}
}

func installDefaults(t *testing.T, s *system) {
	create(t, s, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "normal"}, Value: 100, GlobalDefault: true})
	isDefault := map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
	create(t, s, &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "standard", Annotations: isDefault}, Provisioner: "csi.example.com"})
}

type namespaceDrawer struct{ *rand.Rand }

func (d namespaceDrawer) one(options ...string) string { return options[d.IntN(len(options))] }

// sometimes returns text once in so many draws.
func (d namespaceDrawer) sometimes(draws int, text string) string {
	if d.IntN(draws) == 0 {
		return text
	}
	return ""
}

// The amounts of each resource, in ascending order.
var amounts = []struct {
	name   corev1.ResourceName
	values []string
}{
	{corev1.ResourceCPU, []string{"250m", "500m", "1", "2"}},
	{corev1.ResourceMemory, []string{"512Mi", "1Gi", "2Gi", "4Gi"}},
}

// ascending fills some of the lists with amounts that keep the lists' order.
func (d namespaceDrawer) ascending(draws int, lists ...corev1.ResourceList) {
	for _, of := range amounts {
		steps := make([]int, len(lists))
		for i := range steps {
			steps[i] = d.IntN(len(of.values))
		}
		slices.Sort(steps)
		for i, list := range lists {
			if d.IntN(draws) == 0 {
				list[of.name] = resource.MustParse(of.values[steps[i]])
			}
		}
	}
}

func (d namespaceDrawer) resources() string {
	drawn := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	d.ascending(2, drawn.Requests, drawn.Limits)
	return "resources: " + string(must(yaml.YAMLToJSON(must(yaml.Marshal(drawn)))))
}

func (d namespaceDrawer) container(name string) string {
	context := d.one("", "", "", "privileged: true", "capabilities: {add: [NET_ADMIN]}", "capabilities: {add: [CHOWN]}", "runAsUser: 0",
		"seccompProfile: {type: Unconfined}")
	return fmt.Sprintf("[{name: %s, image: tool, securityContext: {%s}, %s}],", name, context, d.resources())
}

func (d namespaceDrawer) spec() string {
	claim := "resources: {requests: {storage: " + d.one("5Gi", "20Gi") + "}}," + d.sometimes(3, "storageClassName: fast")
	context := d.one("", "", "runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000, seccompProfile: {type: RuntimeDefault}",
		"sysctls: [{name: net.ipv4.tcp_keepalive_time, value: '60'}]")
	return strings.Join([]string{
		"replicas: " + d.one("1", "3", "3", "5") + ",",
		d.one("storageType: ephemeral,", "persistence: {spec: {"+claim+"}},"),
		"pod: {securityContext: {" + context + "}, " + d.sometimes(4, "serviceAccountName: own, ") + d.resources() + "},",
		d.sometimes(3, "containers: "+d.container("side")),
		d.sometimes(3, "initContainers: "+d.container("first")),
		d.sometimes(5, "volumes: [{name: extra, "+d.one("emptyDir: {}", "hostPath: {path: /var}", "nfs: {server: nfs, path: /}")+"}],"),
		d.sometimes(5, "adminServerService: {external: true},"),
	}, " ")
}

func (d namespaceDrawer) trial(name string) namespaceTrial {
	n := namespaceTrial{cluster: &unstructured.Unstructured{}, Namespace: &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}}
	if err := n.cluster.UnmarshalJSON(fixtures.Cluster("spec: {" + d.spec() + "}")); err != nil {
		panic(err)
	}
	n.cluster.SetNamespace(name)
	if d.IntN(2) == 0 {
		n.Namespace.Labels = map[string]string{
			"pod-security.kubernetes.io/enforce":         d.one("privileged", "baseline", "baseline", "baseline", "restricted"),
			"pod-security.kubernetes.io/enforce-version": d.one("latest", "v1.0", "v1.7", "v1.18", "v1.28", "v1.29"),
		}
	}
	if d.IntN(2) == 0 {
		n.Limits = &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "limits", Namespace: name}, Spec: d.limits()}
	}
	for i := range d.IntN(3) {
		n.Quotas = append(n.Quotas, d.quota(metav1.ObjectMeta{Name: fmt.Sprint("quota-", i), Namespace: name}))
	}
	return n
}

func (d namespaceDrawer) limits() corev1.LimitRangeSpec {
	each := corev1.LimitRangeItem{
		Type: corev1.LimitTypeContainer,
		Min:  corev1.ResourceList{}, DefaultRequest: corev1.ResourceList{}, Default: corev1.ResourceList{}, Max: corev1.ResourceList{},
	}
	d.ascending(3, each.Min, each.DefaultRequest, each.Default, each.Max)
	items := []corev1.LimitRangeItem{each}
	one := func(name corev1.ResourceName, options ...string) corev1.ResourceList {
		return corev1.ResourceList{name: resource.MustParse(d.one(options...))}
	}
	switch d.IntN(6) {
	case 0:
		items = append(items, corev1.LimitRangeItem{Type: corev1.LimitTypePod, Max: one(corev1.ResourceMemory, "2Gi", "8Gi")})
	case 1:
		items = append(items, corev1.LimitRangeItem{Type: corev1.LimitTypePod, MaxLimitRequestRatio: one(corev1.ResourceCPU, "1", "4")})
	case 2:
		items = append(items, corev1.LimitRangeItem{Type: corev1.LimitTypePersistentVolumeClaim, Max: one(corev1.ResourceStorage, "5Gi", "20Gi")})
	}
	return corev1.LimitRangeSpec{Limits: items}
}

// Each has a resource, what others may have used of it, and its possible limits.
var quotaLines = [][]string{
	{"pods", "1", "3", "5", "9"},
	{"requests.cpu", "500m", "1500m", "3", "12"},
	{"memory", "1Gi", "3Gi", "6Gi", "30Gi"},
	{"limits.memory", "1Gi", "6Gi", "40Gi"},
	{"count/pods", "1", "3", "6"},
	{"requests.storage", "10Gi", "15Gi", "60Gi", "200Gi"},
	{"persistentvolumeclaims", "1", "3", "6"},
	{"standard.storageclass.storage.k8s.io/requests.storage", "10Gi", "15Gi", "100Gi"},
	{"services", "1", "3", "4"},
	{"services.loadbalancers", "1", "1"},
	{"services.nodeports", "1", "1"},
	{"configmaps", "1", "1", "2"},
	{"count/statefulsets.apps", "1", "1", "2"},
	{"count/serviceaccounts", "1", "1"},
	{"count/poddisruptionbudgets.policy", "1", "1", "2"},
}

func (d namespaceDrawer) quota(metadata metav1.ObjectMeta) *corev1.ResourceQuota {
	quota := &corev1.ResourceQuota{ObjectMeta: metadata}
	lines := quotaLines
	switch d.IntN(6) {
	case 0:
		lines = lines[:1]
		quota.Spec.Scopes = []corev1.ResourceQuotaScope{corev1.ResourceQuotaScope(d.one("BestEffort", "NotBestEffort", "Terminating"))}
	case 1:
		lines = lines[:4]
		quota.Spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{{
			ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpIn, Values: []string{d.one("normal", "high")},
		}}}
	}
	hard, used := corev1.ResourceList{}, corev1.ResourceList{}
	for range 2 {
		line := lines[d.IntN(len(lines))]
		hard[corev1.ResourceName(line[0])] = resource.MustParse(d.one(line[2:]...))
		used[corev1.ResourceName(line[0])] = resource.MustParse(d.one("0", line[1]))
	}
	quota.Spec.Hard, quota.Status = hard, corev1.ResourceQuotaStatus{Hard: hard, Used: used}
	return quota
}
