package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// Each contender gets the objects with its label, so that all can take turns at one API server.
const configuration = `
apiVersion: admissionregistration.k8s.io/v1
kind: %sWebhookConfiguration
metadata: {name: "%s"}
webhooks:
  - name: bench.example.com
    clientConfig: {url: "https://%s/%s", caBundle: %s}
    objectSelector: {matchLabels: {webhook: "%[2]s"}}
    rules: [{apiGroups: [zookeeper.pravega.io], apiVersions: [v1beta1], resources: [zookeeperclusters], operations: [CREATE, UPDATE]}]
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
---`

const (
	writesInRound = 100
	// defaultInstall is our webhook with the flags that the chart gives it.
	defaultInstall = "default-install"
	noWebhook      = "none"
)

// compareThroughAPIServer measures what a user waits for: real writes, one at a time.
func compareThroughAPIServer(others []contender, certDir string, bundle []byte) error {
	plane, err := controlplane.Start("")
	if err != nil {
		return err
	}
	defer func() { _ = plane.Stop() }()
	kubeconfig, err := installAccount(plane, certDir)
	if err != nil {
		return err
	}
	installed, err := start(defaultInstall, plane.Command("webhook", "serve", "--cluster-checks", "--events", "--kubeconfig="+kubeconfig), certDir)
	if err != nil {
		return err
	}
	defer installed.Kill()
	contenders := append([]contender{installed}, others...)
	if err := register(plane, contenders, bundle); err != nil {
		return err
	}
	api, err := client.New(plane.Config, client.Options{})
	if err != nil {
		return err
	}

	contenders = append(contenders, contender{name: noWebhook})
	results := map[string]*writes{}
	for round := range *rounds + 1 {
		for _, c := range contenders {
			// The first round only warms up.
			if round <= 1 {
				results[c.name] = &writes{}
			}
			if err := results[c.name].measure(api, c); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "\nTHROUGH AN API SERVER\tCREATE P50\tP99\tRESTART P50\tP99\tOTHER UPDATE P50\tP99\tWEBHOOK CPU µs PER WRITE")
	for _, c := range contenders {
		w := results[c.name]
		_, _ = fmt.Fprint(table, c.name)
		for _, times := range [][]time.Duration{w.creates, w.restarts, w.updates} {
			_, _ = fmt.Fprintf(table, "\t%v\t%v", percentile(times, 50), percentile(times, 99))
		}
		_, _ = fmt.Fprintf(table, "\t%.0f\n", w.cpuSeconds*1e6/float64(len(w.creates)+len(w.restarts)+len(w.updates)))
	}
	return table.Flush()
}

// installAccount creates the shipped ServiceAccount and its roles, and returns its kubeconfig.
func installAccount(plane *controlplane.ControlPlane, dir string) (string, error) {
	for _, name := range []string{"namespace", "rbac", "cluster-checks", "events"} {
		if output, err := plane.Command("kubectl", "create", "-f", "config/webhook/base/"+name+".yaml").CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w: %s", err, output)
		}
	}
	return plane.KubeconfigOf("zookeeper-webhook", "zookeeper-webhook", dir)
}

func register(plane *controlplane.ControlPlane, contenders []contender, bundle []byte) error {
	var configurations strings.Builder
	for _, c := range contenders {
		for kind, hook := range map[string]string{"Mutating": "mutate", "Validating": "validate"} {
			fmt.Fprintf(&configurations, configuration, kind, c.name, c.Address, hook, base64.StdEncoding.EncodeToString(bundle))
		}
	}
	create := plane.Command("kubectl", "create", "-f", "-")
	create.Stdin = strings.NewReader(configurations.String())
	if output, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	// The API server loads a new configuration in the background.
	time.Sleep(time.Second)
	return nil
}

// writes is what the creates and updates through one webhook took.
type writes struct {
	creates, restarts, updates []time.Duration
	cpuSeconds                 float64
}

func (w *writes) measure(api client.Client, c contender) error {
	before, err := c.cpuSeconds()
	if err != nil {
		return err
	}
	for range writesInRound {
		if err := w.createAndUpdate(api, c.name); err != nil {
			return err
		}
	}
	after, err := c.cpuSeconds()
	w.cpuSeconds += after - before
	return err
}

func (c contender) cpuSeconds() (float64, error) {
	if c.name == noWebhook {
		return 0, nil
	}
	metrics, err := c.Metrics()
	return metrics["process_cpu_seconds_total"], err
}

// createAndUpdate stores the typical cluster, edits its pods, edits its settings, and deletes it.
func (w *writes) createAndUpdate(api client.Client, webhook string) error {
	ctx, object := context.Background(), &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(rawjson.Lookup(fixtures.Payload("admission-typical-create"), "request", "object")); err != nil {
		return err
	}
	object.SetManagedFields(nil)
	object.SetLabels(map[string]string{"webhook": webhook})

	began := time.Now()
	if err := api.Create(ctx, object); err != nil {
		return err
	}
	w.creates = append(w.creates, time.Since(began))
	_, defaulted, _ := unstructured.NestedInt64(object.Object, "spec", "config", "snapSizeLimitInKb")
	if defaulted == (webhook == noWebhook || webhook == "null") {
		return errors.New("the create went to the wrong webhook")
	}

	for _, edit := range []struct {
		patch string
		times *[]time.Duration
	}{{`{"spec":{"pod":{"annotations":{"revision":"2"}}}}`, &w.restarts}, {`{"spec":{"config":{"snapCount":12345}}}`, &w.updates}} {
		began = time.Now()
		if err := api.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(edit.patch))); err != nil {
			return err
		}
		*edit.times = append(*edit.times, time.Since(began))
	}
	return api.Delete(ctx, object)
}
