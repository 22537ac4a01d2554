//go:build node

package node

import (
	"context"
	"flag"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

var pace = flag.Duration("pace", 2500*time.Millisecond, "time between two ensembles' starts, for each member: a starved machine makes false failures")

// quickProbes are for trials that are not about probes. They notice a start early, and never cut a slow script short.
const quickProbes = `spec: {probes: {
  readinessProbe: {initialDelaySeconds: 4, periodSeconds: 5, timeoutSeconds: 60, failureThreshold: 3, successThreshold: 1},
  livenessProbe: {initialDelaySeconds: 60, periodSeconds: 30, timeoutSeconds: 20, failureThreshold: 3}}}`

var (
	ensembleCount atomic.Int32
	startGate     sync.Mutex
)

// ensemble is one ZookeeperCluster under trial.
type ensemble struct {
	t    *testing.T
	name string
	// lastWrite is the resource version that the StatefulSet must catch up with.
	lastWrite string
	// hasZnode means that one was written, which every member must keep from then on.
	hasZnode bool
	patience time.Duration
	// firstID is that of member 0.
	firstID int
}

// manifestOf lays YAML fragments over each other as merge patches, and returns a whole object as JSON.
func manifestOf(t *testing.T, fragments ...string) []byte {
	t.Helper()
	manifest := fixtures.Cluster(image.Fragment())
	for _, fragment := range fragments {
		if fragment == "" {
			continue
		}
		patch, err := yaml.YAMLToJSONStrict([]byte(fragment))
		check(t, err)
		manifest, err = jsonpatch.MergePatch(manifest, patch)
		check(t, err)
	}
	return manifest
}

func objectOf(t *testing.T, namespace, name string, fragments ...string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	check(t, object.UnmarshalJSON(manifestOf(t, fragments...)))
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

func replicas(count int) string { return fmt.Sprintf("spec: {replicas: %d}", count) }

// create applies a manifest under a name of its own, and deletes it when the test ends.
func create(t *testing.T, fragments ...string) *ensemble {
	t.Helper()
	e := &ensemble{t: t, name: fmt.Sprint("zk", ensembleCount.Add(1)), patience: *patience, firstID: 1}
	object := objectOf(t, namespace, e.name, fragments...)
	if repository, _, _ := unstructured.NestedString(object.Object, "spec", "image", "repository"); repository == standins.Adobe.Repository {
		// Adobe's JVM keeps a replaced member's old address for a minute, so a roll can stand still for that long.
		e.patience += time.Minute
	}
	startGate.Lock()
	defer startGate.Unlock()
	check(t, kube.Create(t.Context(), object, client.FieldValidation("Strict")))
	t.Cleanup(e.remove)
	e.lastWrite = object.GetResourceVersion()
	time.Sleep(time.Duration(e.cluster().Spec.Replicas) * *pace)
	return e
}

// formed is create, and waits until the ensemble works and the operator has written its metadata.
func formed(t *testing.T, fragments ...string) *ensemble {
	t.Helper()
	e := create(t, fragments...)
	e.mustWork()
	check(t, e.awaitMetadata())
	return e
}

// awaitMetadata takes up to 30 s, since that is how often the operator looks.
func (e *ensemble) awaitMetadata() error {
	return e.await("status.metaRootCreated", func() bool { return e.cluster().Status.MetaRootCreated })
}

func (e *ensemble) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func (e *ensemble) member(ordinal int) string { return fmt.Sprint(e.name, "-", ordinal) }

// cluster returns the stored object, with the operator's defaults.
func (e *ensemble) cluster() *v1beta1.ZookeeperCluster {
	e.t.Helper()
	cluster := &v1beta1.ZookeeperCluster{}
	check(e.t, kube.Get(e.t.Context(), client.ObjectKey{Namespace: namespace, Name: e.name}, cluster))
	cluster.WithDefaults()
	return cluster
}

// statefulSet is empty until the operator has made it.
func (e *ensemble) statefulSet() *appsv1.StatefulSet {
	e.t.Helper()
	set := &appsv1.StatefulSet{}
	check(e.t, client.IgnoreNotFound(kube.Get(e.t.Context(), client.ObjectKey{Namespace: namespace, Name: e.name}, set)))
	return set
}

func (e *ensemble) pods() []corev1.Pod {
	e.t.Helper()
	var pods corev1.PodList
	check(e.t, kube.List(e.t.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels{"app": e.name}))
	return pods.Items
}

// edit applies a YAML fragment as a merge patch.
func (e *ensemble) edit(fragment string) {
	e.t.Helper()
	patch, err := yaml.YAMLToJSONStrict([]byte(fragment))
	check(e.t, err)
	cluster := &v1beta1.ZookeeperCluster{ObjectMeta: e.meta(e.name)}
	check(e.t, kube.Patch(e.t.Context(), cluster, client.RawPatch(types.MergePatchType, patch), client.FieldValidation("Strict")))
	e.lastWrite = cluster.ResourceVersion
}

func (e *ensemble) deletePod(ordinal int) {
	e.t.Helper()
	check(e.t, kube.Delete(e.t.Context(), &corev1.Pod{ObjectMeta: e.meta(e.member(ordinal))}))
}

// restart is for the faults that show only at a member's second start.
func (e *ensemble) restart(ordinal int) {
	e.t.Helper()
	// Without the metadata the teardown script fails, and the pod takes its whole grace period.
	check(e.t, e.awaitMetadata())
	e.deletePod(ordinal)
}

// kubectl is for the commands that a message or a remedy gives.
func (e *ensemble) kubectl(args ...string) string {
	e.t.Helper()
	return mustRunTool(e.t, "kubectl", append([]string{"--namespace=" + namespace}, args...)...)
}

// remove does not let the members take their leave, which would hold up the next trials.
func (e *ensemble) remove() {
	ctx := context.Background()
	for _, object := range []client.Object{
		&v1beta1.ZookeeperCluster{ObjectMeta: e.meta(e.name)}, &appsv1.StatefulSet{ObjectMeta: e.meta(e.name)},
	} {
		check(e.t, client.IgnoreNotFound(kube.Delete(ctx, object)))
	}
	own := client.MatchingLabels{"app": e.name}
	check(e.t, kube.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(namespace), own, client.GracePeriodSeconds(1)))
}

func (e *ensemble) shell(ordinal int, script string) string {
	e.t.Helper()
	return e.kubectl("exec", e.member(ordinal), "--container=zookeeper", "--", "sh", "-c", script)
}
