package state

import (
	"maps"
	"slices"
	"strconv"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/helm"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
)

const (
	// MaxMembers is the number of members that rules look at. The operator documents ensembles of up to seven.
	MaxMembers = 16
	// Past this many objects that a spec refers to, the rest stay unknown.
	maxReferences = 16
)

// Query says what the rules will ask about one cluster. The zero value asks for nothing.
type Query struct {
	Namespace string
	// Name is the cluster's. Only pods with the label app=Name are wanted.
	Name string
	// Whole has the kinds of which all objects are wanted, and Named those of which only some are.
	Whole []*Kind
	Named map[*Kind][]string
	// LabelledPVCs also asks for every PVC with the label app=Name, which is how the operator finds those that it deletes.
	LabelledPVCs bool
	// NoPolicies is set if no write is validated, so that admission policies need not be read.
	NoPolicies bool
	// Helm is the update that is reviewed, if Helm sends it. Its HelmRelease, if any, is then read too.
	Helm *helm.Update
}

// IsEmpty reports whether there is nothing to read.
func (q Query) IsEmpty() bool { return len(q.Whole)+len(q.Named) == 0 }

// Kinds returns the kinds that are asked for.
func (q Query) Kinds() []*Kind {
	return slices.DeleteFunc(Kinds(),
		func(kind *Kind) bool { return len(q.Named[kind]) == 0 && !slices.Contains(q.Whole, kind) })
}

// CanDeny reports whether reading a kind can lead to a denial under default settings. The Namespace sets severities,
// and the other kinds have names that the operator would overwrite.
func (q Query) CanDeny(kind *Kind, name string) bool {
	return kind == Namespaces.Kind || kind == StatefulSets.Kind || kind == Services.Kind ||
		kind == ConfigMaps.Kind && name == q.Name+"-configmap"
}

// MemberName names a cluster's pod.
func MemberName(cluster string, ordinal int) string { return cluster + "-" + strconv.Itoa(ordinal) }

// PVCName names a member's PVC.
func PVCName(cluster string, ordinal int) string { return "data-" + MemberName(cluster, ordinal) }

// NamespaceQuery asks for a Namespace alone.
func NamespaceQuery(name string) Query {
	q := Query{Namespace: name, Named: map[*Kind][]string{}}
	q.Ask(Namespaces.Kind, name)
	return q
}

// QueryFor returns the query for a defaulted cluster. hadPVCs is set if it is an update of one with persistent disks.
func QueryFor(z *v1beta1.ZookeeperCluster, hadPVCs bool) Query {
	if len(validation.IsDNS1123Label(z.Namespace)) > 0 {
		return Query{}
	}
	if len(validation.IsDNS1123Label(z.Name)) > 0 {
		// No child can have such a name, and no request can ask for one.
		return NamespaceQuery(z.Namespace)
	}
	q := Query{
		Namespace: z.Namespace, Name: z.Name,
		Whole: []*Kind{Nodes.Kind, PriorityClasses.Kind, Quotas.Kind, LimitRanges.Kind, NetworkPolicies.Kind, PDBs.Kind, Pods.Kind},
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
	if hadPVCs || !operator.IsEphemeral(z.Spec.StorageType) {
		q.Whole = append(q.Whole, StorageClasses.Kind, PVs.Kind)
		for ordinal := range min(int(z.Spec.Replicas), MaxMembers) {
			q.Ask(PVCs.Kind, PVCName(z.Name, ordinal))
		}
	}
	asked := 0
	for _, reference := range References(z) {
		if asked < maxReferences && q.Ask(reference.Kind, reference.Name) {
			asked++
		}
	}
	return q
}

// DeletionQuery returns the part of a cluster's query that tells what its deletion would take along.
func (q Query) DeletionQuery() Query {
	q.LabelledPVCs = true
	return q.only(Namespaces.Kind, StatefulSets.Kind, PVCs.Kind)
}

// Within limits the cluster checks to some namespaces. An empty list sets no limit. In any other namespace, the query
// asks only for what decides severities.
func (q Query) Within(namespaces []string) Query {
	if len(namespaces) == 0 || q.IsEmpty() || slices.Contains(namespaces, q.Namespace) {
		return q
	}
	limited := NamespaceQuery(q.Namespace)
	limited.NoPolicies, limited.Helm = q.NoPolicies, q.Helm
	return limited
}

// HealthQuery returns the part of a cluster's query that tells how it is doing.
func (q Query) HealthQuery() Query {
	q.NoPolicies = true
	return q.only(append(ChildKinds(), Namespaces.Kind, Nodes.Kind, Pods.Kind, PVCs.Kind)...)
}

func (q Query) only(kinds ...*Kind) Query {
	return q.Without(slices.DeleteFunc(Kinds(), func(kind *Kind) bool { return slices.Contains(kinds, kind) })...)
}

// Without returns a copy of the query that does not ask for some kinds.
func (q Query) Without(kinds ...*Kind) Query {
	q.Whole = slices.DeleteFunc(slices.Clone(q.Whole), func(kind *Kind) bool { return slices.Contains(kinds, kind) })
	q.Named = maps.Clone(q.Named)
	for _, kind := range kinds {
		delete(q.Named, kind)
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
