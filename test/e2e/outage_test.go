package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

func accountUser(namespace, name string) string {
	return "system:serviceaccount:" + namespace + ":" + name
}

func (c *cluster) installWithNoReplica(t *testing.T, values ...string) *install {
	i := c.install(t, "", values...)
	eventually(t, "the webhook is registered", func() error {
		return unless(c.Create(t.Context(), zk("probe", "{}"), client.DryRunAll) != nil, "a create is admitted")
	})
	return i
}

func TestWhoGoesOnWhileNoReplicaAnswers(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	// The operator's own chart makes its account, and gives it its rights.
	c.kubectl(t, "", "delete", "crd", api.CRDName).expect(t, 0)
	c.helmOperator(t, "install").expect(t, 0)
	c.kubectl(t, "", "wait", "--for=condition=Established", "crd/"+api.CRDName).expect(t, 0)
	usual, named, flux := accountUser("default", "zookeeper-operator"), accountUser("team", "own"), accountUser("team", "deployer")
	impostors := []string{accountUser("team", "zookeeper-operator"), accountUser("team", "helm-controller")}
	const asFlux = "--field-manager=helm-controller"
	c.createNamespace(t, "team")
	for i, user := range append(impostors, named, flux) {
		c.kubectl(t, "", "create", "rolebinding", fmt.Sprint("owner-", i), "-n=team", "--clusterrole=cluster-admin", "--user="+user).expect(t, 0)
	}
	check(t, c.Create(t.Context(), zkIn("team", "zk", "spec: {triggerRollingRestart: true, persistence: {reclaimPolicy: Delete}}")))
	editAs := func(user string, flags ...string) outcome {
		return c.kubectl(t, "", append([]string{"patch", "zk", "zk", "-n=team", "--as=" + user, "--dry-run=server", "--type=merge",
			"-p", `{"spec":{"config":{"initLimit":-1}}}`}, flags...)...)
	}

	i := c.installWithNoReplica(t, "operatorServiceAccounts={team/own}")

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
	t.Run("so does an account that is named, and Flux as any account", func(t *testing.T) {
		editAs(named).expect(t, 0)
		editAs(flux, asFlux).expect(t, 0)
	})
	t.Run("a tenant's namesake does not, and nor does any create", func(t *testing.T) {
		for _, user := range impostors {
			editAs(user).expectStderr(t, 1, "failed calling webhook")
		}
		c.kubectl(t, text(zk("new", "{}")), "create", "--as="+usual, "-f", "-").expectStderr(t, 1, "failed calling webhook")
	})
	t.Run("while a replica answers, all are judged", func(t *testing.T) {
		i.startReplicas(t, 1, "--shutdown-delay=0s")
		eventually(t, "the webhook denies", func() error { return c.deniesBadSpec(t) })
		for _, user := range append(impostors, usual, named) {
			editAs(user).expectStderr(t, 1, "[config-range]")
		}
		editAs(flux, asFlux).expectStderr(t, 1, "[config-range]")
	})
}

// quantities returns texts that the CRD's pattern takes for a quantity.
func quantities() (all []string) {
	long := strings.Repeat("7", 130)
	for _, number := range []string{"1", "+1.", "-.5", "12.25", long + long, long + "." + long} {
		for _, suffix := range []string{"", "m", "E", "Ei", "e3", "E+12", "e-999", "e1.5", "E.5", "e-1.", "e9999", "e-0000999999999"} {
			all = append(all, number+suffix)
		}
	}
	return all
}

// The oracle is the webhook's own reading of a spec, which the differential tests compare with the operator's.
func TestNoOutageAdmitsWhatStopsTheOperator(t *testing.T) {
	t.Parallel()
	ordinary := []string{
		`{"replicas":5,"config":{"snapSizeLimitInKb":4194304},"pod":{"securityContext":{"runAsUser":1000650000}}}`,
		`{"image":{"repository":"123456789012.registry.example/zk","tag":"1@sha256:` + strings.Repeat("3e1234", 10) + `abcd"}}`,
		`{"pod":{"resources":{"limits":{"cpu":"1e3","memory":"1.5Gi"}},"env":[{"name":"JVMFLAGS","value":"-Xmx4294967296"}]}}`,
	}
	doubtful := []string{
		`{"replicas":2147483648}`, `{"replicas":1e10}`, `{"maxUnavailableReplicas":99999999999}`,
		`{"ports":[{"name":"a","containerPort":-2147483649}]}`,
		`{"containers":[{"name":"a","livenessProbe":{"tcpSocket":{"port":3000000000}}}]}`,
	}
	for _, quantity := range quantities() {
		doubtful = append(doubtful, `{"pod":{"resources":{"limits":{"cpu":"`+quantity+`"}}}}`)
	}
	for _, release := range []string{"", "1.34"} {
		t.Run("release="+release, func(t *testing.T) {
			t.Parallel()
			c := startCluster(t, release)
			c.createTerminating(t, "dying")
			check(t, c.Create(t.Context(), zk("zk", "spec: {}")))
			c.installWithNoReplica(t)
			for name, manager := range map[string]string{"dying": "kubectl", "zk": "helm-controller"} {
				write := func(spec string) error {
					patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))
					return c.Patch(t.Context(), zk(name, "{}"), patch, client.DryRunAll, client.FieldOwner(manager))
				}
				for _, spec := range ordinary {
					check(t, write(spec))
				}
				refused := 0
				for _, spec := range doubtful {
					if len(decoding.Decode(must(rawjson.ParseResource([]byte(`{"spec":`+spec+`}`)))).Gaps) == 0 {
						continue
					}
					if refused++; write(spec) == nil {
						t.Errorf("%s takes %s", name, spec)
					}
				}
				if refused < len(doubtful)/2 {
					t.Errorf("only %d of %d specs would stop the operator", refused, len(doubtful))
				}
			}
		})
	}
}

func TestAKilledLocalRunBlocksNobody(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	c.serve(t).Kill()
	check(t, c.Create(t.Context(), zk("zk", "spec: {}")))
	c.patchSpec(t, "zk", `{"replicas":5}`)
}
