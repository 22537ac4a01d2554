package crd

import (
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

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
