package schema

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

func TestJSONSchema(t *testing.T) {
	schema, err := New(must(BuiltinCRD()))
	if err != nil {
		t.Fatal(err)
	}
	for _, strict := range []bool{true, false} {
		encoded, err := schema.JSONSchema(api.V2alpha1, strict)
		if err != nil {
			t.Fatal(err)
		}
		var root struct {
			Properties struct {
				Spec struct {
					AdditionalProperties *bool
					Properties           map[string]struct{ Type []string }
				}
			}
		}
		if err := json.Unmarshal(encoded, &root); err != nil {
			t.Fatal(err)
		}
		spec := root.Properties.Spec
		if isClosed := spec.AdditionalProperties != nil && !*spec.AdditionalProperties; isClosed != strict {
			t.Errorf("strict is %t, and the spec refuses unknown fields: %t", strict, isClosed)
		}
		if got := spec.Properties["clusterDomain"].Type; !slices.Equal(got, []string{"string", "null"}) {
			t.Errorf("clusterDomain is %q", got)
		}
	}
}
