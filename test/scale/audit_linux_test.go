package scale

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/members/memberstest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble/ensembletest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const fewClusters, manyClusters, auditedNodes = 500, 5000, 100

// BenchmarkAudit has two API servers take turns. Both have the same nodes and namespaces, and each cluster has
// what the operator and Kubernetes would have made for it: a StatefulSet, Services, pods, PVCs, volumes and so on.
func BenchmarkAudit(b *testing.B) {
	few, many := startWithClusters(b, fewClusters), startWithClusters(b, manyClusters)
	var small, large runs
	for b.Loop() {
		small.add(b, few.Command("webhook", "audit", "-A"), checked(fewClusters))
		large.add(b, many.Command("webhook", "audit", "-A"), checked(manyClusters))
	}
	compare(b, fmt.Sprint(manyClusters), large, fmt.Sprint(fewClusters), small)
}

func startWithClusters(b *testing.B, clusters int) *controlplane.ControlPlane {
	plane := must(controlplane.Start(""))
	b.Cleanup(func() { _ = plane.Stop() })
	admin := must(client.New(plane.Config, client.Options{}))
	createEach(b, admin, 1, func(int) []client.Object {
		return []client.Object{&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "standard"}, Provisioner: "csi.example.com"}}
	})
	createEach(b, admin, teams, func(i int) []client.Object {
		return []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespaceOf(i)}}}
	})
	createEach(b, admin, auditedNodes, func(i int) []client.Object { return []client.Object{newNode(i)} })
	createEach(b, admin, clusters, runningCluster)
	return plane
}

const auditedSpec = `spec: {image: {tag: 0.2.15}, persistence: {spec: {storageClassName: standard}},
  pod: {resources: {requests: {cpu: 500m, memory: 2Gi}, limits: {memory: 2Gi}}}}`

func runningCluster(i int) []client.Object {
	sent := cluster(auditedSpec, namespaceOf(i%teams), "none")
	sent.SetName(fmt.Sprint("zk", i))
	var z v1beta1.ZookeeperCluster
	if err := json.Unmarshal(must(sent.MarshalJSON()), &z); err != nil {
		panic(err)
	}
	z.WithDefaults()
	children := operator.Render(&z)
	set := children.StatefulSet
	objects := []client.Object{
		sent, set, children.ConfigMap, children.PDB, children.HeadlessService, children.ClientService, children.AdminServerService,
	}
	for ordinal := range int(z.Spec.Replicas) {
		claim := set.Spec.VolumeClaimTemplates[0].DeepCopy()
		claim.Name, claim.Namespace = state.PVCName(z.Name, ordinal), z.Namespace
		claim.Spec.VolumeName = claim.Name
		template := set.Spec.Template.DeepCopy()
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.Name, pod.Namespace = state.MemberName(z.Name, ordinal), z.Namespace
		pod.Spec.NodeName = fmt.Sprintf("node-%d.compute.internal", (i+ordinal)%auditedNodes)
		disk := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "data", VolumeSource: disk})
		objects = append(objects, claim, volumeFor(claim), pod)
	}
	return objects
}

func volumeFor(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: claim.Spec.VolumeName},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName: *claim.Spec.StorageClassName, AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests,
			ClaimRef: &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name},
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: "csi.example.com", VolumeHandle: claim.Name},
			},
		},
	}
}

// BenchmarkMonitor reports the monitor's memory over twenty audits of a fleet, each of which is scraped.
func BenchmarkMonitor(b *testing.B) {
	const clusters = 1000
	b.Run("real-API-server", func(b *testing.B) {
		plane := startWithClusters(b, clusters)
		// A policy must not be compiled and kept again for each audit.
		if output, err := plane.Command("kubectl", "apply", "-f", "examples/policies").CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
		watchMonitor(b, plane.Kubeconfig, "cluster_replicas", 3*clusters)
	})
	b.Run("fake-members", func(b *testing.B) {
		watchMonitor(b, serveMembers(b, clusters, 0), "cluster_works", clusters)
	})
}

// serveMembers returns the kubeconfig of a fake API server, whose members keep each connection open for a delay.
func serveMembers(b *testing.B, clusters int, delay time.Duration) string {
	server := &memberstest.Server{
		Cluster: "status: {replicas: 3, readyReplicas: 3, metaRootCreated: true}", Delay: delay,
		Members: func(int) ensembletest.Members { return ensembletest.Sound(3) },
	}
	for i := range clusters {
		server.Namespaces = append(server.Namespaces, fmt.Sprint("team-", i))
	}
	const kubeconfig = `{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}`
	path := filepath.Join(b.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, fmt.Appendf(nil, kubeconfig, server.Start(b)), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

func watchMonitor(b *testing.B, kubeconfig, metric string, sum float64) {
	const audits = 20
	for b.Loop() {
		monitor := must(controlplane.StartMonitor(webhook("audit", "-A", "--interval=1s", "--kubeconfig="+kubeconfig)))
		for done := 1.0; done <= audits; done++ {
			samples := must(monitor.Metrics())
			for ; samples.Sum("audits_total") < done; samples = must(monitor.Metrics()) {
				time.Sleep(time.Second)
			}
			if samples.Sum("audits_total", "failure") > 0 || samples.Sum(metric) != sum {
				b.Errorf("%s adds up to %v:\n%s", metric, samples.Sum(metric), monitor.Log())
				break
			}
			if done == 5 || done == audits {
				b.ReportMetric(must(monitor.PeakMemory()), fmt.Sprint("peak-MiB-after-", done))
			}
			b.ReportMetric(samples.Sum("audit_duration_seconds"), "s/audit")
		}
		monitor.Stop()
	}
}

// BenchmarkAsking has members whose connections close a second after their answers, as they do behind containerd.
func BenchmarkAsking(b *testing.B) {
	one, many := serveMembers(b, 1, time.Second), serveMembers(b, 200, time.Second)
	var status, audit runs
	for b.Loop() {
		said, statusErr := status.measure(webhook("status", "-A", "--kubeconfig="+one))
		audited, auditErr := audit.measure(webhook("audit", "-A", "--kubeconfig="+many))
		if statusErr != nil || auditErr != nil || !strings.Contains(audited, checked(200)) || strings.Contains(audited, "members") {
			b.Fatal(said, audited)
		}
	}
	compare(b, "audit-200", audit, "status-1", status)
}
