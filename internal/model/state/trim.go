package state

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsdefaults "k8s.io/kubernetes/pkg/apis/apps/v1"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
)

// DefaultClassAnnotations mark the default StorageClass with "true".
var DefaultClassAnnotations = []string{"storageclass.kubernetes.io/is-default-class",
	"storageclass.beta.kubernetes.io/is-default-class"}

// OpenShiftUsersAnnotation is on every Namespace of OpenShift, and has the range from which its pods get their user.
const OpenShiftUsersAnnotation = "openshift.io/sa.scc.uid-range"

// trimMetadata keeps only the named annotations. kubectl's holds a copy of the object, a Secret's values too.
func trimMetadata(from *metav1.ObjectMeta, annotations ...string) metav1.ObjectMeta {
	kept := metav1.ObjectMeta{
		Name: from.Name, Namespace: from.Namespace, Labels: from.Labels, OwnerReferences: from.OwnerReferences,
		CreationTimestamp: from.CreationTimestamp, DeletionTimestamp: from.DeletionTimestamp,
	}
	for _, key := range annotations {
		if value, ok := from.Annotations[key]; ok {
			metav1.SetMetaDataAnnotation(&kept, key, value)
		}
	}
	return kept
}

func trimNamespace(from *corev1.Namespace) *corev1.Namespace {
	kept := &corev1.Namespace{ObjectMeta: trimMetadata(&from.ObjectMeta, OpenShiftUsersAnnotation)}
	for key, value := range from.Annotations {
		// A misspelt key is kept too, so that it can be named.
		if strings.HasPrefix(key, api.AnnotationPrefix) {
			metav1.SetMetaDataAnnotation(&kept.ObjectMeta, key, value)
		}
	}
	coredefaults.SetObjectDefaults_Namespace(kept)
	return kept
}

func trimNode(from *corev1.Node) *corev1.Node {
	coredefaults.SetObjectDefaults_Node(from)
	kept := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: from.Name, Labels: from.Labels}}
	kept.Spec.Unschedulable, kept.Spec.Taints = from.Spec.Unschedulable, from.Spec.Taints
	kept.Status.Allocatable, kept.Status.NodeInfo.KernelVersion = from.Status.Allocatable, from.Status.NodeInfo.KernelVersion
	isDown := slices.ContainsFunc(from.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	})
	if !isDown {
		// Every new node gets this taint, and keeps it until a controller has seen it ready.
		kept.Spec.Taints = slices.DeleteFunc(kept.Spec.Taints,
			func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady })
	}
	return kept
}

func trimVolume(from *corev1.PersistentVolume) *corev1.PersistentVolume {
	kept := &corev1.PersistentVolume{ObjectMeta: trimMetadata(&from.ObjectMeta, corev1.BetaStorageClassAnnotation), Spec: from.Spec}
	kept.Spec.PersistentVolumeSource, kept.Spec.NodeAffinity = corev1.PersistentVolumeSource{}, nil
	kept.Status.Phase = from.Status.Phase
	if kept.Status.Phase == "" || kept.Status.Phase == corev1.VolumePending {
		// The controller has yet to see it.
		kept.Status.Phase = corev1.VolumeAvailable
	}
	return kept
}

func trimStorageClass(from *storagev1.StorageClass) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta:  trimMetadata(&from.ObjectMeta, DefaultClassAnnotations...),
		Provisioner: from.Provisioner, AllowVolumeExpansion: from.AllowVolumeExpansion,
	}
}

func trimPriorityClass(from *schedulingv1.PriorityClass) *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{
		ObjectMeta: metav1.ObjectMeta{Name: from.Name}, Value: from.Value, GlobalDefault: from.GlobalDefault,
	}
}

func trimQuota(from *corev1.ResourceQuota) *corev1.ResourceQuota {
	kept := &corev1.ResourceQuota{ObjectMeta: trimMetadata(&from.ObjectMeta), Spec: from.Spec}
	kept.Status.Used = from.Status.Used
	return kept
}

func trimLimitRange(from *corev1.LimitRange) *corev1.LimitRange {
	kept := &corev1.LimitRange{ObjectMeta: trimMetadata(&from.ObjectMeta), Spec: from.Spec}
	coredefaults.SetObjectDefaults_LimitRange(kept)
	return kept
}

func trimNetworkPolicy(from *networkingv1.NetworkPolicy) *networkingv1.NetworkPolicy {
	kept := &networkingv1.NetworkPolicy{ObjectMeta: trimMetadata(&from.ObjectMeta), Spec: from.Spec}
	if len(kept.Spec.PolicyTypes) == 0 {
		kept.Spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
		if len(kept.Spec.Egress) > 0 {
			kept.Spec.PolicyTypes = append(kept.Spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		}
	}
	return kept
}

func trimPDB(from *policyv1.PodDisruptionBudget) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{ObjectMeta: trimMetadata(&from.ObjectMeta), Spec: from.Spec}
}

