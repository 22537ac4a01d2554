package installed

import (
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
)

func TestAForkGetsOnlyTheChosenImage(t *testing.T) {
	pravega, err := schema.BuiltinCRD()
	if err != nil {
		t.Fatal(err)
	}
	fork := pravega.DeepCopy()
	fork.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["own"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	forPravega, chosen := defaulting.Image{Repository: "a", Tag: "b"}, defaulting.Image{Tag: "b"}
	o := NewOperator(forPravega, chosen)
	for i, step := range []struct {
		crd  *apiextensionsv1.CustomResourceDefinition
		note string
		want defaulting.Image
	}{{pravega, "", forPravega}, {fork, "is a fork's", chosen}, {fork, "", chosen}, {pravega, "Pravega's again", forPravega}} {
		note, err := o.See(step.crd)
		if err != nil || !strings.Contains(note, step.note) || (note == "") != (step.note == "") || o.Current() != step.want {
			t.Errorf("step %d: %v, %q, %+v", i, err, note, o.Current())
		}
	}
}
