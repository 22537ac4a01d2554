package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	solrcontrollers "github.com/apache/solr-operator/controllers"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

// writeCounter watches an operator's writes to ZookeeperClusters, status aside.
type writeCounter struct {
	next            http.RoundTripper
	writes, refused *atomic.Int64
}

func (w writeCounter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)
	isCluster := strings.Contains(request.URL.Path, "/zookeeperclusters") && !strings.HasSuffix(request.URL.Path, "/status")
	if err == nil && request.Method != http.MethodGet && isCluster {
		w.writes.Add(1)
		if response.StatusCode >= 400 && response.StatusCode != http.StatusConflict {
			w.refused.Add(1)
		}
	}
	return response, err
}

func (c *cluster) countingClient(t *testing.T) (client.Client, *atomic.Int64) {
	var writes, refused atomic.Int64
	config := rest.CopyConfig(c.Config)
	config.UserAgent = "operator"
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeCounter{next, &writes, &refused} })
	t.Cleanup(func() {
		if refused.Load() > 0 {
			t.Errorf("%d of the operator's writes were refused", refused.Load())
		}
	})
	return must(operators.NewClient(config)), &writes
}

// markPodsReady does the kubelet's part.
func (c *cluster) markPodsReady(ctx context.Context) (err error) {
	var pods corev1.PodList
	err = c.List(ctx, &pods)
	for _, pod := range pods.Items {
		if pod.Status.Phase != corev1.PodRunning {
			pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			err = errors.Join(err, c.Status().Update(ctx, &pod))
		}
	}
	return err
}

func (c *cluster) patchSpec(t *testing.T, name, spec string) {
	t.Helper()
	check(t, c.Patch(t.Context(), zk(name, "{}"), client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))))
}

func TestZooKeeperOperator(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	check(t, operators.StartStatefulSetController(t.Context(), c.Config))
	// The first runs, but would be denied today. The second never got its StatefulSet.
	legacy := zk("legacy", "spec: {replicas: 2, persistence: {reclaimPolicy: Delete}, config: {initLimit: -1}, probes: {livenessProbe: {}}}")
	check(t, c.Create(t.Context(), legacy))
	check(t, c.Create(t.Context(), zk("stuck", "spec: {triggerRollingRestart: true, storageType: ephemeral, volumes: [{name: conf, emptyDir: {}}]}")))
	// No setting of the administrator's may stop the operator either.
	c.serve(t, everyRuleDenies()...)
	check(t, c.Create(t.Context(), zk("fresh", "spec: {persistence: {reclaimPolicy: Delete}}")))

	for _, name := range []string{"fresh", "legacy"} {
		t.Run("lifecycle of "+name, func(t *testing.T) { runLifecycle(t, c, name) })
	}
	t.Run("a cluster that never ran", func(t *testing.T) {
		operator, writes := c.countingClient(t)
		for range 3 {
			_ = operators.Reconcile(t.Context(), operator, client.ObjectKey{Namespace: "default", Name: "stuck"})
		}
		if writes.Load() < 2 {
			t.Errorf("the operator wrote %d times, and should have written its defaults and its finalizer", writes.Load())
		}
		c.patchSpec(t, "stuck", `{"volumes":null}`)
	})
	t.Run("a sparse manifest", func(t *testing.T) {
		for i, apply := range [][]string{{"apply", "-f", "-"}, {"apply", "--server-side", "-f", "-"}} {
			sparse := zk(fmt.Sprint("sparse-", i), "spec: {ports: [{name: client, containerPort: 2182}], "+
				"containers: [{name: side, image: side, ports: [{containerPort: 80}]}]}")
			c.kubectl(t, text(sparse), apply...).expect(t, 0)
			operator, writes := c.countingClient(t)
			check(t, operators.Reconcile(t.Context(), operator, client.ObjectKeyFromObject(sparse)))
			before := c.read(t, sparse)
			c.kubectl(t, text(sparse), apply...).expect(t, 0)
			after := c.read(t, sparse)
			if writes.Load() > 0 || after.GetGeneration() != 1 || !reflect.DeepEqual(after.Object["spec"], before.Object["spec"]) {
				t.Errorf("%v: %d writes by the operator, and the object went from\n%s to\n%s", apply, writes.Load(), text(before), text(after))
			}
		}
	})
}

