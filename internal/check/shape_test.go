package check

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sortedTexts(violations field.ErrorList) (texts []string) {
	for _, violation := range violations {
		texts = append(texts, violation.Error())
	}
	slices.Sort(texts)
	return texts
}

// compareWithKubernetes has a schema do its work with its shape and without, and reports whether the shape admits the object.
func compareWithKubernetes(t rapid.TB, schema *versionSchema, sent *unstructured.Unstructured, old []byte) bool {
	shapeless := *schema
	shapeless.shape = nil
	kept, unknown, err := schema.coerce(sent)
	wantKept, wantUnknown, wantErr := shapeless.coerce(sent)
	if !reflect.DeepEqual(kept, wantKept) || !reflect.DeepEqual(unknown, wantUnknown) || (err == nil) != (wantErr == nil) {
		t.Fatalf("%v\nbecomes %v without %v, not %v without %v", sent, kept, unknown, wantKept, wantUnknown)
	}
	if err != nil {
		return false
	}
	encoded := must(manifest.EncodeAs(kept, api.V1beta1))
	got := sortedTexts(must(schema.validate(context.Background(), encoded, old)))
	want := sortedTexts(must(shapeless.validate(context.Background(), encoded, old)))
	if !slices.Equal(got, want) {
		t.Fatalf("%s\nhas the violations %q, not %q", encoded, got, want)
	}
	return schema.shape.admits(must(kept.MarshalJSON()))
}

var oddValues = []any{
	nil, true, "", "1Gi", "1GB", "Retain", "TCP", int64(0), int64(1), int64(-1), int64(1<<31 - 1), int64(1 << 31), int64(-1<<31 - 1), 1.5, 1e30,
	[]any{}, []any{nil}, []any{"a", "a"}, map[string]any{}, map[string]any{"unknown": "a"},
}

// nearly draws a value that fits a schema in most places.
func nearly(t *rapid.T, schema *structuralschema.Structural) any {
	isOdd := rapid.IntRange(0, 29).Draw(t, "odd") == 7
	switch {
	case isOdd:
		return rapid.SampledFrom(oddValues).Draw(t, "value")
	case schema.Items != nil:
		item := nearly(t, schema.Items)
		return []any{item, item}[:rapid.IntRange(0, 2).Draw(t, "items")]
	case schema.AdditionalProperties != nil:
		return map[string]any{"key": nearly(t, schema.AdditionalProperties.Structural)}
	case len(schema.Properties) > 0:
		names := rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(schema.Properties))), 1, 3).Draw(t, "names")
		if schema.ValueValidation != nil && rapid.IntRange(0, 9).Draw(t, "incomplete") != 7 {
			names = append(names, schema.ValueValidation.Required...)
		}
		fields := map[string]any{}
		for _, name := range names {
			fields[name] = nearly(t, new(schema.Properties[name]))
		}
		return fields
	case schema.Type == "integer":
		return rapid.SampledFrom([]int64{1, 3, 0, -1, 1 << 31}).Draw(t, "number")
	case schema.Type == "boolean":
		return true
	}
	return rapid.SampledFrom([]string{"1Gi", "Retain", "1"}).Draw(t, "text")
}

func clusterWith(version api.Version, name string, spec any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": version.APIVersion(), "kind": api.Kind, "metadata": map[string]any{"name": name}, "spec": spec,
	}}
}

func TestAShapeChangesNoResult(t *testing.T) {
	admitted := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		schema := must(must(builtinSchema()).of(rapid.SampledFrom([]api.Version{api.V1beta1, api.V2alpha1}).Draw(t, "version")))
		name := rapid.SampledFrom([]string{"zk", "Not_A_Name", ""}).Draw(t, "name")
		old := rapid.SampledFrom([][]byte{nil, fixtures.Cluster("spec: {replicas: 0}")}).Draw(t, "old")
		admitted[compareWithKubernetes(t, schema, clusterWith(schema.version, name, nearly(t, new(schema.structural.Properties["spec"]))), old)]++
	})
	if admitted[true] < 100 || admitted[false] < 100 {
		t.Errorf("too few objects take each of the two ways: %v", admitted)
	}
}

