package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
    rules: [{apiGroups: [zookeeper.pravega.io], apiVersions: [v1beta1], resources: [zookeeperclusters], operations: [CREATE]}]
    admissionReviewVersions: [v1]
    sideEffects: None
---`

const createsInRound = 200

func compareThroughAPIServer(contenders []contender, bundle []byte) error {
	plane, err := controlplane.Start("")
	if err != nil {
		return err
	}
	defer func() { _ = plane.Stop() }()
	names := []string{"none"}
	var configurations strings.Builder
	for _, c := range contenders {
		names = append(names, c.name)
		for kind, hook := range map[string]string{"Mutating": "mutate", "Validating": "validate"} {
			fmt.Fprintf(&configurations, configuration, kind, c.name, c.Address, hook, base64.StdEncoding.EncodeToString(bundle))
		}
	}
	create := plane.Command("kubectl", "create", "-f", "-")
	create.Stdin = strings.NewReader(configurations.String())
	output, err := create.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	api, err := client.New(plane.Config, client.Options{})
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "\nDRY-RUN CREATE, ONE AT A TIME\tWEBHOOK\tP50\tP99")
	for _, payload := range []string{"minimal", "typical"} {
		times, err := timeCreates(api, payload, names)
		if err != nil {
			return err
		}
		for _, name := range names {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%v\t%v\n", payload, name, percentile(times[name], 50), percentile(times[name], 99))
		}
	}
	return table.Flush()
}

func timeCreates(api client.Client, payload string, names []string) (map[string][]time.Duration, error) {
	var recorded unstructured.Unstructured
	review := rawjson.Members(fixtures.Payload("admission-" + payload + "-create"))
	if err := recorded.UnmarshalJSON(review.Get("request", "object")); err != nil {
		return nil, err
	}
	recorded.SetManagedFields(nil)
	times := map[string][]time.Duration{}
	for i := range createsInRound * (*rounds + 1) {
		for _, name := range names {
			object := recorded.DeepCopy()
			object.SetLabels(map[string]string{"webhook": name})
			began := time.Now()
			if err := api.Create(context.Background(), object, client.DryRunAll); err != nil {
				return nil, err
			}
			if i < createsInRound {
				continue
			}
			times[name] = append(times[name], time.Since(began))
			_, defaulted, _ := unstructured.NestedInt64(object.Object, "spec", "config", "snapSizeLimitInKb")
			if defaulted != (name == "stock" || name == "ours") {
				return nil, fmt.Errorf("the create for %s went to the wrong webhook", name)
			}
		}
	}
	return times, nil
}