func trimStatefulSet(from *appsv1.StatefulSet) *appsv1.StatefulSet {
	kept := &appsv1.StatefulSet{ObjectMeta: trimMetadata(&from.ObjectMeta), Spec: from.Spec, Status: from.Status}
	kept.ResourceVersion, kept.Generation = from.ResourceVersion, from.Generation
	appsdefaults.SetObjectDefaults_StatefulSet(kept)
	return kept
}

// trimPod keeps what a quota charges a pod for, where and whether it runs, and what decides how it stops.
func trimPod(from *corev1.Pod) *corev1.Pod {
	kept := &corev1.Pod{
		ObjectMeta: trimMetadata(&from.ObjectMeta),
		Spec: corev1.PodSpec{
			Containers: trimContainers(from.Spec.Containers), InitContainers: trimContainers(from.Spec.InitContainers),
			Resources: from.Spec.Resources, Overhead: from.Spec.Overhead, Affinity: from.Spec.Affinity, NodeName: from.Spec.NodeName,
			PriorityClassName: from.Spec.PriorityClassName, ActiveDeadlineSeconds: from.Spec.ActiveDeadlineSeconds,
			TerminationGracePeriodSeconds: from.Spec.TerminationGracePeriodSeconds,
		},
		Status: corev1.PodStatus{Phase: from.Status.Phase},
	}
	for _, condition := range from.Status.Conditions {
		if condition.Type == corev1.PodReady {
			kept.Status.Conditions = []corev1.PodCondition{{Type: condition.Type, Status: condition.Status}}
		}
	}
	for _, status := range from.Status.ContainerStatuses {
		if status.Name == ensemble.Container && (status.State.Waiting != nil || status.State.Terminated != nil) {
			stopped := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{}}
			kept.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: status.Name, State: stopped}}
		}
	}
	coredefaults.SetDefaults_Pod(kept)
	return kept
}

func trimContainers(from []corev1.Container) []corev1.Container {
	kept := make([]corev1.Container, len(from))
	for i := range from {
		kept[i] = corev1.Container{Name: from[i].Name, Resources: from[i].Resources, RestartPolicy: from[i].RestartPolicy}
		if from[i].Name == ensemble.Container {
			kept[i].Image, kept[i].Env = from[i].Image, zookeeper.HelperVariables(from[i].Env)
		}
	}
	return kept
}

func trimPVC(from *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	kept := &corev1.PersistentVolumeClaim{
		ObjectMeta: trimMetadata(&from.ObjectMeta, corev1.BetaStorageClassAnnotation), Spec: from.Spec,
	}
	kept.Status.Phase, kept.Status.Capacity = from.Status.Phase, from.Status.Capacity
	return kept
}

// trimService keeps the annotations of the operator's Services, which come from a cluster's spec.
func trimService(from *corev1.Service) *corev1.Service {
	kept := &corev1.Service{ObjectMeta: trimMetadata(&from.ObjectMeta), Spec: from.Spec}
	if owner := metav1.GetControllerOfNoCopy(from); owner != nil && owner.Kind == api.Kind {
		kept.Annotations = from.Annotations
	}
	return kept
}

func trimServiceAccount(from *corev1.ServiceAccount) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: trimMetadata(&from.ObjectMeta), ImagePullSecrets: from.ImagePullSecrets}
}

// trimConfigMap keeps the keys, all in Data, and no value. The operator's files get their digests.
func trimConfigMap(from *corev1.ConfigMap) *corev1.ConfigMap {
	kept := &corev1.ConfigMap{ObjectMeta: trimMetadata(&from.ObjectMeta), Data: map[string]string{}}
	for key, value := range from.Data {
		kept.Data[key] = ""
		if slices.Contains(operatorFiles, key) {
			kept.Data[key] = digestOfLines(value)
		}
	}
	for key := range from.BinaryData {
		kept.Data[key] = ""
	}
	return kept
}

// These files of the operator's ConfigMap follow the spec.
var operatorFiles = []string{"zoo.cfg", "env.sh"}

// HasOperatorFiles reports whether a ConfigMap of the state has the files of one that was rendered.
func HasOperatorFiles(live, rendered *corev1.ConfigMap) bool {
	return !slices.ContainsFunc(operatorFiles, func(key string) bool { return live.Data[key] != digestOfLines(rendered.Data[key]) })
}

// digestOfLines ignores their order, since the operator writes additionalConfig in a random one.
func digestOfLines(file string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(slices.Sorted(strings.Lines(file)), ""))))
}

// trimSecret keeps the keys, all in Data, and no value.
func trimSecret(from *corev1.Secret) *corev1.Secret {
	kept := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: from.Name, Namespace: from.Namespace}, Data: map[string][]byte{}}
	for key := range from.Data {
		kept.Data[key] = nil
	}
	for key := range from.StringData {
		kept.Data[key] = nil
	}
	return kept
}

// IsTaken reports whether a volume is bound to a PVC. A claimRef without a UID only reserves it for a name.
func IsTaken(volume *corev1.PersistentVolume) bool {
	return volume.Status.Phase == corev1.VolumeBound && (volume.Spec.ClaimRef == nil || volume.Spec.ClaimRef.UID != "")
}
