package differential

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	crdschema "github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
)

type schema = apiextensionsv1.JSONSchemaProps

// specSchema is the spec of a CRD, and the fields that it has beyond the operator's release.
type specSchema struct {
	schema
	added []fieldpath.Path
}

// releasedSpec has the fields of Kubernetes 1.24, with which operator v0.2.15 was built.
func releasedSpec() specSchema {
	return specSchema{schema: must(conversion.OwnSchema(must(crdschema.BuiltinCRD()))).Properties["spec"]}
}

// todaysSpec is what a fork gets by rebuilding the operator: here its Go types embed today's Kubernetes.
func todaysSpec() specSchema {
	spec := releasedSpec()
	spec.schema = spec.extend(spec.schema, reflect.TypeFor[v1beta1.ZookeeperClusterSpec](), nil)
	return spec
}

// extend adds to known the fields of a Go type that it lacks. A list's items are at index 0.
func (s *specSchema) extend(known schema, goType reflect.Type, at fieldpath.Path) schema {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	switch {
	case known.Items != nil:
		known.Items.Schema = new(s.extend(*known.Items.Schema, goType.Elem(), at.Index(0)))
	case known.Properties != nil:
		for _, field := range fieldpath.Fields(goType) {
			if property, ok := known.Properties[field.Name]; ok {
				known.Properties[field.Name] = s.extend(property, field.Type, at.Child(field.Name))
				continue
			}
			known.Properties[field.Name] = schemaOf(field.Type)
			s.added = append(s.added, at.Child(field.Name))
		}
	}
	return known
}

// schemaOf does what controller-gen would, except that it cannot read the markers in comments.
func schemaOf(goType reflect.Type) schema {
	intOrString := schema{XIntOrString: true, AnyOf: []schema{{Type: "integer"}, {Type: "string"}}}
	switch goType {
	case reflect.TypeFor[resource.Quantity]():
		intOrString.Pattern = `^[-+.\d]`
		return intOrString
	case reflect.TypeFor[intstr.IntOrString]():
		return intOrString
	}
	switch goType.Kind() {
	case reflect.Pointer:
		return schemaOf(goType.Elem())
	case reflect.String:
		return schema{Type: "string"}
	case reflect.Bool:
		return schema{Type: "boolean"}
	case reflect.Int32, reflect.Int64:
		return schema{Type: "integer", Format: goType.Kind().String()}
	case reflect.Slice:
		return schema{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(schemaOf(goType.Elem()))}}
	case reflect.Map:
		values := &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(schemaOf(goType.Elem()))}
		return schema{Type: "object", AdditionalProperties: values}
	case reflect.Struct:
		return schemaOfStruct(goType)
	}
	panic("no schema for " + goType.String())
}

func schemaOfStruct(goType reflect.Type) schema {
	object := schema{Type: "object", Properties: map[string]schema{}}
	for _, field := range fieldpath.Fields(goType) {
		object.Properties[field.Name] = schemaOf(field.Type)
		if tag := goType.FieldByIndex(field.Index).Tag.Get("json"); !strings.Contains(tag, ",omit") {
			object.Required = append(object.Required, field.Name)
		}
	}
	return object
}

func TestTodaysSpecHasTodaysFields(t *testing.T) {
	added := todaysSpec().added
	for _, want := range []string{"initContainers[0].restartPolicy", "volumes[0].image", "pod.securityContext.appArmorProfile"} {
		if !slices.ContainsFunc(added, fieldpath.Parse(want).Equal) {
			t.Errorf("%s is not among %v", want, added)
		}
	}
}
