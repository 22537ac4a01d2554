package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const broken = `apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata:
  name: broken
spec:
  ports:
    - name: client
      containerPort: 8080
  config:
    minSessionTimeout: 60000
`

// tour talks through client-go, which the webhook has compiled already. Each step fails unless it makes its point.
type tour struct{ client dynamic.Interface }

func showAll(ctx context.Context, config *rest.Config) error {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	t := tour{client}
	for _, step := range []func(context.Context) error{t.showDefaults, t.showDenial, t.showVersions} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t tour) clusters(version api.Version) dynamic.ResourceInterface {
	return t.client.Resource(kube.Clusters(version)).Namespace(metav1.NamespaceDefault)
}

func (t tour) create(ctx context.Context, text []byte) (*unstructured.Unstructured, error) {
	fmt.Printf("\nSent:\n%s", indented(text))
	var cluster unstructured.Unstructured
	if err := yaml.Unmarshal(text, &cluster); err != nil {
		return nil, err
	}
	return t.clusters(api.V1beta1).Create(ctx, &cluster, metav1.CreateOptions{})
}

func (t tour) showDefaults(ctx context.Context) error {
	fmt.Println("\n== A sparse manifest gets the operator's defaults")
	minimal, err := os.ReadFile(filepath.Join(controlplane.Root(), "examples", "minimal.yaml"))
	if err != nil {
		return err
	}
	stored, err := t.create(ctx, minimal)
	if err != nil {
		return err
	}
	fmt.Println("\nStored, in part:")
	return printSpec(stored, "protocol: TCP", "image", "maxUnavailableReplicas", "ports", "replicas")
}

func (t tour) showDenial(ctx context.Context) error {
	fmt.Println("\n== A broken one, which would have been \"created\", is refused")
	_, err := t.create(ctx, []byte(broken))
	if err == nil {
		return errors.New("it was admitted")
	}
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !strings.Contains(err.Error(), "[session-timeouts]") {
		return err
	}
	fmt.Println("\nRefused:")
	for _, cause := range refusal.ErrStatus.Details.Causes {
		fmt.Printf("  * %s: %s\n", cause.Field, cause.Message)
	}
	return nil
}

func (t tour) showVersions(ctx context.Context) error {
	fmt.Println("\n== One object, read in both versions")
	claimKeys := map[api.Version]string{api.V1beta1: "    spec:", api.V2alpha1: "    volumeClaimSpec:"}
	for _, version := range []api.Version{api.V1beta1, api.V2alpha1} {
		cluster, err := t.clusters(version).Get(ctx, "minimal", metav1.GetOptions{})
		if err != nil {
			return err
		}
		fmt.Printf("\nAs %s:\n", cluster.GetAPIVersion())
		if err := printSpec(cluster, claimKeys[version], "persistence"); err != nil {
			return err
		}
	}
	return nil
}

// printSpec prints some fields of the spec, and fails unless they show the phrase.
func printSpec(cluster *unstructured.Unstructured, phrase string, fields ...string) error {
	spec, _, err := unstructured.NestedMap(cluster.Object, "spec")
	if err != nil {
		return err
	}
	maps.DeleteFunc(spec, func(field string, _ any) bool { return !slices.Contains(fields, field) })
	text, err := yaml.Marshal(map[string]map[string]any{"spec": spec})
	if err != nil {
		return err
	}
	fmt.Print(indented(text))
	if !strings.Contains(string(text), phrase) {
		return fmt.Errorf("that lacks %q", phrase)
	}
	return nil
}

func indented(text []byte) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "\n  ") + "\n"
}
