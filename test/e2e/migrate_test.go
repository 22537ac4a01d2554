package e2e

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

var objectCount = flag.Int("objects", 450, "objects to migrate")

// storedVersions counts the objects by the apiVersion in etcd's own bytes.
func (c *cluster) storedVersions(t *testing.T, prefix string) map[string]int {
	store := must(etcd.New(etcd.Config{Endpoints: []string{c.EtcdURL()}}))
	defer func() { _ = store.Close() }()
	counts := map[string]int{}
	for _, pair := range must(store.Get(t.Context(), "/registry/"+prefix, etcd.WithPrefix())).Kvs {
		counts[fromJSON(pair.Value).GroupVersionKind().Version]++
	}
	return counts
}

func (c *cluster) specs(t *testing.T) map[string]any {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(zk("", "{}").GroupVersionKind())
	check(t, c.List(t.Context(), &list))
	specs := map[string]any{}
	for _, item := range list.Items {
		specs[item.GetName()] = []any{item.Object["spec"], item.GetGeneration()}
	}
	return specs
}

func TestMigrationUnderWrites(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	var creating errgroup.Group
	creating.SetLimit(8)
	for i := range *objectCount {
		// These come before the webhook, so they are sparse, and some are broken or undecodable.
		size := []string{"1.5Gi", "-1Gi", "1e1.5"}[i%3]
		object := zk(fmt.Sprint("zk-", i), fmt.Sprintf(`spec: {labels: {n: "%d"}, probes: {livenessProbe: {}},
  config: {autoPurgePurgeInterval: 0}, persistence: {spec: {resources: {requests: {storage: %q}}}}}`, i, size))
		creating.Go(func() error { return c.Create(t.Context(), object) })
	}
	check(t, creating.Wait())
	before := c.specs(t)
	c.serve(t, "--manage-crd")
	stopWriting := c.writeContinuously(t)
	expectStored := func(version api.Version) {
		t.Helper()
		stored, recorded := c.storedVersions(t, api.Group), c.crd(t).Status.StoredVersions
		if len(stored) != 1 || stored[string(version)] < *objectCount || !slices.Equal(recorded, []string{string(version)}) {
			t.Fatalf("etcd holds %v and the CRD records %v, want only %s", stored, recorded, version)
		}
	}

	c.webhook(t, "migrate", "--to=v3").expectStderr(t, 2, `unknown version "v3"`)
	c.webhook(t, "migrate", "--to=v2alpha1", "--dry-run").expect(t, 0, "Dry run", "goes through the webhook")
	expectStored(api.V1beta1)

	c.migrateWatched(t, "v2alpha1", true)
	if stored := c.storedVersions(t, api.Group); len(stored) != 2 || len(c.crd(t).Status.StoredVersions) != 2 {
		t.Fatalf("the kill did not come part-way: %v", stored)
	}
	c.webhook(t, "versions").expect(t, 0, "stale-stored-version", "preferred-needs-webhook")
	c.migrateWatched(t, "v2alpha1", false)
	expectStored(api.V2alpha1)
	c.migrateWatched(t, "v1beta1", false)
	expectStored(api.V1beta1)

	stopWriting()
	if !reflect.DeepEqual(before, c.specs(t)) {
		t.Error("a spec or a generation has changed")
	}
}

// migrateWatched logs the command's peak memory at each page, and can kill it after the first.
func (c *cluster) migrateWatched(t *testing.T, to string, kill bool) {
	command := c.Command("webhook", "migrate", "--settle=1s", "--to="+to)
	lines := bufio.NewScanner(must(command.StdoutPipe()))
	var stderr strings.Builder
	command.Stderr = &stderr
	check(t, command.Start())
	var peaks []string
	for lines.Scan() {
		if !strings.HasPrefix(lines.Text(), "Rewrote") {
			continue
		}
		if kill {
			check(t, command.Process.Kill())
			break
		}
		if peak, err := controlplane.PeakMemory(command.Process.Pid); err == nil {
			peaks = append(peaks, fmt.Sprintf("%.0f", peak))
		}
	}
	if err := command.Wait(); err != nil && !kill {
		t.Fatalf("%v: %s", err, &stderr)
	}
	t.Logf("to %s, peak MiB after each page: %v", to, peaks)
}

// writeContinuously patches labels and status, and creates and deletes objects.
func (c *cluster) writeContinuously(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	expectWritten := func(err error) {
		if err != nil {
			t.Errorf("a concurrent write failed: %v", err)
		}
	}
	var writer sync.WaitGroup
	writer.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			object, passing := zk(fmt.Sprint("zk-", i*7%*objectCount), "{}"), zk("passing", "{}")
			label := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{"round":"%d"}}}`, i))
			status := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"replicas":%d}}`, i))
			expectWritten(c.Patch(context.Background(), object, label))
			expectWritten(c.Status().Patch(context.Background(), object, status))
			expectWritten(c.Create(context.Background(), passing))
			expectWritten(c.Delete(context.Background(), passing))
			time.Sleep(200 * time.Millisecond)
		}
	})
	stop = func() {
		cancel()
		writer.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func TestMigrationOfAnotherCRD(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	// kubectl 1.30 takes input that starts with a brace for JSON.
	c.kubectl(t, `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {
  group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: [
    {name: v1, served: true, storage: true, schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}},
    {name: v2, served: true, storage: false, schema: *any}]}}`, "apply", "-f", "-").expect(t, 0)
	eventually(t, "widgets are served", func() error {
		return c.Create(t.Context(), fromJSON([]byte(`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"one"}}`)))
	})
	c.webhook(t, "migrate", "--crd=widgets.example.com", "--to=v2", "--retire").expectStderr(t, 2, "--retire")
	c.webhook(t, "migrate", "--crd=widgets.example.com", "--to=v2", "--settle=1s").expect(t, 0, "all 1 objects are stored as v2")
	if stored := c.storedVersions(t, "example.com"); stored["v2"] != 1 {
		t.Errorf("etcd holds %v", stored)
	}
	var widgets conversion.CRD
	check(t, c.Get(t.Context(), client.ObjectKey{Name: "widgets.example.com"}, &widgets))
	check(t, ownsNothingOf(&widgets))
}
