package check

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	schemavalidation "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
)

// builtinCRD is generated from the operator's Go types by "make generate".
// Each command reads it, and as YAML that would take three times as long.
//
//go:embed builtin-crd.json
var builtinCRD []byte

// BuiltinCRD returns the CRD of operator v0.2.15, without descriptions.
func BuiltinCRD() (*conversion.CRD, error) {
	var crd conversion.CRD
	if err := json.Unmarshal(builtinCRD, &crd); err != nil {
		return nil, err
	}
	return &crd, nil
}

// Schema does to an object what the API server does before and between the webhooks.
type Schema struct {
	versions   map[api.Version]func() (*versionSchema, error)
	mergeTypes func() (managedfields.TypeConverter, error)
}

type versionSchema struct {
	version    api.Version
	props      *apiextensionsv1.JSONSchemaProps
	structural *structuralschema.Structural
	strategy   strategy
}

type strategy interface {
	rest.RESTCreateStrategy
	rest.RESTUpdateStrategy
}

// NewSchema takes the operator's CRD, and derives v2alpha1 from it if that is needed.
func NewSchema(crd *conversion.CRD) (*Schema, error) {
	own, err := conversion.OwnSchema(crd)
	if err != nil {
		return nil, err
	}
	s := &Schema{versions: map[api.Version]func() (*versionSchema, error){
		api.V1beta1: sync.OnceValues(func() (*versionSchema, error) { return compile(own, api.V1beta1) }),
		api.V2alpha1: sync.OnceValues(func() (*versionSchema, error) {
			derived, err := conversion.DeriveSchema(own)
			if err != nil {
				return nil, err
			}
			return compile(derived, api.V2alpha1)
		}),
	}}
	s.mergeTypes = sync.OnceValues(s.newMergeTypes)
	_, err = s.of(api.V1beta1)
	return s, err
}

func (s *Schema) of(version api.Version) (*versionSchema, error) { return s.versions[version]() }

func compile(props *apiextensionsv1.JSONSchemaProps, version api.Version) (*versionSchema, error) {
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(props, &internal, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(&internal)
	if err != nil {
		return nil, fmt.Errorf("the CRD's schema is unusable: %w", err)
	}
	strategy, err := newStrategy(&internal, structural, version)
	return &versionSchema{version, props, structural, strategy}, err
}

const namespaced = true

func newStrategy(props *apiextensions.JSONSchemaProps, structural *structuralschema.Structural, version api.Version) (strategy, error) {
	validator, _, err := schemavalidation.NewSchemaValidator(props)
	if err != nil {
		return nil, fmt.Errorf("the CRD's schema is unusable: %w", err)
	}
	kind := schema.GroupVersionKind{Group: api.Group, Version: string(version), Kind: api.Kind}
	status := &apiextensions.CustomResourceSubresourceStatus{}
	return customresource.NewStrategy(nil, namespaced, kind, validator, nil, structural, status, nil, nil), nil
}

// coerce returns a copy of an object that is pruned and has the schema's defaults, and the paths
// that it pruned. Both hold even with an error, which says that the metadata is malformed.
func (s *versionSchema) coerce(sent *unstructured.Unstructured) (kept *unstructured.Unstructured, unknown []fieldpath.Path, err error) {
	options := objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true}
	metadata, hasMetadata, unknownMetadata, err := objectmeta.GetObjectMetaWithOptions(sent.Object, options)
	if len(unknownMetadata) > 0 {
		index := indexPaths(sent.Object)
		for _, text := range unknownMetadata {
			unknown = append(unknown, index.path(text))
		}
	}
	kept = sent.DeepCopy()
	pruning.Prune(kept.Object, s.structural, true)
	unknown = appendPruned(unknown, nil, sent.Object, kept.Object)
	defaulting.PruneNonNullableNullsWithoutDefaults(kept.Object, s.structural)
	defaulting.Default(kept.Object, s.structural)
	if err != nil || !hasMetadata {
		return kept, unknown, err
	}
	return kept, unknown, objectmeta.SetObjectMeta(kept.Object, metadata)
}

// complete fills in what kubectl and the API server would.
func complete(object metav1.Object) {
	object.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
	if prefix := object.GetGenerateName(); object.GetName() == "" && prefix != "" {
		object.SetName(decoding.StandInName(prefix))
	}
	object.SetGeneration(1)
}

// validate takes objects in v1beta1. encodedOld is nil on a create.
func (s *versionSchema) validate(ctx context.Context, encoded, encodedOld []byte) (field.ErrorList, error) {
	strategy := s.strategy
	object, err := manifest.DecodeAs(encoded, s.version)
	if err != nil {
		return nil, err
	}
	complete(object)
	strategy.PrepareForCreate(ctx, object)
	onCreate := strategy.Validate(ctx, object)
	if encodedOld == nil {
		return onCreate, nil
	}
	old, err := manifest.DecodeAs(encodedOld, s.version)
	if err != nil {
		return nil, err
	}
	// An update keeps what was wrong before, but not in metadata, which is judged as on a create.
	object.SetResourceVersion("1")
	old.Object["metadata"] = object.Object["metadata"]
	delete(old.Object, "status")
	onUpdate := strategy.ValidateUpdate(ctx, object, old)
	inMetadata := func(e *field.Error) bool { return strings.HasPrefix(e.Field, "metadata") }
	elsewhere := func(e *field.Error) bool { return !inMetadata(e) }
	return append(slices.DeleteFunc(onCreate, elsewhere), slices.DeleteFunc(onUpdate, inMetadata)...), nil
}
