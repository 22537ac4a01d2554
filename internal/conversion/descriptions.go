package conversion

import (
	"encoding/json"
	"errors"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

// TrimDescriptions removes the descriptions that lie more than depth fields below a schema.
func TrimDescriptions(schema *apiextensionsv1.JSONSchemaProps, depth int) {
	if depth < 0 {
		schema.Description = ""
	}
	for name, property := range schema.Properties {
		TrimDescriptions(&property, depth-1)
		schema.Properties[name] = property
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		TrimDescriptions(schema.Items.Schema, depth)
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil {
		TrimDescriptions(schema.AdditionalProperties.Schema, depth)
	}
}

const (
	// This reaches every field of the operator's own, and so every renamed one.
	ownFieldsDepth = 3
	deepestSchema  = 12
	// Room for the annotations that kubectl and GitOps tools add.
	annotationReserve = 4 << 10
)

// FitClientSideApply trims a two-version CRD until it fits the annotation in which
// "kubectl apply" keeps a copy. The deepest descriptions go first, v2alpha1's before the operator's.
func FitClientSideApply(crd *CRD) error {
	fits := func() bool {
		// kubectl encodes the copy with this package, which escapes more than others.
		encoded, err := json.Marshal(crd)
		return err == nil && len(encoded) <= validation.TotalAnnotationSizeLimitB-annotationReserve
	}
	for _, shallowest := range []int{ownFieldsDepth, -1} {
		for _, version := range []api.Version{api.V2alpha1, api.V1beta1} {
			for depth := deepestSchema; depth >= shallowest; depth-- {
				if fits() {
					return nil
				}
				TrimDescriptions(VersionOf(crd, version).Schema.OpenAPIV3Schema, depth)
			}
		}
	}
	if fits() {
		return nil
	}
	return errors.New("even without descriptions the CRD is too large for client-side apply")
}
