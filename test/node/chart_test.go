//go:build node

package node

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const release = "zookeeper-webhook"

// The chart changes the operator's CRD, so this runs before the other scenarios, and alone.
func TestChart(t *testing.T) {
	bystander := create(t, quickProbes, replicas(1))
	home := createNamespace(t, "webhook-", map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
	users := createNamespace(t, "users-", nil)
	helm := func(args ...string) (string, error) {
		return runTool("helm", append(args, "--namespace="+home, "--wait", "--timeout=2m")...)
	}
	kubectl := func(args ...string) string { return mustRunTool(t, "kubectl", append(args, "--namespace="+home)...) }
	retire := func() (string, error) { return runTool("webhook", "migrate", "--to=v1beta1", "--retire") }
	createBroken := func() error {
		return kube.Create(t.Context(), objectOf(t, users, "broken", "spec: {config: {initLimit: -1}}"), client.DryRunAll)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(runTool("kubectl", "logs", "--namespace="+home, "deployment/"+release, "--all-pods", "--tail=30"))
			t.Log(retire())
			t.Log(helm("uninstall", release, "--no-hooks"))
		}
	})

	_, err := helm("install", release, "config/webhook/chart", "--set=conversion.enabled=true")
	check(t, err)
	// No pod of it is ever scheduled: it is there to be written.
	target := objectOf(t, users, "target", "spec: {replicas: 1, pod: {nodeSelector: {no-such-label: x}}}")
	check(t, bystander.await("the first write", func() bool { return kube.Create(t.Context(), target) == nil }))
	check(t, bystander.await("v2alpha1", func() bool { return writeOnce(t, target, 0) == nil }))
	if err := createBroken(); !apierrors.IsInvalid(err) {
		t.Fatalf("a broken manifest got %v", err)
	}
	bystander.mustWork()

	replaceEveryPod := func(change func()) {
		oldPods := strings.Fields(kubectl("get", "pods", "--output=name"))
		change()
		kubectl("rollout", "status", "deployment/"+release, "--timeout=2m")
		kubectl(append([]string{"wait", "--for=delete", "--timeout=2m"}, oldPods...)...)
	}
	underWrites(t, "a rolling restart", target, func() {
		replaceEveryPod(func() { kubectl("rollout", "restart", "deployment/"+release) })
	})
	underWrites(t, "an upgrade", target, func() {
		replaceEveryPod(func() {
			_, err := helm("upgrade", release, "config/webhook/chart", "--reuse-values", "--set=warnOnly=true")
			check(t, err)
		})
	})
	if err := createBroken(); err != nil {
		t.Fatalf("the upgrade to warnOnly has not taken effect: %v", err)
	}

	output, err := helm("uninstall", release)
	if err == nil || !strings.Contains(output, "retire-v2alpha1-first") {
		t.Fatalf("the pre-delete Job should refuse while v2alpha1 is served: %s", output)
	}
	_, err = retire()
	check(t, err)
	_, err = helm("uninstall", release)
	check(t, err)
	if left := kubectl("get", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "--output=name"); strings.Contains(left, release) {
		t.Errorf("the uninstall left %s", left)
	}
	check(t, createBroken())
	bystander.mustWork()
}

func createNamespace(t *testing.T, prefix string, labels map[string]string) string {
	t.Helper()
	created := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix, Labels: labels}}
	check(t, kube.Create(t.Context(), created))
	t.Cleanup(func() { check(t, kube.Delete(context.Background(), created)) })
	return created.Name
}

// underWrites fails the test if one request fails while the action runs.
func underWrites(t *testing.T, what string, target *unstructured.Unstructured, action func()) {
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for round := 1; ; round++ {
			if err := writeOnce(t, target, round); err != nil {
				t.Errorf("during %s: %v", what, err)
			}
			select {
			case <-stop:
				t.Logf("%d rounds of three requests during %s", round, what)
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	}()
	defer func() {
		close(stop)
		<-stopped
	}()
	action()
}

// writeOnce needs each of the three webhooks: an edit is validated, a create gets defaults, and a read is converted.
func writeOnce(t *testing.T, target *unstructured.Unstructured, round int) error {
	edit := fmt.Appendf(nil, `{"spec":{"config":{"snapCount":%d}}}`, 20000+round)
	if err := kube.Patch(t.Context(), target.DeepCopy(), client.RawPatch(types.MergePatchType, edit)); err != nil {
		return err
	}
	fresh := objectOf(t, target.GetNamespace(), "fresh")
	if err := kube.Create(t.Context(), fresh, client.DryRunAll); err != nil {
		return err
	}
	// The API server ignores a failure of the mutating webhook.
	if size, _, _ := unstructured.NestedInt64(fresh.Object, "spec", "replicas"); size != 3 {
		return errors.New("a create got no defaults")
	}
	path := "/apis/zookeeper.pravega.io/v2alpha1/namespaces/" + target.GetNamespace() + "/zookeeperclusters/" + target.GetName()
	return clientset.RESTClient().Get().AbsPath(path).Do(t.Context()).Error()
}
