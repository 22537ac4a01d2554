package conversion

import (
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

// CRD is a CustomResourceDefinition.
type CRD = apiextensionsv1.CustomResourceDefinition

// VersionOf returns one version of a CRD, or nil.
func VersionOf(crd *CRD, version api.Version) *apiextensionsv1.CustomResourceDefinitionVersion {
	for i := range crd.Spec.Versions {
		if crd.Spec.Versions[i].Name == string(version) {
			return &crd.Spec.Versions[i]
		}
	}
	return nil
}

// OwnSchema returns the v1beta1 schema of the operator's CRD, and refuses any other CRD.
func OwnSchema(crd *CRD) (*apiextensionsv1.JSONSchemaProps, error) {
	if crd.Spec.Group != api.Group || crd.Spec.Names.Kind != api.Kind {
		return nil, fmt.Errorf("the CRD %.100q is for another kind: want %s", crd.Name, api.CRDName)
	}
	own := VersionOf(crd, api.V1beta1)
	if own == nil || own.Schema == nil || own.Schema.OpenAPIV3Schema == nil {
		return nil, fmt.Errorf("the CRD has no schema for %s: use the one from operator v0.2.14 or later", api.V1beta1)
	}
	return own.Schema.OpenAPIV3Schema, nil
}

// WithV2alpha1 returns the operator's CRD with v2alpha1 derived from its v1beta1,
// converted by the given webhook. The storage version stays what it is.
func WithV2alpha1(crd *CRD, webhook apiextensionsv1.WebhookClientConfig) (*CRD, error) {
	schema, err := OwnSchema(crd)
	if err != nil {
		return nil, err
	}
	for _, version := range crd.Spec.Versions {
		if _, err := api.ParseVersion(version.Name); err != nil {
			return nil, fmt.Errorf("the CRD has a version %.80q, which this webhook cannot convert", version.Name)
		}
	}
	derived := VersionOf(crd, api.V1beta1).DeepCopy()
	if derived.Schema.OpenAPIV3Schema, err = DeriveSchema(schema); err != nil {
		return nil, err
	}
	existing := VersionOf(crd, api.V2alpha1)
	derived.Name, derived.Served, derived.Storage = string(api.V2alpha1), true, existing != nil && existing.Storage
	swapJSONPaths(derived)

	both := WithoutV2alpha1(crd)
	both.Spec.Versions = append(both.Spec.Versions, *derived)
	both.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook:  &apiextensionsv1.WebhookConversion{ClientConfig: &webhook, ConversionReviewVersions: []string{"v1"}},
	}
	return both, nil
}

func swapJSONPaths(version *apiextensionsv1.CustomResourceDefinitionVersion) {
	for i := range version.AdditionalPrinterColumns {
		column := &version.AdditionalPrinterColumns[i]
		column.JSONPath = swapBelow("", column.JSONPath)
	}
	for i := range version.SelectableFields {
		selectable := &version.SelectableFields[i]
		selectable.JSONPath = swapBelow("", selectable.JSONPath)
	}
}

// WithoutV2alpha1 returns the CRD as the operator ships it: one version, and no webhook.
func WithoutV2alpha1(crd *CRD) *CRD {
	plain := crd.DeepCopy()
	plain.Spec.Versions = slices.DeleteFunc(plain.Spec.Versions,
		func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return v.Name == string(api.V2alpha1)
		})
	plain.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
	return plain
}

// WebhookOf returns where a CRD's conversion goes. It is empty without a webhook.
func WebhookOf(crd *CRD) apiextensionsv1.WebhookClientConfig {
	if c := crd.Spec.Conversion; c != nil && c.Webhook != nil && c.Webhook.ClientConfig != nil {
		return *c.Webhook.ClientConfig
	}
	return apiextensionsv1.WebhookClientConfig{}
}