func runLifecycle(t *testing.T, c *cluster, name string) {
	operator, _ := c.countingClient(t)
	key := client.ObjectKey{Namespace: "default", Name: name}
	await := func(what string, reached func(*v1beta1.ZookeeperCluster, *appsv1.StatefulSet) bool) {
		t.Helper()
		eventually(t, what, func() error {
			var (
				z   v1beta1.ZookeeperCluster
				set appsv1.StatefulSet
			)
			// The kubelet does its part even after a reconcile that failed.
			reconcileErr := operators.Reconcile(t.Context(), operator, key)
			kubeletErr := c.markPodsReady(t.Context())
			if err := errors.Join(reconcileErr, kubeletErr, c.Get(t.Context(), key, &z), c.Get(t.Context(), key, &set)); err != nil {
				return err
			}
			rolledOut := set.Status.ObservedGeneration == set.Generation && set.Status.CurrentRevision == set.Status.UpdateRevision
			settled := rolledOut && z.Status.ReadyReplicas == z.Spec.Replicas
			return unless(settled && z.Status.IsClusterInReadyState() && reached(&z, &set), "status %+v", z.Status)
		})
	}
	await("it is created", func(z *v1beta1.ZookeeperCluster, _ *appsv1.StatefulSet) bool {
		return z.Status.CurrentVersion == "0.2.14"
	})
	c.patchSpec(t, name, `{"replicas":5}`)
	await("it has scaled", func(z *v1beta1.ZookeeperCluster, _ *appsv1.StatefulSet) bool { return z.Status.ReadyReplicas == 5 })
	c.patchSpec(t, name, `{"image":{"tag":"0.2.15"}}`)
	// The kubelet waits, since the operator never records an upgrade that is over before it looks.
	eventually(t, "the upgrade has begun", func() error {
		var z v1beta1.ZookeeperCluster
		if err := errors.Join(operators.Reconcile(t.Context(), operator, key), c.Get(t.Context(), key, &z)); err != nil {
			return err
		}
		return unless(z.Status.IsClusterInUpgradingState(), "status %+v", z.Status)
	})
	await("it is upgraded", func(z *v1beta1.ZookeeperCluster, _ *appsv1.StatefulSet) bool {
		return z.Status.CurrentVersion == "0.2.15"
	})
	c.patchSpec(t, name, `{"triggerRollingRestart":true}`)
	await("it has restarted", func(z *v1beta1.ZookeeperCluster, set *appsv1.StatefulSet) bool {
		return !z.Spec.TriggerRollingRestart && set.Spec.Template.Annotations["restartTime"] != ""
	})
	check(t, c.Delete(t.Context(), zk(name, "{}")))
	if len(c.read(t, zk(name, "{}")).GetFinalizers()) == 0 {
		t.Fatal("the operator set no finalizer")
	}
	eventually(t, "it is deleted", func() error {
		_ = operators.Reconcile(t.Context(), operator, key)
		return unless(apierrors.IsNotFound(c.Get(t.Context(), key, zk(name, "{}"))), "it still exists")
	})
}

func TestSolrOperatorWritesItsClusterOnce(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	check(t, c.InstallCRDs(must(controlplane.ModuleFile("github.com/apache/solr-operator", "config/crd/bases"))))
	c.serve(t)
	solrcontrollers.UseZkCRD(true)
	for name, storage := range map[string]string{
		"ephemeral":  `{"ephemeral":{}}`,
		"persistent": `{"persistence":{"spec":{"resources":{"requests":{"storage":"5Gi"}}}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			cloud := fromJSON([]byte(`{"apiVersion":"solr.apache.org/v1beta1","kind":"SolrCloud","metadata":{"name":"` + name +
				`"},"spec":{"zookeeperRef":{"provided":` + storage + `}}}`))
			check(t, c.Create(t.Context(), cloud))
			solrClient, writes := c.countingClient(t)
			solr := solrcontrollers.SolrCloudReconciler{Client: solrClient, Scheme: c.Scheme()}
			owned := zk(name+"-solrcloud-zookeeper", "{}")
			for range 6 {
				_, err := solr.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(cloud)})
				check(t, errors.Join(err, operators.Reconcile(t.Context(), c, client.ObjectKeyFromObject(owned))))
			}
			c.read(t, owned)
			if writes.Load() != 1 {
				t.Errorf("Solr wrote its cluster %d times, want once", writes.Load())
			}
		})
	}
}

// everyRuleDenies returns the flags that make a denial of every rule that the webhook applies.
func everyRuleDenies() (flags []string) {
	for _, rule := range rules.All() {
		if !rule.AboutFiles {
			flags = append(flags, "--rule="+rule.ID+"=deny")
		}
	}
	return flags
}
