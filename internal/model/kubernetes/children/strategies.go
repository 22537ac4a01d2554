package children

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	appsapi "k8s.io/kubernetes/pkg/apis/apps/v1"
	appsvalidation "k8s.io/kubernetes/pkg/apis/apps/validation"
	coreapi "k8s.io/kubernetes/pkg/apis/core/v1"
	policyapi "k8s.io/kubernetes/pkg/apis/policy/v1"
	"k8s.io/kubernetes/pkg/capabilities"
	"k8s.io/kubernetes/pkg/registry/core/configmap"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/registry/core/service"
	"k8s.io/kubernetes/pkg/registry/core/serviceaccount"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
)

// Whether a cluster allows privileged containers is its own policy, and nearly all do.
func init() { capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true}) }

// answer is what the API server says about one child, at the child's own paths.
type answer struct {
	errors   field.ErrorList
	warnings []string
}

// create runs a registry's strategy as the API server does. It skips declarative validation, which doubles the cost and only
// repeats these checks for the fields that the operator can set. The differential test verifies this.
func create(strategy rest.RESTCreateStrategy, object runtime.Object) field.ErrorList {
	strategy.PrepareForCreate(context.Background(), object)
	return strategy.Validate(context.Background(), object)
}

// Kubernetes' warnings assume a valid object, and some panic on any other.
func createWithWarnings(strategy rest.RESTCreateStrategy, object runtime.Object) answer {
	if errors := create(strategy, object); len(errors) > 0 {
		return answer{errors: errors}
	}
	return answer{warnings: strategy.WarningsOnCreate(context.Background(), object)}
}

func toInternal[Versioned, Internal any](
	object *Versioned, convert func(*Versioned, *Internal, conversion.Scope) error,
) *Internal {
	var internal Internal
	if err := convert(object, &internal, nil); err != nil {
		panic(fmt.Sprintf("Kubernetes cannot convert its own %T: %v", object, err))
	}
	return &internal
}

// storedCopy returns a StatefulSet with Kubernetes' defaults, for validation to change.
func storedCopy(sent *appsv1.StatefulSet) *appsv1.StatefulSet {
	set := sent.DeepCopy()
	for _, containers := range [][]corev1.Container{set.Spec.Template.Spec.InitContainers, set.Spec.Template.Spec.Containers} {
		for i := range containers {
			// Kubernetes would parse the image to choose between two policies, which are both valid.
			containers[i].ImagePullPolicy = cmp.Or(containers[i].ImagePullPolicy, corev1.PullIfNotPresent)
		}
	}
	appsapi.SetObjectDefaults_StatefulSet(set)
	return set
}

// dropLabelsOf removes the labels that already passed in the pod, except those that the selector needs.
func dropLabelsOf(valid *corev1.Pod, sts *appsv1.StatefulSet) {
	passed := func(key, value string) bool {
		inPod, ok := valid.Labels[key]
		return ok && inPod == value
	}
	maps.DeleteFunc(sts.Labels, passed)
	maps.DeleteFunc(sts.Spec.Template.Labels, func(key, value string) bool {
		_, isSelected := sts.Spec.Selector.MatchLabels[key]
		return !isSelected && passed(key, value)
	})
}

// The defaults that only pods get are not applied: they copy limits to
// requests, which would report each bad limit at a field that nobody wrote.
func validatePod(p *corev1.Pod) answer {
	internal := toInternal(p, coreapi.Convert_v1_Pod_To_core_Pod)
	dropLongLabels(internal)
	dropVariablesPast(&internal.Spec, hasBadName)
	if errors := create(pod.Strategy, internal); len(errors) > 0 {
		return answer{errors: errors}
	}
	dropVariablesPast(&internal.Spec, isRepeated)
	dropRepeatedPorts(&internal.Spec)
	dropCostlyPaths(internal.Spec.Volumes)
	return answer{warnings: pod.Strategy.WarningsOnCreate(context.Background(), internal)}
}

// validateStatefulSetShell skips the pod spec, since validating the pod has already covered it.
func validateStatefulSetShell(sts *appsv1.StatefulSet) answer {
	shell := *sts
	shell.Spec.Template.Spec = corev1.PodSpec{RestartPolicy: sts.Spec.Template.Spec.RestartPolicy}
	shell.Spec.Template.Annotations = nil
	internal := toInternal(&shell, appsapi.Convert_v1_StatefulSet_To_apps_StatefulSet)
	return answer{errors: appsvalidation.ValidateStatefulSet(internal,
		appsvalidation.StatefulSetValidationOptions{SkipValidatePodTemplateSpec: true},
		podutil.GetValidationOptionsFromPodTemplate(nil, nil))}
}

func validatePVC(pvc corev1.PersistentVolumeClaim) answer {
	pvc.Labels = nil
	internal := toInternal(&pvc, coreapi.Convert_v1_PersistentVolumeClaim_To_core_PersistentVolumeClaim)
	return createWithWarnings(persistentvolumeclaim.Strategy, internal)
}

func validateConfigMap(config corev1.ConfigMap) answer {
	config.Labels = nil
	return answer{errors: create(configmap.Strategy, toInternal(&config, coreapi.Convert_v1_ConfigMap_To_core_ConfigMap))}
}

func validateServiceAccount(account corev1.ServiceAccount) answer {
	internal := toInternal(&account, coreapi.Convert_v1_ServiceAccount_To_core_ServiceAccount)
	return answer{errors: create(serviceaccount.Strategy, internal)}
}

func validateService(s corev1.Service) answer {
	s.Labels = nil
	s.Spec.Ports = slices.Clone(s.Spec.Ports)
	coreapi.SetObjectDefaults_Service(&s)
	if s.Spec.ClusterIP != "" {
		// The API server's allocator does this before validation.
		s.Spec.ClusterIPs = []string{s.Spec.ClusterIP}
	}
	return createWithWarnings(service.Strategy, toInternal(&s, coreapi.Convert_v1_Service_To_core_Service))
}

func validatePDB(pdb policyv1.PodDisruptionBudget) answer {
	pdb.Labels = nil
	internal := toInternal(&pdb, policyapi.Convert_v1_PodDisruptionBudget_To_policy_PodDisruptionBudget)
	return answer{errors: create(poddisruptionbudget.Strategy, internal)}
}
