// Package crd manages the operator's CRD: it adds v2alpha1, keeps that version in place and exports the result. The package
// also describes the versions of any CRD.
package crd

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

const (
	// RetiredAnnotation on the CRD makes a Keeper leave v2alpha1 out.
	RetiredAnnotation = "webhook.zookeeper.pravega.io/retired"
	injectAnnotation  = "cert-manager.io/inject-ca-from"
	noticeAnnotation  = "webhook.zookeeper.pravega.io/notice"

	// BeforeUninstall is the advice that keeps the CRD from pointing at a webhook that is gone.
	BeforeUninstall = "before you uninstall zookeeper-webhook, run: webhook migrate --to v1beta1 --retire"
)

// Route is how the API server reaches /convert.
type Route = apiextensionsv1.WebhookClientConfig

// AddV2alpha1 gives the operator's CRD its second version. injectCAFrom names a cert-manager Certificate, or is empty. A CRD
// that differs only in descriptions is not changed, because "webhook crd" trims them and its output must stay as it was
// applied.
func AddV2alpha1(crd *conversion.CRD, route Route, injectCAFrom string) error {
	both, err := twoVersions(crd, route, injectCAFrom)
	if err != nil {
		return err
	}
	sameInjection := crd.Annotations[injectAnnotation] == both.Annotations[injectAnnotation]
	if !sameInjection || !equality.Semantic.DeepEqual(bareSpec(crd), bareSpec(both)) {
		*crd = *both
	}
	return nil
}

// RemoveV2alpha1 undoes AddV2alpha1.
func RemoveV2alpha1(crd *conversion.CRD) {
	*crd = *conversion.WithoutV2alpha1(crd)
	delete(crd.Annotations, noticeAnnotation)
	delete(crd.Annotations, injectAnnotation)
}

// IsRetired reports whether "migrate --retire" has marked the CRD.
func IsRetired(crd *conversion.CRD) bool { return crd.Annotations[RetiredAnnotation] != "" }

func twoVersions(crd *conversion.CRD, route Route, injectCAFrom string) (*conversion.CRD, error) {
	both, err := conversion.WithV2alpha1(crd, route)
	if err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&both.ObjectMeta, noticeAnnotation, BeforeUninstall)
	if injectCAFrom != "" {
		metav1.SetMetaDataAnnotation(&both.ObjectMeta, injectAnnotation, injectCAFrom)
	}
	return both, nil
}

// bareSpec returns the CRD's spec with its versions sorted and its descriptions removed.
func bareSpec(crd *conversion.CRD) *apiextensionsv1.CustomResourceDefinitionSpec {
	spec := crd.Spec.DeepCopy()
	slices.SortFunc(spec.Versions, compareVersions)
	for _, version := range spec.Versions {
		if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
			conversion.TrimDescriptions(version.Schema.OpenAPIV3Schema, -1)
		}
	}
	return spec
}

// Manifest is a CRD without the status and the metadata that only an API server gives it.
type Manifest struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta                            `json:"metadata"`
	Spec            apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
}

// Export returns what the install would write, as a manifest that "kubectl apply" accepts.
func Export(crd *conversion.CRD, install Install) (*Manifest, error) {
	both, err := twoVersions(crd, install.route(), install.InjectCAFrom)
	if err != nil {
		return nil, err
	}
	delete(both.Annotations, corev1.LastAppliedConfigAnnotation)
	delete(both.Annotations, RetiredAnnotation)
	delete(both.Annotations, handOverAnnotation)
	both.ObjectMeta = metav1.ObjectMeta{Name: both.Name, Labels: both.Labels, Annotations: both.Annotations}
	if err := conversion.FitClientSideApply(both); err != nil {
		return nil, err
	}
	return &Manifest{
		TypeMeta: metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		Metadata: both.ObjectMeta,
		Spec:     both.Spec,
	}, nil
}

// CountV2alpha1Managed counts the clusters whose managedFields name v2alpha1. Server-side apply would fail on them
// without that version.
func CountV2alpha1Managed(ctx context.Context, client *kube.Client) (int, error) {
	count := 0
	err := client.EachMetadataPage(ctx, kube.Clusters(api.V1beta1), metav1.NamespaceAll, func(page []metav1.PartialObjectMetadata) error {
		for i := range page {
			if conversion.HasV2alpha1Manager(page[i].ManagedFields) {
				count++
			}
		}
		return nil
	})
	return count, err
}
