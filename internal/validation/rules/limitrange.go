package rules

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var limitRange = &validation.Rule{
	ID: "limit-range", Severity: validation.Warn,
	Consequence: "A LimitRange refuses the members' pods or PVCs, or gives them a default limit that is below their " +
		"request. That shows only in an event of the StatefulSet.",
	Remedy: "Write requests, limits and a disk size within the range, or have the range widened.",
	Example: example(`spec: {pod: {resources: {limits: {memory: 4Gi}}}}`,
		`{apiVersion: v1, kind: LimitRange, metadata: {name: limits}, spec: {limits: [{type: Container, max: {memory: 2Gi}}]}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		if state.LimitRanges.Count(u.State) == 0 {
			return
		}
		if makesPods(u) {
			checkPodLimits(u, found)
		}
		for _, group := range newPVCs(u) {
			checkPVCLimits(u, group, found)
		}
	},
}

func checkPodLimits(u cluster.Update, found *validation.Collector) {
	pod, reported := u.AdmittedPod(), 0
	check := func(at fieldpath.Path, written, admitted corev1.ResourceRequirements) {
		if reason := containerRefusal(u.State, written, admitted); reason != "" && reported < maxPerRule {
			found.Add(at, "%s, so %s", reason, outcomeIfPodFails(u))
			reported++
		}
	}
	sidecars := len(u.Spec.Containers)
	check(resourcesField, u.Spec.Pod.Resources, pod.Spec.Containers[sidecars].Resources)
	for i := range sidecars {
		check(containersField.Index(i).Child("resources"), u.Spec.Containers[i].Resources, pod.Spec.Containers[i].Resources)
	}
	for i := range u.Spec.InitContainers {
		check(initContainersField.Index(i).Child("resources"), u.Spec.InitContainers[i].Resources, pod.Spec.InitContainers[i].Resources)
	}
	for limits := range state.LimitRanges.All(u.State) {
		if reason := plugins.PodOverLimits(limits, pod); reason != "" && reported == 0 {
			found.Add(resourcesField, "%s, so %s", refusedBy(limits, reason), outcomeIfPodFails(u))
			return
		}
	}
}

func refusedBy(limits *corev1.LimitRange, reason string) string {
	return fmt.Sprintf("the LimitRange %s refuses this (%s)", quote(limits.Name), reason)
}

func containerRefusal(snapshot *state.Snapshot, written, admitted corev1.ResourceRequirements) string {
	for _, name := range slices.Sorted(maps.Keys(admitted.Limits)) {
		limit, request := admitted.Limits[name], admitted.Requests[name]
		if _, isWritten := written.Limits[name]; !isWritten && request.Cmp(limit) > 0 {
			return fmt.Sprintf("with no limit on %s in the spec, a LimitRange sets %s, which is below the request of %s",
				name, &limit, &request)
		}
	}
	for limits := range state.LimitRanges.All(snapshot) {
		if reason := plugins.ContainerOverLimits(limits, admitted); reason != "" {
			return refusedBy(limits, reason)
		}
	}
	return ""
}

func checkPVCLimits(u cluster.Update, group pvcGroup, found *validation.Collector) {
	for limits := range state.LimitRanges.All(u.State) {
		if reason := plugins.PVCOverLimits(limits, group.pvcs[0]); reason != "" {
			found.Add(group.sizeField(), "%s, so %s would not start", refusedBy(limits, reason), group.members[0])
			return
		}
	}
}
