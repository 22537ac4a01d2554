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
func DefaultPod(sent *corev1.Pod, snapshot *state.Snapshot) *corev1.Pod {
	pod := *sent
	pod.Spec.Containers = defaultContainers(sent.Spec.Containers, snapshot)
	pod.Spec.InitContainers = defaultContainers(sent.Spec.InitContainers, snapshot)
	var chosen *schedulingv1.PriorityClass
	for class := range state.PriorityClasses.All(snapshot) {
		if class.GlobalDefault && (chosen == nil || class.Value < chosen.Value) {
			chosen = class
		}
	}
	if chosen != nil {
		pod.Spec.PriorityClassName, pod.Spec.Priority = chosen.Name, &chosen.Value
	}
	return &pod
}

func defaultContainers(sent []corev1.Container, snapshot *state.Snapshot) []corev1.Container {
	containers := slices.Clone(sent)
	for i := range containers {
		containers[i].Resources = DefaultResources(containers[i].Resources, snapshot)
	}
	return containers
}

// DefaultResources is DefaultPod for the resources of one container.
func DefaultResources(written corev1.ResourceRequirements, snapshot *state.Snapshot) (resources corev1.ResourceRequirements) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: *written.DeepCopy()}}}}
	coreapi.SetDefaults_Pod(pod)
	if state.LimitRanges.Count(snapshot) == 0 {
		return pod.Spec.Containers[0].Resources
	}
	internal := internalPod(pod)
	for limits := range state.LimitRanges.All(snapshot) {
		must(limitranger.PodMutateLimitFunc(limits, internal))
	}
	must(coreapi.Convert_core_ResourceRequirements_To_v1_ResourceRequirements(&internal.Spec.Containers[0].Resources,
		&resources, nil))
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

// DefaultClass returns the StorageClass of a PVC that names none, or nil. Of several, the newest wins.
func DefaultClass(snapshot *state.Snapshot) (chosen *storagev1.StorageClass) {
	for class := range state.StorageClasses.All(snapshot) {
		isDefault := slices.ContainsFunc(state.DefaultClassAnnotations,
			func(key string) bool { return class.Annotations[key] == "true" })
		if isDefault && (chosen == nil || chosen.CreationTimestamp.Before(&class.CreationTimestamp)) {
			chosen = class
		}
	}
	return chosen
}

// NamesClass reports whether a PVC sets its StorageClass, even if to "".
func NamesClass(pvc *corev1.PersistentVolumeClaim) bool {
	return storagehelpers.PersistentVolumeClaimHasClass(pvc)
}

// ClassOf returns the name of a PVC's class, or "".
func ClassOf(pvc *corev1.PersistentVolumeClaim) string {
	return storagehelpers.GetPersistentVolumeClaimClass(pvc)
}

// DefaultPVC returns a PVC with the default class, unless it names one.
func DefaultPVC(sent *corev1.PersistentVolumeClaim, snapshot *state.Snapshot) *corev1.PersistentVolumeClaim {
	pvc := *sent
	if class := DefaultClass(snapshot); class != nil && !NamesClass(sent) {
		pvc.Spec.StorageClassName = &class.Name
	}
	return &pvc
}

// DefaultService returns a copy of a Service with Kubernetes' defaults.
func DefaultService(sent *corev1.Service) *corev1.Service {
	service := sent.DeepCopy()
	coreapi.SetObjectDefaults_Service(service)
	return service
}

// NoProvisioner is the provisioner of a class whose volumes are all made by hand.
const NoProvisioner = storagehelpers.NotSupportedProvisioner

// CountBindable returns how many of some equal PVCs would find an existing volume, wherever their pods run.
func CountBindable(pvcs []*corev1.PersistentVolumeClaim, snapshot *state.Snapshot) (count int) {
	volumes := slices.Collect(state.PVs.All(snapshot))
	// With no node, the library leaves access modes to its caller.
	volumes = slices.DeleteFunc(volumes,
		func(v *corev1.PersistentVolume) bool { return !storagehelpers.CheckAccessModes(pvcs[0], v) })
	taken := map[string]*corev1.PersistentVolume{}
	for _, pvc := range pvcs {
		isBound := func(v *corev1.PersistentVolume) bool {
			owner := v.Spec.ClaimRef
			return v.Status.Phase == corev1.VolumeBound && owner != nil &&
				owner.Namespace == pvc.Namespace && owner.Name == pvc.Name
		}
		// Files may have volumes and no PVCs. A volume that is bound to this name then shows that the PVC exists.
		if _, known := state.PVCs.Get(snapshot, pvc.Name); !known && slices.ContainsFunc(volumes, isBound) {
			count++
			continue
		}
		// The only error is a malformed selector, for which the PVC is refused anyway.
		volume, _ := storagehelpers.FindMatchingVolume(pvc, volumes, nil, taken, false, true)
		if volume != nil {
			taken[volume.Name] = volume
			count++
		}
	}
	return count
}
