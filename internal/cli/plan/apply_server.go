package plan

import (
	"cmp"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
)

// The field manager's error ends with the field's value, which may be a password.
var badValue = regexp.MustCompile(`, got .*`)

// applyServerSide runs the API server's own field manager.
func applyServerSide(
	types managedfields.TypeConverter, stored, sent *unstructured.Unstructured, manager string,
) (*unstructured.Unstructured, error) {
	kind := sent.GroupVersionKind()
	fields, err := managedfields.NewDefaultCRDFieldManager(
		types, clusterScheme{}, clusterScheme{}, clusterScheme{}, kind, kind.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	sent.SetManagedFields(nil)
	const force = true
	merged, err := fields.Apply(stored, sent, manager, force)
	if err != nil {
		return nil, fmt.Errorf("cannot apply it to the stored object: %s", badValue.ReplaceAllString(err.Error(), ""))
	}
	result := merged.(*unstructured.Unstructured)
	result.SetManagedFields(nil)
	delete(result.Object, "status")
	return result, nil
}

// newMergeTypes has both versions, since each manager's fields are recorded in the one that it wrote.
func newMergeTypes(crd *schema.Schema) (managedfields.TypeConverter, error) {
	models := map[string]*spec.Schema{}
	for _, version := range []api.Version{api.V1beta1, api.V2alpha1} {
		compiled, err := crd.Of(version)
		if err != nil {
			return nil, err
		}
		model := compiled.Structural.ToKubeOpenAPI()
		kind := map[string]any{"group": api.Group, "version": string(version), "kind": api.Kind}
		model.AddExtension("x-kubernetes-group-version-kind", []any{kind})
		models[string(version)] = model
	}
	// The stored object may be of a newer CRD than the one given.
	const preserveUnknownFields = true
	return managedfields.NewTypeConverter(models, preserveUnknownFields)
}

// clusterScheme implements only the methods of runtime.Scheme that a field manager calls.
type clusterScheme struct{ runtime.ObjectConvertor }

func (clusterScheme) Default(runtime.Object) {}

func (clusterScheme) New(kind kubeschema.GroupVersionKind) (runtime.Object, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object, nil
}

func (clusterScheme) ConvertToVersion(object runtime.Object, to runtime.GroupVersioner) (runtime.Object, error) {
	from := object.GetObjectKind().GroupVersionKind()
	kind, _ := to.KindForGroupVersionKinds([]kubeschema.GroupVersionKind{from})
	if cmp.Or(kind, from) == from {
		return object.DeepCopyObject(), nil
	}
	version, err := api.ParseAPIVersion(kind.GroupVersion().String())
	if err != nil {
		return nil, err
	}
	encoded, err := object.(*unstructured.Unstructured).MarshalJSON()
	if err != nil {
		return nil, err
	}
	return conversion.DecodeAs(encoded, version)
}
