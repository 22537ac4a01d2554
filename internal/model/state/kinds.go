package state

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
)

// Kind is a kind of object that rules look at.
type Kind struct {
	Name       string
	Resource   schema.GroupVersionResource
	Namespaced bool
	// Trim copies what rules need from an object of the kind's Go type, and applies the defaults that a manifest lacks.
	Trim func(metav1.Object) metav1.Object
	// New returns an empty object of the kind's Go type.
	New func() metav1.Object

	screen func(object []byte) error
}

const (
	namespaced = true
	global     = false
)

var core = corev1.SchemeGroupVersion

// The kinds in a Snapshot. A live snapshot has only the pods that carry the cluster's label.
var (
	Namespaces     = newKind("Namespace", core.WithResource("namespaces"), global, trimNamespace)
	Nodes          = newKind("Node", core.WithResource("nodes"), global, trimNode)
	PVs            = newKind("PersistentVolume", core.WithResource("persistentvolumes"), global, trimVolume)
	StorageClasses = newKind("StorageClass",
		storagev1.SchemeGroupVersion.WithResource("storageclasses"), global, trimStorageClass)
	PriorityClasses = newKind("PriorityClass",
		schedulingv1.SchemeGroupVersion.WithResource("priorityclasses"), global, trimPriorityClass)

	Quotas          = newKind("ResourceQuota", core.WithResource("resourcequotas"), namespaced, trimQuota)
	LimitRanges     = newKind("LimitRange", core.WithResource("limitranges"), namespaced, trimLimitRange)
	NetworkPolicies = newKind("NetworkPolicy",
		networkingv1.SchemeGroupVersion.WithResource("networkpolicies"), namespaced, trimNetworkPolicy)
	PDBs = newKind("PodDisruptionBudget",
		policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"), namespaced, trimPDB)
	StatefulSets = newKind("StatefulSet",
		appsv1.SchemeGroupVersion.WithResource("statefulsets"), namespaced, trimStatefulSet)
	Pods            = newKind("Pod", core.WithResource("pods"), namespaced, trimPod)
	PVCs            = newKind("PersistentVolumeClaim", core.WithResource("persistentvolumeclaims"), namespaced, trimPVC)
	Services        = newKind("Service", core.WithResource("services"), namespaced, trimService)
	ServiceAccounts = newKind("ServiceAccount", core.WithResource("serviceaccounts"), namespaced, trimServiceAccount)
	ConfigMaps      = newKind("ConfigMap", core.WithResource("configmaps"), namespaced, trimConfigMap)
	Secrets         = newKind("Secret", core.WithResource("secrets"), namespaced, trimSecret)
)

// Kinds lists every kind.
func Kinds() []*Kind {
	return []*Kind{
		Namespaces.Kind, Nodes.Kind, PVs.Kind, StorageClasses.Kind, PriorityClasses.Kind,
		Quotas.Kind, LimitRanges.Kind, NetworkPolicies.Kind, PDBs.Kind, StatefulSets.Kind,
		Pods.Kind, PVCs.Kind, Services.Kind, ServiceAccounts.Kind, ConfigMaps.Kind, Secrets.Kind,
	}
}

// ChildKinds lists those of which the operator makes objects.
func ChildKinds() []*Kind {
	return []*Kind{StatefulSets.Kind, ConfigMaps.Kind, Services.Kind, ServiceAccounts.Kind, PDBs.Kind}
}

type pointerTo[T any] interface {
	*T
	metav1.Object
}

func newKind[T any, P pointerTo[T]](
	name string, resource schema.GroupVersionResource, isNamespaced bool, trim func(P) P,
) Typed[P] {
	return Typed[P]{&Kind{
		Name: name, Resource: resource, Namespaced: isNamespaced,
		Trim:   func(object metav1.Object) metav1.Object { return trim(object.(P)) },
		New:    func() metav1.Object { return P(new(T)) },
		screen: decoding.QuantityScreen[T](),
	}}
}
