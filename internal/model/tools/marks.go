// Package tools describes the programs that apply manifests: what each writes on an object, and when it deletes one.
package tools

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The labels and annotations by which a tool names what an object belongs to.
const (
	HelmReleaseName      = "meta.helm.sh/release-name"
	HelmReleaseNamespace = "meta.helm.sh/release-namespace"
	FluxReleaseName      = "helm.toolkit.fluxcd.io/name"
	FluxReleaseNamespace = "helm.toolkit.fluxcd.io/namespace"
	ManagedBy            = "app.kubernetes.io/managed-by"

	kustomizationName      = "kustomize.toolkit.fluxcd.io/name"
	kustomizationNamespace = "kustomize.toolkit.fluxcd.io/namespace"
	argoTrackingID         = "argocd.argoproj.io/tracking-id"
	argoInstance           = "argocd.argoproj.io/instance"
	instance               = "app.kubernetes.io/instance"
)

// The tools' field managers. Flux uses the same ones whichever ServiceAccount it impersonates.
const (
	HelmManager          = "helm"
	FluxHelmManager      = "helm-controller"
	FluxKustomizeManager = "kustomize-controller"
	ArgoManager          = "argocd-controller"
	OlderArgoManager     = "argocd-application-controller"
)

// Before version 3, Argo CD tracks an object by a label that charts set too.
func isTrackedByInstance(stored *metav1.ObjectMeta) bool {
	isArgo := func(write metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(write.Manager, "argocd-") }
	return stored.Annotations[argoTrackingID] == "" && slices.ContainsFunc(stored.ManagedFields, isArgo)
}

// Added returns the keys that a tool adds to the manifest of a stored object. The label ManagedBy counts as added by Helm if
// the object has Helm's annotation too, or if the object is only a copy of the labels.
func Added(stored *metav1.ObjectMeta, hasOnlyLabels bool) (labels, annotations []string) {
	labels = []string{kustomizationName, kustomizationNamespace, FluxReleaseName, FluxReleaseNamespace, argoInstance}
	if isTrackedByInstance(stored) {
		labels = append(labels, instance)
	}
	if stored.Labels[ManagedBy] == "Helm" && (stored.Annotations[HelmReleaseName] != "" || hasOnlyLabels) {
		labels = append(labels, ManagedBy)
	}
	return labels, []string{HelmReleaseName, HelmReleaseNamespace, argoTrackingID, "argocd.argoproj.io/installation-id"}
}

// Owner names the tool or object that writes a stored object, or returns "". The closest owner wins, since Solr copies
// its own labels to its cluster, and Flux installs charts with Helm.
func Owner(stored *metav1.ObjectMeta) string {
	var controller, first metav1.OwnerReference
	for _, owner := range slices.Backward(stored.OwnerReferences) {
		if first = owner; owner.Controller != nil && *owner.Controller {
			controller = owner
		}
	}
	tracked, _, _ := strings.Cut(stored.Annotations[argoTrackingID], ":")
	application := cmp.Or(tracked, stored.Labels[argoInstance])
	if application == "" && isTrackedByInstance(stored) {
		application = stored.Labels[instance]
	}
	for _, owner := range []struct{ kind, namespace, name string }{
		{controller.Kind, "", controller.Name},
		{"Flux HelmRelease", stored.Labels[FluxReleaseNamespace], stored.Labels[FluxReleaseName]},
		{"Flux Kustomization", stored.Labels[kustomizationNamespace], stored.Labels[kustomizationName]},
		{"Argo CD Application", "", application},
		{"Helm release", stored.Annotations[HelmReleaseNamespace], stored.Annotations[HelmReleaseName]},
		{first.Kind, "", first.Name},
	} {
		if owner.name != "" {
			return owner.kind + " " + strings.TrimPrefix(owner.namespace+"/"+owner.name, "/")
		}
	}
	return stored.Labels[ManagedBy]
}
