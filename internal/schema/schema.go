// Package schema does to a ZookeeperCluster what the API server does by the CRD's schema, with the API server's
// own code: it prunes unknown fields and validates the rest. It also exports JSON Schemas for editors.
package schema

import (
	"cmp"
	_ "embed"
	"encoding/json"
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
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// builtinCRD is generated from the operator's Go types by "make generate".
// Every command parses the CRD, and YAML would take three times as long as JSON.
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

// Schema is the schema of a CRD, in both API versions. Goroutines may share it.
type Schema struct {
	versions map[api.Version]func() (*Version, error)
}

// Version is the schema of one API version.
type Version struct {
	Name       api.Version
	Structural *structuralschema.Structural

	props    *apiextensionsv1.JSONSchemaProps
	strategy strategy
}

type strategy interface {
	rest.RESTCreateStrategy
	rest.RESTUpdateStrategy
}

// New takes the operator's CRD. It derives v2alpha1 when that is first needed.
func New(crd *conversion.CRD) (*Schema, error) {
	own, err := conversion.OwnSchema(crd)
	if err != nil {
		return nil, err
	}
	s := &Schema{versions: map[api.Version]func() (*Version, error){
		api.V1beta1: sync.OnceValues(func() (*Version, error) { return compile(own, api.V1beta1) }),
		api.V2alpha1: sync.OnceValues(func() (*Version, error) {
			derived, err := conversion.DeriveSchema(own)
			if err != nil {
				return nil, err
			}
			return compile(derived, api.V2alpha1)
		}),
	}}
	_, err = s.Of(api.V1beta1)
	return s, err
}

// Of returns the schema of one version. It fails if the CRD cannot have that version.
func (s *Schema) Of(version api.Version) (*Version, error) { return s.versions[version]() }

func compile(props *apiextensionsv1.JSONSchemaProps, version api.Version) (*Version, error) {
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(props, &internal, nil); err != nil {
		return nil, err
	}
	structural, structuralErr := structuralschema.NewStructural(&internal)
	validator, _, validatorErr := schemavalidation.NewSchemaValidator(&internal)
	if err := cmp.Or(structuralErr, validatorErr); err != nil {
		return nil, fmt.Errorf("the CRD's schema is unusable: %w", err)
	}
	const namespaced = true
	kind, status := version.Kind(), &apiextensions.CustomResourceSubresourceStatus{}
	strategy := customresource.NewStrategy(nil, namespaced, kind, validator, nil, structural, status, nil, nil)
	return &Version{version, structural, props, strategy}, nil
}

// Prune returns a copy of an object without its unknown fields and with the schema's defaults, and the
// paths that it removed. Both are valid even with an error, which means that the metadata is malformed.
func (v *Version) Prune(sent *unstructured.Unstructured) (kept *unstructured.Unstructured, unknown []fieldpath.Path, err error) {
	options := objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true}
	metadata, hasMetadata, unknownMetadata, err := objectmeta.GetObjectMetaWithOptions(sent.Object, options)
	if len(unknownMetadata) > 0 {
		index := indexPaths(sent.Object)
		for _, text := range unknownMetadata {
			unknown = append(unknown, index.path(text))
		}
	}
	kept = sent.DeepCopy()
	tracking := structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	if len(pruning.PruneWithOptions(kept.Object, v.Structural, true, tracking)) > 0 {
		unknown = appendPruned(unknown, nil, sent.Object, kept.Object)
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(kept.Object, v.Structural)
	defaulting.Default(kept.Object, v.Structural)
	if err != nil || !hasMetadata {
		return kept, unknown, err
	}
	return kept, unknown, objectmeta.SetObjectMeta(kept.Object, metadata)
}
