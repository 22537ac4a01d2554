package operators

import (
	"context"

	"github.com/fluxcd/pkg/ssa"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// fluxEngine is Flux's own, set up as kustomize-controller does.
func fluxEngine(c client.Client) *ssa.ResourceManager {
	return ssa.NewResourceManager(c, nil, ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
}

const kustomization, kustomizationNamespace = "apps", "flux-system"

// PruneAsFlux deletes an object that ApplyAsFlux has applied, as when its manifest is removed.
func PruneAsFlux(ctx context.Context, c client.Client, object *unstructured.Unstructured) error {
	engine, options := fluxEngine(c), ssa.DefaultDeleteOptions()
	options.Inclusions = engine.GetOwnerLabels(kustomization, kustomizationNamespace)
	_, err := engine.DeleteAll(ctx, []*unstructured.Unstructured{object}, options)
	return err
}

// ApplyAsFlux applies an object as a Flux Kustomization does.
func ApplyAsFlux(ctx context.Context, c client.Client, object *unstructured.Unstructured) error {
	engine := fluxEngine(c)
	object = object.DeepCopy()
	engine.SetOwnerLabels([]*unstructured.Unstructured{object}, kustomization, kustomizationNamespace)
	options := ssa.DefaultApplyOptions()
	options.Cleanup = ssa.ApplyCleanupOptions{
		Annotations: []string{corev1.LastAppliedConfigAnnotation},
		FieldManagers: []ssa.FieldManager{
			{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
			{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
			{Name: "before-first-apply", OperationType: metav1.ManagedFieldsOperationUpdate},
		},
	}
	_, err := engine.Apply(ctx, object, options)
	return err
}
