package plugins

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/kubernetes/pkg/apis/core"
	coreapi "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
)

// ContainerOverLimits returns LimitRanger's first objection to one defaulted container, or "".
func ContainerOverLimits(limits *corev1.LimitRange, resources corev1.ResourceRequirements) string {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: resources}}}}
	return firstReason(limitranger.PodValidateLimitFunc(only(limits, corev1.LimitTypeContainer), internalPod(pod)))
}

// PodOverLimits is ContainerOverLimits for the sum of a pod's containers.
func PodOverLimits(limits *corev1.LimitRange, pod *corev1.Pod) string {
	limits = only(limits, corev1.LimitTypePod)
	if len(limits.Spec.Limits) == 0 {
		return ""
	}
	return firstReason(limitranger.PodValidateLimitFunc(limits, internalPod(pod)))
}

// PVCOverLimits is ContainerOverLimits for a PVC.
func PVCOverLimits(limits *corev1.LimitRange, pvc *corev1.PersistentVolumeClaim) string {
	var internal core.PersistentVolumeClaim
	must(coreapi.Convert_v1_PersistentVolumeClaimSpec_To_core_PersistentVolumeClaimSpec(&pvc.Spec, &internal.Spec, nil))
	return firstReason(limitranger.PersistentVolumeClaimValidateLimitFunc(limits, &internal))
}

func only(limits *corev1.LimitRange, wanted corev1.LimitType) *corev1.LimitRange {
	items := slices.DeleteFunc(slices.Clone(limits.Spec.Limits),
		func(item corev1.LimitRangeItem) bool { return item.Type != wanted })
	return &corev1.LimitRange{Spec: corev1.LimitRangeSpec{Limits: items}}
}

// firstReason returns the reason that sorts first, since LimitRanger's own order is random.
func firstReason(err error) string {
	all, ok := errors.AsType[utilerrors.Aggregate](err)
	if !ok {
		return ""
	}
	var reasons []string
	for _, reason := range all.Errors() {
		reasons = append(reasons, reason.Error())
	}
	return slices.Min(reasons)
}
