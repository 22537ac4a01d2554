// Package plugins runs the code of Kubernetes' admission plugins on a cluster's children,
// with a snapshot in place of the API server's caches.
package plugins

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/kubernetes/pkg/apis/core"
	coreapi "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// DefaultPod returns a pod as the mutating plugins leave it, in their order: a limit
// becomes the request, LimitRanges fill what is left, and the default priority is set.
func DefaultPod(sent *corev1.Pod, around *state.Snapshot) *corev1.Pod {
	pod := *sent
	pod.Spec.Containers = defaultContainers(sent.Spec.Containers, around)
	pod.Spec.InitContainers = defaultContainers(sent.Spec.InitContainers, around)
	var chosen *schedulingv1.PriorityClass
	for class := range state.PriorityClasses.All(around) {
		if class.GlobalDefault && (chosen == nil || class.Value < chosen.Value) {
			chosen = class
		}
	}
	if chosen != nil {
		pod.Spec.PriorityClassName, pod.Spec.Priority = chosen.Name, &chosen.Value
	}
	return &pod
}

func defaultContainers(sent []corev1.Container, around *state.Snapshot) []corev1.Container {
	containers := slices.Clone(sent)
	for i := range containers {
		containers[i].Resources = DefaultResources(containers[i].Resources, around)
	}
	return containers
}

// DefaultResources is DefaultPod for the resources of one container.
func DefaultResources(written corev1.ResourceRequirements, around *state.Snapshot) (resources corev1.ResourceRequirements) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: *written.DeepCopy()}}}}
	coreapi.SetDefaults_Pod(pod)
	if state.LimitRanges.Count(around) == 0 {
		return pod.Spec.Containers[0].Resources
	}
	internal := internalPod(pod)
	for limits := range state.LimitRanges.All(around) {
		must(limitranger.PodMutateLimitFunc(limits, internal))
	}
	must(coreapi.Convert_core_ResourceRequirements_To_v1_ResourceRequirements(&internal.Spec.Containers[0].Resources, &resources, nil))
	return resources
}

func internalPod(pod *corev1.Pod) *core.Pod {
	var internal core.Pod
	must(coreapi.Convert_v1_PodSpec_To_core_PodSpec(&pod.Spec, &internal.Spec, nil))
	return &internal
}

func must(err error) {
	if err != nil {
		panic(fmt.Sprintf("Kubernetes fails on its own types: %v", err))
	}
}

// DefaultClass returns the StorageClass of a claim that names none, or nil. Of several, the newest wins.
func DefaultClass(around *state.Snapshot) (chosen *storagev1.StorageClass) {
	for class := range state.StorageClasses.All(around) {
		isDefault := slices.ContainsFunc(state.DefaultClassAnnotations, func(key string) bool { return class.Annotations[key] == "true" })
		if isDefault && (chosen == nil || chosen.CreationTimestamp.Before(&class.CreationTimestamp)) {
			chosen = class
		}
	}
	return chosen
}

// NamesClass reports whether a claim chooses its class, or chooses to have none.
func NamesClass(claim *corev1.PersistentVolumeClaim) bool {
	return storagehelpers.PersistentVolumeClaimHasClass(claim)
}

// ClassOf returns the name of a claim's class, or "".
func ClassOf(claim *corev1.PersistentVolumeClaim) string {
	return storagehelpers.GetPersistentVolumeClaimClass(claim)
}

// DefaultClaim returns a claim with the default class, unless it names one.
func DefaultClaim(sent *corev1.PersistentVolumeClaim, around *state.Snapshot) *corev1.PersistentVolumeClaim {
	claim := *sent
	if class := DefaultClass(around); class != nil && !NamesClass(sent) {
		claim.Spec.StorageClassName = &class.Name
	}
	return &claim
}

// DefaultService returns a copy of a Service with Kubernetes' defaults.
func DefaultService(sent *corev1.Service) *corev1.Service {
	service := sent.DeepCopy()
	coreapi.SetObjectDefaults_Service(service)
	return service
}