func TestAShapeChangesNoResultUnderAForksSchema(t *testing.T) {
	for _, spec := range []string{
		`{type: string, maxLength: 2}`, `{type: string, format: date}`, `{type: string, enum: [TCP, 1]}`, `{type: string, pattern: "("}`,
		`{type: integer, enum: [1]}`, `{type: integer, minimum: 0, exclusiveMinimum: true}`, `{type: integer, maximum: 0}`,
		`{type: integer, minimum: 0.5}`, `{type: integer, format: int32, maximum: 1e12}`, `{type: integer, multipleOf: 2}`, `{type: number}`,
		`{x-kubernetes-int-or-string: true, minimum: 1}`, `{x-kubernetes-int-or-string: true, anyOf: [{type: integer}]}`,
		`{x-kubernetes-int-or-string: true, enum: [TCP]}`, `{type: boolean, enum: [false]}`, `{type: string, nullable: true, default: a}`,
		`{type: string, not: {enum: [TCP]}}`, `{type: array, items: {type: string}, minItems: 1}`,
		`{type: array, items: {type: string}, x-kubernetes-list-type: set}`, `{type: object, required: [unknown, other]}`,
		`{type: object, additionalProperties: false}`, `{type: object, additionalProperties: {type: integer}}`,
		`{type: object, x-kubernetes-preserve-unknown-fields: true}`, `{type: object, x-kubernetes-embedded-resource: true}`,
		`{type: object, properties: {a: {type: string, default: b}}}`, `{type: string, x-kubernetes-validations: [{rule: "self == 'TCP'"}]}`,
	} {
		t.Run(spec, func(t *testing.T) {
			var props apiextensionsv1.JSONSchemaProps
			const others = `apiVersion: {type: string}, kind: {type: string}, metadata: {type: object}`
			if err := yaml.Unmarshal([]byte(`{type: object, properties: {`+others+`, spec: `+spec+`}}`), &props); err != nil {
				t.Fatal(err)
			}
			schema := must(compile(&props, api.V1beta1))
			for _, value := range oddValues {
				compareWithKubernetes(t, schema, clusterWith(api.V1beta1, "zk", value), nil)
			}
		})
	}
}

func TestAShapeChangesNoResultOnMetadata(t *testing.T) {
	schema := must(must(builtinSchema()).of(api.V1beta1))
	for _, metadata := range []string{
		`{namespace: a, labels: {a: ""}, annotations: {a: b}}`, `{namespace: ""}`, `{labels: {}}`, `{annotations: null}`, `{name: 1}`,
		`{name: "", generateName: zk-}`, `{name: "", generateName: "-"}`, `{namespace: Not.One}`, `{generation: -1}`, `{unknown: 1}`,
		`{labels: {"a b": "c d", e: null}}`, `{labels: {a: 1}}`, `{annotations: {"/": a}}`, `{finalizers: [orphan, foregroundDeletion, "a b"]}`,
		`{ownerReferences: [{name: a, controller: true}, {controller: true}]}`, `{managedFields: [{operation: None, fieldsV1: {}}]}`,
		`{deletionTimestamp: "2020-01-01T00:00:00Z", deletionGracePeriodSeconds: -1, creationTimestamp: null}`,
	} {
		for _, old := range [][]byte{nil, fixtures.Cluster("spec: {}")} {
			compareWithKubernetes(t, schema, must(manifest.DecodeAs(fixtures.Cluster("metadata: "+metadata), api.V1beta1)), old)
		}
	}
}

func TestAUsualClusterLeavesNoDoubt(t *testing.T) {
	stored := must(manifest.DecodeAs(fixtures.Payload("object-typical"), api.V1beta1))
	delete(stored.Object, "status")
	shape := must(must(builtinSchema()).of(api.V1beta1)).shape
	if !shape.leavesAlone(stored.Object) || !shape.admits(must(stored.MarshalJSON())) {
		t.Error("it takes the slow way")
	}
}
