package conversion

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	var parsed T
	if err := yaml.UnmarshalStrict([]byte(text), &parsed); err != nil {
		t.Fatal(err)
	}
	return &parsed
}

const forkCRD = `
spec:
  group: zookeeper.pravega.io
  names: {kind: ZookeeperCluster}
  versions:
  - name: v1beta1
    served: true
    storage: true
    additionalPrinterColumns: [{jsonPath: .spec.domainName}]
    schema:
      openAPIV3Schema:
        x-kubernetes-validations: [{rule: "self.spec.?persistence.?spec.hasValue() && oldSelf.spec.replicas > 0", fieldPath: .spec.labels}]
        properties:
          spec:
            required: [domainName, fork]
            default: {domainName: a}
            anyOf: [{required: [labels]}]
            properties: {domainName: {description: DomainName is}, fork: {description: kept}}
`

func TestDerivationRenamesAllThatNamesAField(t *testing.T) {
	crd := parse[CRD](t, forkCRD)
	both, err := WithV2alpha1(crd, apiextensionsv1.WebhookClientConfig{})
	if err != nil {
		t.Fatal(err)
	}
	want := parse[CRD](t, strings.NewReplacer("v1beta1", "v2alpha1", "storage: true", "storage: false", "domainName", "externalDNSDomain",
		"labels", "commonLabels", "?spec", "?volumeClaimSpec", "DomainName is", Renames[2].Description).Replace(forkCRD))
	if diff := cmp.Diff(append(parse[CRD](t, forkCRD).Spec.Versions, want.Spec.Versions...), both.Spec.Versions); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(crd.Spec.Versions, WithoutV2alpha1(both).Spec.Versions); diff != "" {
		t.Error(diff)
	}
}

func TestUnusableCRDsAreRefused(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"kind: ZookeeperCluster", "kind: Other", "another kind"},
		{"name: v1beta1", "name: v1", "no schema for v1beta1"},
		{"  versions:", "  versions:\n  - name: v1", `a version "v1"`},
		{"fork: {", "clusterDomain: {", "spec.clusterDomain of its own"},
	} {
		_, err := WithV2alpha1(parse[CRD](t, strings.Replace(forkCRD, c.from, c.to, 1)), apiextensionsv1.WebhookClientConfig{})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestManagersKeepTheirFields(t *testing.T) {
	entries := func(text string) []metav1.ManagedFieldsEntry {
		return *parse[[]metav1.ManagedFieldsEntry](t, strings.ReplaceAll(text, "@", api.Group+"/"))
	}
	got, err := ManagedFieldsInV1beta1(entries(`
- {manager: a, operation: Update, apiVersion: @v2alpha1, fieldsV1: {"f:spec": {"f:commonLabels": {"f:commonLabels": {}}}}}
- {manager: a, operation: Update, apiVersion: @v1beta1, fieldsV1: {"f:spec": {"f:domainName": {}}}}
- {manager: a, operation: Apply, apiVersion: @v2alpha1, fieldsV1: {"f:spec": {"f:probes": {"f:liveness": {}}}}}`))
	want := entries(`
- {manager: a, operation: Update, apiVersion: @v1beta1, fieldsV1: {"f:spec": {"f:domainName": {}, "f:labels": {"f:commonLabels": {}}}}}
- {manager: a, operation: Apply, apiVersion: @v1beta1, fieldsV1: {"f:spec": {"f:probes": {"f:livenessProbe": {}}}}}`)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

// UPDATE_GOLDEN=1 rewrites the table in the docs.
func TestTheDocumentedTableIsCurrent(t *testing.T) {
	const path, heading = "../../docs/versions.md", "| In v1beta1 | In v2alpha1 |\n|---|---|\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	for _, rename := range Renames {
		fmt.Fprintf(&table, "| `%s.%s` | `%[1]s.%[3]s` |\n", rename.Parent, rename.V1beta1, rename.V2alpha1)
	}
	before, rest, _ := strings.Cut(string(page), heading)
	_, after, _ := strings.Cut(rest, "\n\n")
	fixtures.Golden(t, path, before+heading+table.String()+"\n"+after)
}
