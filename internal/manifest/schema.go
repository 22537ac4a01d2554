package manifest

import (
	_ "embed"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	schemavalidation "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/rest"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

// builtinCRD is generated from the operator's Go types by "make generate".
//
//go:embed builtin-crd.yaml
var builtinCRD []byte

// BuiltinCRD returns the CRD of operator v0.2.15, without descriptions.
func BuiltinCRD() (*conversion.CRD, error) {
	var crd conversion.CRD
	return &crd, yaml.Unmarshal(builtinCRD, &crd)
}

// Schema does to an object what the API server does before and between the webhooks.
type Schema struct {
	versions map[api.Version]func() (*versionSchema, error)
}

type versionSchema struct {
	props      *apiextensionsv1.JSONSchemaProps
	structural *structuralschema.Structural
	strategy   interface {
		rest.RESTCreateStrategy
		rest.RESTUpdateStrategy
	}
}

// NewSchema takes the operator's CRD, and derives v2alpha1 from it if that is needed.
func NewSchema(crd *conversion.CRD) (*Schema, error) {
	own, err := conversion.OwnSchema(crd)
	if err != nil {
		return nil, err
	}
	s := &Schema{map[api.Version]func() (*versionSchema, error){
		api.V1beta1: sync.OnceValues(func() (*versionSchema, error) { return compile(own, api.V1beta1) }),
		api.V2alpha1: sync.OnceValues(func() (*versionSchema, error) {
			derived, err := conversion.DeriveSchema(own)
			if err != nil {
				return nil, err
			}
			return compile(derived, api.V2alpha1)
		}),
	}}
	_, err = s.of(api.V1beta1)
	return s, err
}

func (s *Schema) of(version api.Version) (*versionSchema, error) { return s.versions[version]() }

func compile(props *apiextensionsv1.JSONSchemaProps, version api.Version) (*versionSchema, error) {
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(props, &internal, nil); err != nil {
		return nil, err
	}
	structural, structuralErr := structuralschema.NewStructural(&internal)
	validator, _, validatorErr := schemavalidation.NewSchemaValidator(&internal)
	if err := errors.Join(structuralErr, validatorErr); err != nil {
		return nil, fmt.Errorf("the CRD's schema is unusable: %w", err)
	}
	kind := schema.GroupVersionKind{Group: api.Group, Version: string(version), Kind: api.Kind}
	return &versionSchema{props, structural, customresource.NewStrategy(nil, true, kind, validator, nil, structural, &apiextensions.CustomResourceSubresourceStatus{}, nil, nil)}, nil
}

// coerce prunes an object and applies the schema's defaults. It returns the paths that it pruned.
func (s *versionSchema) coerce(object *unstructured.Unstructured) (unknown []string, err error) {
	metadata, found, unknown, err := objectmeta.GetObjectMetaWithOptions(object.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	unknown = append(unknown, pruning.PruneWithOptions(object.Object, s.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, s.structural)
	defaulting.Default(object.Object, s.structural)
	if err == nil && found {
		err = objectmeta.SetObjectMeta(object.Object, metadata)
	}
	return unknown, err
}
