package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

// ensemble is a cluster called zk under the real operator and controllers. The test plays provisioner and kubelet.
type ensemble struct {
	*cluster
	t         *testing.T
	namespace string
}

func (c *cluster) startEnsemble(t *testing.T, namespace, fragment string) *ensemble {
	c.createNamespace(t, namespace)
	object := zk("zk", fragment)
	object.SetNamespace(namespace)
	check(t, c.Create(t.Context(), object))
	return &ensemble{c, t, namespace}
}

func (e *ensemble) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: e.namespace, Name: name}
}

// step binds the PVCs of the class "fast", starts the pods that have theirs, and reconciles.
func (e *ensemble) step() (ready int, err error) {
	ctx := e.t.Context()
	var pods corev1.PodList
	check(e.t, e.List(ctx, &pods, client.InNamespace(e.namespace)))
	for _, pod := range pods.Items {
		claim, claimErr := e.claim("data-" + pod.Name)
		if claimErr != nil || *claim.Spec.StorageClassName != "fast" {
			continue
		}
		if pod.Status.Phase == corev1.PodRunning {
			ready++
			continue
		}
		claim.Status.Phase = corev1.ClaimBound
		pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		claimErr = e.Status().Update(ctx, claim)
		err = errors.Join(err, claimErr, e.Status().Update(ctx, &pod))
	}
	return ready, errors.Join(err, operators.Reconcile(ctx, e.WithWatch, e.key("zk")))
}

func (e *ensemble) claim(name string) (*corev1.PersistentVolumeClaim, error) {
	var claim corev1.PersistentVolumeClaim
	return &claim, e.Get(e.t.Context(), e.key(name), &claim)
}

func (e *ensemble) await(members int, also func() error) {
	e.t.Helper()
	eventually(e.t, fmt.Sprint(members, " members run"), func() error {
		ready, err := e.step()
		if err != nil || ready != members {
			return errors.Join(err, fmt.Errorf("%d run", ready))
		}
		return also()
	})
}

func nothingElse() error { return nil }

// edit patches the spec, and returns the warning of one rule.
func (e *ensemble) edit(spec, rule string) string {
	e.t.Helper()
	var warnings warningList
	config := rest.CopyConfig(e.Config)
	config.WarningHandler = &warnings
	object := zk("zk", "spec: {}")
	object.SetNamespace(e.namespace)
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))
	check(e.t, must(operators.NewClient(config)).Patch(e.t.Context(), object, patch))
	for _, warning := range warnings {
		if strings.HasSuffix(warning, "["+rule+"]") {
			return warning
		}
	}
	e.t.Fatalf("%s is not among %q", rule, warnings)
	return ""
}

// follow runs a warning's command through a shell, copied to the end of the line.
func (e *ensemble) follow(warning string) {
	e.t.Helper()
	_, command, _ := strings.Cut(warning, "kubectl ")
	shell := exec.Command("sh", "-c", "kubectl "+command)
	shell.Env = e.Command("kubectl").Env
	shell.Env = append(shell.Env, "PATH="+filepath.Dir(controlplane.Tool("kubectl"))+":"+os.Getenv("PATH"))
	runCommand(e.t, shell, "").expect(e.t, 0, "deleted")
}

func TestRemediesWork(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	c.kubectl(t, "# a class\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: csi.example.com, "+
		"allowVolumeExpansion: true}", "apply", "-f", "-").expect(t, 0)
	check(t, operators.StartStatefulSetController(t.Context(), c.Config))
	check(t, operators.StartCleanupControllers(t.Context(), c.Config))
	c.serve(t)
	const fast = "persistence: {spec: {storageClassName: fast}}"

	t.Run("a mistyped class", func(t *testing.T) {
		e := c.startEnsemble(t, "typo", "spec: {persistence: {spec: {storageClassName: fsat}}}")
		e.await(0, func() error { return e.Get(t.Context(), e.key("zk-0"), &corev1.Pod{}) })
		e.follow(e.edit(`{"persistence":{"spec":{"storageClassName":"fast"}}}`, "storage-class-changed"))
		e.await(3, nothingElse)
	})

	t.Run("a disk over the LimitRange", func(t *testing.T) {
		e := c.startEnsemble(t, "limited", "spec: {"+fast+"}")
		c.kubectl(t, "# a range\n{apiVersion: v1, kind: LimitRange, metadata: {name: limits, namespace: limited}, "+
			"spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 10Gi}}]}}", "apply", "-f", "-").expect(t, 0)
		e.await(0, func() error { return e.Get(t.Context(), e.key("zk"), &appsv1.StatefulSet{}) })
		e.follow(e.edit(`{"persistence":{"spec":{"resources":{"requests":{"storage":"5Gi"}}}}}`, "disk-shrunk"))
		e.await(3, nothingElse)
	})

	t.Run("a bigger disk", func(t *testing.T) { growDisk(t, c.startEnsemble(t, "grown", "spec: {replicas: 1, "+fast+"}")) })

	t.Run("a PodDisruptionBudget and PVCs that outlive a scale-down", func(t *testing.T) {
		scaleDownAndUp(t, c.startEnsemble(t, "scaled", "spec: {replicas: 5, maxUnavailableReplicas: 2, "+fast+"}"))
	})
}

func growDisk(t *testing.T, e *ensemble) {
	e.await(1, nothingElse)
	var before, after corev1.Pod
	check(t, e.Get(t.Context(), e.key("zk-0"), &before))
	warning := e.edit(`{"persistence":{"spec":{"resources":{"requests":{"storage":"50Gi"}}}}}`, "disk-grown")
	resize := []string{"patch", "pvc", "-n", e.namespace, "data-zk-0", "-p", `{"spec":{"resources":{"requests":{"storage":"50Gi"}}}}`}
	e.kubectl(t, "", resize...).expect(t, 0)
	e.follow(warning)
	e.await(1, func() error {
		var set appsv1.StatefulSet
		if err := e.Get(t.Context(), e.key("zk"), &set); err != nil {
			return err
		}
		size := set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage().String()
		return unless(size == "50Gi" && set.Status.ReadyReplicas == 1, "the template has %s", size)
	})
	check(t, e.Get(t.Context(), e.key("zk-0"), &after))
	if before.UID != after.UID {
		t.Error("the member restarted")
	}
}

func scaleDownAndUp(t *testing.T, e *ensemble) {
	e.await(5, nothingElse)
	e.edit(`{"maxUnavailableReplicas":1}`, "budget-change-ignored")
	e.follow(e.edit(`{"replicas":3}`, "live-budget-risks-quorum"))
	e.await(3, func() error {
		var budget policyv1.PodDisruptionBudget
		if err := e.Get(t.Context(), e.key("zk"), &budget); err != nil {
			return err
		}
		return unless(budget.Spec.MaxUnavailable.IntValue() == 1, "the PodDisruptionBudget is %s", budget.Spec.MaxUnavailable)
	})
	retained := must(e.claim("data-zk-3"))
	warning := e.edit(`{"replicas":5}`, "claims-retained")
	// The user reads the warning only when the pods have taken the old PVCs.
	e.await(5, nothingElse)
	e.follow(warning)
	e.await(5, func() error {
		return unless(must(e.claim("data-zk-3")).UID != retained.UID, "the old PVC is still there")
	})
}
