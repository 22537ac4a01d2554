package e2e

import (
	"errors"
	"fmt"
	"testing"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

func accountUser(namespace, name string) string {
	return "system:serviceaccount:" + namespace + ":" + name
}

func TestWhoGoesOnWhileNoReplicaAnswers(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	// The operator's own chart makes its account, and gives it its rights.
	c.kubectl(t, "", "delete", "crd", api.CRDName).expect(t, 0)
	c.helmOperator(t, "install").expect(t, 0)
	c.kubectl(t, "", "wait", "--for=condition=Established", "crd/"+api.CRDName).expect(t, 0)
	usual, named, flux := accountUser("default", "zookeeper-operator"), accountUser("team", "own"), accountUser("flux", "helm-controller")
	impostors := []string{accountUser("team", "zookeeper-operator"), accountUser("team", "helm-controller")}
	c.createNamespace(t, "team")
	for i, user := range append(impostors, named) {
		c.kubectl(t, "", "create", "rolebinding", fmt.Sprint("owner-", i), "-n=team", "--clusterrole=cluster-admin", "--user="+user).expect(t, 0)
	}
	c.kubectl(t, "", "create", "clusterrolebinding", "flux", "--clusterrole=cluster-admin", "--user="+flux).expect(t, 0)
	check(t, c.Create(t.Context(), zkIn("team", "zk", "spec: {triggerRollingRestart: true, persistence: {reclaimPolicy: Delete}}")))
	check(t, c.Create(t.Context(), zkIn("team", "retained", "spec: {persistence: {reclaimPolicy: Retain}}")))
	editAs := func(user, name string) outcome {
		return c.kubectl(t, "", "patch", "zk", name, "-n=team", "--as="+user, "--dry-run=server", "--type=merge",
			"-p", `{"spec":{"config":{"initLimit":-1}}}`)
	}

	i := c.install(t, "", "operatorServiceAccounts={team/own}")
	eventually(t, "the webhook is registered", func() error {
		return unless(c.Create(t.Context(), zk("probe", "{}"), client.DryRunAll) != nil, "a create is admitted")
	})

	t.Run("the operator writes its defaults, its restart and its finalizer, and then the children", func(t *testing.T) {
		config := rest.CopyConfig(c.Config)
		config.Impersonate.UserName = usual
		operator, key := must(operators.NewClient(config)), client.ObjectKey{Namespace: "team", Name: "zk"}
		for range 3 {
			check(t, operators.Reconcile(t.Context(), operator, key))
		}
		var z v1beta1.ZookeeperCluster
		check(t, errors.Join(c.Get(t.Context(), key, &z), c.Get(t.Context(), client.ObjectKey{Namespace: "team", Name: "zk-client"}, &corev1.Service{})))
		if z.Spec.TriggerRollingRestart || len(z.Finalizers) == 0 {
			t.Errorf("got %+v", z)
		}
	})
	t.Run("so does an account that is named, and Flux where an uninstall would delete disks", func(t *testing.T) {
		editAs(named, "zk").expect(t, 0)
		editAs(flux, "zk").expect(t, 0)
		editAs(flux, "retained").expect(t, 1, "failed calling webhook")
	})
	t.Run("a tenant's namesake does not, and nor does any create", func(t *testing.T) {
		for _, user := range impostors {
			editAs(user, "zk").expect(t, 1, "failed calling webhook")
		}
		c.kubectl(t, text(zk("new", "{}")), "create", "--as="+usual, "-f", "-").expect(t, 1, "failed calling webhook")
	})
	t.Run("while a replica answers, all are judged", func(t *testing.T) {
		i.startReplicas(t, 1, "--shutdown-delay=0s")
		eventually(t, "the webhook denies", func() error { return c.deniesBadSpec(t) })
		for _, user := range append(impostors, usual, named, flux) {
			editAs(user, "zk").expect(t, 1, "[config-range]")
		}
	})
}

func TestAKilledLocalRunBlocksNobody(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	c.serve(t).Kill()
	check(t, c.Create(t.Context(), zk("zk", "spec: {}")))
	c.patchSpec(t, "zk", `{"replicas":5}`)
}
