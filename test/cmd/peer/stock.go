package main

import (
	"context"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	conversionwebhook "sigs.k8s.io/controller-runtime/pkg/webhook/conversion"
)

func registerStock(server webhook.Server) {
	typed, versioned := runtime.NewScheme(), runtime.NewScheme()
	utilruntime.Must(v1beta1.AddToScheme(typed))
	versioned.AddKnownTypeWithName(v1beta1.GroupVersion.WithKind("ZookeeperCluster"), &hub{})
	v2alpha1 := schema.GroupVersion{Group: v1beta1.GroupVersion.Group, Version: "v2alpha1"}
	versioned.AddKnownTypeWithName(v2alpha1.WithKind("ZookeeperCluster"), &spoke{})
	server.Register("/mutate", admission.WithDefaulter[*v1beta1.ZookeeperCluster](typed, stock{}))
	server.Register("/validate", admission.WithValidator[*v1beta1.ZookeeperCluster](typed, stock{}))
	server.Register("/convert", conversionwebhook.NewWebhookHandler(versioned, conversionwebhook.NewRegistry()))
}

type stock struct{}

func (stock) Default(_ context.Context, z *v1beta1.ZookeeperCluster) error {
	z.WithDefaults()
	return nil
}

func (stock) ValidateCreate(context.Context, *v1beta1.ZookeeperCluster) (admission.Warnings, error) {
	return nil, nil
}

func (stock) ValidateUpdate(_ context.Context, _, _ *v1beta1.ZookeeperCluster) (admission.Warnings, error) {
	return nil, nil
}

func (stock) ValidateDelete(context.Context, *v1beta1.ZookeeperCluster) (admission.Warnings, error) {
	return nil, nil
}

type hub struct{ v1beta1.ZookeeperCluster }

func (*hub) Hub() {}

func (h *hub) DeepCopyObject() runtime.Object { return &hub{*h.DeepCopy()} }

// spoke renames only the top level of the spec, which if anything flatters the stock webhook.
type spoke struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		v1beta1.ZookeeperClusterSpec `json:",inline"`
		ExtraContainers              []corev1.Container `json:"extraContainers,omitempty"`
		CommonLabels                 map[string]string  `json:"commonLabels,omitempty"`
	} `json:"spec"`
	Status v1beta1.ZookeeperClusterStatus `json:"status"`
}

var _ conversion.Convertible = (*spoke)(nil)

func (s *spoke) DeepCopyObject() runtime.Object {
	var via hub
	_ = s.ConvertTo(&via)
	copied := &spoke{TypeMeta: s.TypeMeta}
	_ = copied.ConvertFrom(via.DeepCopyObject().(*hub))
	return copied
}

func (s *spoke) ConvertFrom(from conversion.Hub) error {
	h := from.(*hub)
	s.ObjectMeta, s.Spec.ZookeeperClusterSpec, s.Status = h.ObjectMeta, h.Spec, h.Status
	s.Spec.ExtraContainers, s.Spec.CommonLabels, s.Spec.Containers, s.Spec.Labels = h.Spec.Containers, h.Spec.Labels, nil, nil
	return nil
}

func (s *spoke) ConvertTo(to conversion.Hub) error {
	h := to.(*hub)
	h.ObjectMeta, h.Spec, h.Status = s.ObjectMeta, s.Spec.ZookeeperClusterSpec, s.Status
	h.Spec.Containers, h.Spec.Labels = s.Spec.ExtraContainers, s.Spec.CommonLabels
	return nil
}
