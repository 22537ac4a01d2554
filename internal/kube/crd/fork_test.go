package crd

import (
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
)

func TestOnlyAFieldThatPravegaNeverHadMarksAFork(t *testing.T) {
	type fields = map[string]apiextensionsv1.JSONSchemaProps
	pravega, err := schema.BuiltinCRD()
	if err != nil {
		t.Fatal(err)
	}
	text := apiextensionsv1.JSONSchemaProps{Type: "string"}
	for name, c := range map[string]struct {
		edit func(crd *conversion.CRD, spec fields)
		want string
	}{
		"v0.2.15": {func(*conversion.CRD, fields) {}, ""},
		"v0.2.14": {func(_ *conversion.CRD, spec fields) { delete(spec["pod"].Properties, "topologySpreadConstraints") }, ""},
		"v0.2.12": {func(_ *conversion.CRD, spec fields) {
			spec["volumes"].Items.Schema.Properties["ephemeral"].Properties["readOnly"] = text
		}, ""},
		"no schema": {func(crd *conversion.CRD, _ fields) { crd.Spec.Versions[0].Schema = nil }, ""},
		"with our version": {func(crd *conversion.CRD, _ fields) {
			if err := AddV2alpha1(crd, Route{URL: new("https://127.0.0.1/convert")}, ""); err != nil {
				t.Fatal(err)
			}
		}, ""},
		"a field of its own": {
			func(_ *conversion.CRD, spec fields) { spec["pod"].Properties["containerSecurityContext"] = text }, "spec.pod.containerSecurityContext",
		},
		"a newer Kubernetes": {
			func(_ *conversion.CRD, spec fields) { spec["volumes"].Items.Schema.Properties["image"] = text }, "spec.volumes.image",
		},
	} {
		edited := pravega.DeepCopy()
		c.edit(edited, edited.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties)
		if got := strings.Join(AddedFields(edited, pravega), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
