package smoke

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectField(t *testing.T, object *unstructured.Unstructured, path, want string) {
	t.Helper()
	if got, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...); fmt.Sprint(got) != want {
		t.Errorf("%s in %s is %v, want %s", path, object.GetAPIVersion(), got, want)
	}
}

func TestAllThreeWebhooksOnARealAPIServer(t *testing.T) {
	plane, err := controlplane.Start("")
	check(t, err)
	t.Cleanup(func() { check(t, plane.Stop()) })
	server, err := plane.StartLocalWebhook("--manage-crd")
	check(t, err)
	t.Cleanup(func() { server.Stop() })
	ctx, client := t.Context(), dynamic.NewForConfigOrDie(plane.Config)
	in := func(version api.Version) dynamic.ResourceInterface {
		return client.Resource(kube.Clusters(version)).Namespace("default")
	}
	create := func(fragment string) (*unstructured.Unstructured, error) {
		var object unstructured.Unstructured
		check(t, object.UnmarshalJSON(fixtures.Cluster(fragment)))
		return in(api.V1beta1).Create(ctx, &object, metav1.CreateOptions{})
	}
	patch := func(version api.Version, body string) (*unstructured.Unstructured, error) {
		return in(version).Patch(ctx, "zk", types.MergePatchType, []byte(body), metav1.PatchOptions{})
	}

	t.Log("Validation refuses a create as invalid.")
	if _, err := create("spec: {config: {initLimit: -1}}"); !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), "[config-range]") {
		t.Errorf("a broken cluster gets %v", err)
	}

	t.Log("Mutation adds the defaults.")
	stored, err := create("spec: {replicas: 5, domainName: zk.example}")
	check(t, err)
	expectField(t, stored, "spec.maxUnavailableReplicas", "1")
	expectField(t, stored, "spec.image.tag", "0.2.14")

	t.Log("Conversion works in both directions.")
	var converted *unstructured.Unstructured
	check(t, kube.Eventually(ctx, time.Minute, func(ctx context.Context) (err error) {
		converted, err = in(api.V2alpha1).Get(ctx, "zk", metav1.GetOptions{})
		return err
	}))
	expectField(t, converted, "spec.externalDNSDomain", "zk.example")
	_, err = patch(api.V2alpha1, `{"spec": {"externalDNSDomain": "other.example"}}`)
	check(t, err)
	stored, err = in(api.V1beta1).Get(ctx, "zk", metav1.GetOptions{})
	check(t, err)
	expectField(t, stored, "spec.domainName", "other.example")

	t.Log("Validation refuses an update as forbidden.")
	if _, err := patch(api.V1beta1, `{"spec": {"replicas": 1}}`); !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "[scale-down-loses-quorum]") {
		t.Errorf("a dangerous scale-down gets %v", err)
	}
}
