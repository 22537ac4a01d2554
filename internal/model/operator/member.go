package operator

import (
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A revision is the StatefulSet's name and a hash of up to ten characters.
const longestRevisionSuffix = "-5d8f9c7b64"

// LastPod builds the pod with the longest name, as the StatefulSet controller
// would. It also returns each volume's index in the template, or -1 for a PVC.
func LastPod(sts *appsv1.StatefulSet) (pod *corev1.Pod, templateIndexes []int) {
	ordinal := strconv.Itoa(int(max(*sts.Spec.Replicas, 1) - 1))
	name := sts.Name + "-" + ordinal
	template := &sts.Spec.Template
	pod = &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Namespace: sts.Namespace, Labels: maps.Clone(template.Labels), Annotations: template.Annotations,
		},
		Spec: template.Spec,
	}
	pod.Labels[appsv1.StatefulSetPodNameLabel] = name
	pod.Labels[appsv1.PodIndexLabel] = ordinal
	pod.Labels[appsv1.StatefulSetRevisionLabel] = sts.Name + longestRevisionSuffix
	pod.Spec.Hostname, pod.Spec.Subdomain = name, sts.Spec.ServiceName

	pvcs := sts.Spec.VolumeClaimTemplates
	pod.Spec.Volumes = make([]corev1.Volume, 0, len(pvcs)+len(template.Spec.Volumes))
	for _, pvc := range pvcs {
		volume := corev1.Volume{Name: pvc.Name}
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pvc.Name + "-" + name}
		pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
		templateIndexes = append(templateIndexes, -1)
	}
	for i, volume := range template.Spec.Volumes {
		if !slices.ContainsFunc(pvcs, func(pvc corev1.PersistentVolumeClaim) bool { return pvc.Name == volume.Name }) {
			pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
			templateIndexes = append(templateIndexes, i)
		}
	}
	return pod, templateIndexes
}

// PVCOf builds a pod's PVC from its template.
func PVCOf(pod *corev1.Pod, template corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	template.Name += "-" + pod.Name
	template.Namespace = pod.Namespace
	return &template
}
