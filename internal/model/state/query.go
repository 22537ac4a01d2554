package state

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
)

const (
	// MostMembers is how many members are followed. ZooKeeper's documented range ends at seven.
	MostMembers = 16
	// Past this many objects that a spec refers to, the rest stay unknown.
	mostReferences = 16
)

// Query says what the rules will ask about one cluster. The zero value asks for nothing.
type Query struct {
	Namespace string
	// Name is the cluster's. Only pods with the label app=Name are wanted.
	Name string
	// Whole has the kinds of which all objects are wanted, and Named those of which only some are.
	Whole []*Kind
	Named map[*Kind][]string
	// LabelledClaims also asks for every claim with the label app=Name, which is how the operator finds those that it deletes.
	LabelledClaims bool
	// HelmRelease names the Flux object that manages the cluster, or is zero.
	HelmRelease types.NamespacedName
}

// IsEmpty reports whether there is nothing to read.
func (q Query) IsEmpty() bool { return len(q.Whole)+len(q.Named) == 0 }

// Kinds returns the kinds that are asked for.
func (q Query) Kinds() []*Kind {
	return slices.DeleteFunc(Kinds(), func(kind *Kind) bool { return len(q.Named[kind]) == 0 && !slices.Contains(q.Whole, kind) })
}

// CanDeny reports whether a default verdict can rest on an object: the Namespace sets
// severities, and the others have the names that the operator would overwrite.
func (q Query) CanDeny(kind *Kind, name string) bool {
	return kind == Namespaces.Kind || kind == StatefulSets.Kind || kind == Services.Kind ||
		kind == ConfigMaps.Kind && name == q.Name+"-configmap"
}

// MemberName names a cluster's pod.
func MemberName(cluster string, ordinal int) string { return cluster + "-" + strconv.Itoa(ordinal) }

// ClaimName names a member's claim.
func ClaimName(cluster string, ordinal int) string { return "data-" + MemberName(cluster, ordinal) }

// NamespaceQuery asks for a Namespace alone.
func NamespaceQuery(name string) Query {
	q := Query{Namespace: name, Named: map[*Kind][]string{}}
	q.Ask(Namespaces.Kind, name)
	return q
}

// QueryFor returns the query for a defaulted cluster. hadClaims is set if it is an update of one with persistent disks.
func QueryFor(z *v1beta1.ZookeeperCluster, hadClaims bool) Query {
	if len(validation.IsDNS1123Label(z.Namespace)) > 0 {
		return Query{}
	}
	if len(validation.IsDNS1123Label(z.Name)) > 0 {
		// No child can have such a name, and no request can ask for one.
		return NamespaceQuery(z.Namespace)
	}
	q := Query{
		Namespace: z.Namespace, Name: z.Name,
		Whole: []*Kind{Nodes.Kind, PriorityClasses.Kind, Quotas.Kind, LimitRanges.Kind, NetworkPolicies.Kind, Budgets.Kind, Pods.Kind},
		Named: map[*Kind][]string{
			Namespaces.Kind:   {z.Namespace},
			StatefulSets.Kind: {z.Name},
			Services.Kind:     {z.GetClientServiceName(), z.Name + "-headless", z.GetAdminServerServiceName()},
			ConfigMaps.Kind:   {z.ConfigMapName()},
		},
	}
	if account := z.Spec.Pod.ServiceAccountName; account != "default" {
		q.Ask(ServiceAccounts.Kind, account)
	}
	if hadClaims || !operator.IsEphemeral(z.Spec.StorageType) {
		q.Whole = append(q.Whole, StorageClasses.Kind, Volumes.Kind)
		for ordinal := range min(int(z.Spec.Replicas), MostMembers) {
			q.Ask(Claims.Kind, ClaimName(z.Name, ordinal))
		}
	}
	asked := 0
	for _, reference := range References(z) {
		if asked < mostReferences && q.Ask(reference.Kind, reference.Name) {
			asked++
		}
	}
	return q
}

// Ask adds an object to the query, unless it is there already or the name is invalid.
func (q Query) Ask(kind *Kind, name string) (isNew bool) {
	if slices.Contains(q.Named[kind], name) || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return false
	}
	q.Named[kind] = append(q.Named[kind], name)
	return true
}
