package rules

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var quotaExceeded = &validation.Rule{
	ID: "quota-exceeded", Severity: validation.Warn,
	Consequence: "A ResourceQuota refuses a member's pod or PVC, or another child. In a restart the old pod is deleted " +
		"first, so the ensemble loses a member, and undoing the edit does not bring it back.",
	Remedy: "Ask for less, write the requests and limits that the quota demands, or have it raised.",
	Example: example(`spec: {pod: {resources: {requests: {cpu: 500m}}}}`,
		`{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: "1"}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		if state.Quotas.Count(u.State) == 0 {
			return
		}
		// The defaults of these kinds decide what a pod is charged, and by which quotas.
		if makesPods(u) && !state.LimitRanges.Failed(u.State) && !state.PriorityClasses.Failed(u.State) {
			chargePods(u, found)
		}
		chargePVCs(u, found)
		chargeServices(u, found)
		chargeOtherChildren(u, found)
	},
}

func reportQuota(found *validation.Collector, at fieldpath.Path, kind, name string, r *plugins.Refusal) {
	if r.Containers != nil {
		found.Add(at, "the quota %s refuses the %s %s, since each container must set %s",
			quote(r.Quota), kind, name, r.Resource).
			Fix("write it")
		return
	}
	found.Add(at, "the quota %s refuses the %s %s, which needs %s of %s with %s of %s used",
		quote(r.Quota), kind, name, r.Requested, r.Resource, r.Used, r.Limit).
		Fix("ask for less, or have it raised")
}

// chargePods follows the StatefulSet controller: it creates the missing members, removes
// the surplus, and then replaces each member from the last, deleting it first.
func chargePods(u cluster.Update, found *validation.Collector) {
	ledger := plugins.NewLedger(state.Pods.Kind, u.State, state.Pods.Known(u.State))
	livePod := func(ordinal int) *corev1.Pod {
		pod, _ := state.Pods.Get(u.State, state.MemberName(u.Name, ordinal))
		return pod
	}
	create := func(ordinal int, role string) bool {
		refusal := ledger.Create(u.AdmittedPod())
		if refusal != nil {
			reportQuota(found, podQuotaField(u, refusal), role, state.MemberName(u.Name, ordinal), refusal)
		}
		return refusal == nil
	}
	var existing []int
	for ordinal := range u.Members() {
		if livePod(ordinal) != nil {
			existing = append(existing, ordinal)
		} else if !create(ordinal, "pod") {
			return
		}
	}
	if !u.ReplacesMembers() {
		return
	}
	for ordinal := u.Members(); ordinal < state.MaxMembers && livePod(ordinal) != nil; ordinal++ {
		ledger.Release(livePod(ordinal))
	}
	for _, ordinal := range slices.Backward(existing) {
		ledger.Release(livePod(ordinal))
		if !create(ordinal, "replacement of the deleted pod") {
			return
		}
	}
}

func podQuotaField(u cluster.Update, refusal *plugins.Refusal) fieldpath.Path {
	if refusal.Containers != nil {
		for at, container := range containers(u.Cluster) {
			if container.Name == refusal.Containers[0] && !slices.Contains(refusal.Containers, "zookeeper") {
				return at.Child("resources")
			}
		}
		return resourcesField
	}
	// If a quota counts only one QoS class, changing the pod's resources can move the pod out of it.
	quota, _ := state.Quotas.Get(u.State, refusal.Quota)
	isScoped := len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil
	if !u.ReplacesMembers() || strings.HasSuffix(refusal.Resource, "pods") && !isScoped {
		return replicasField
	}
	return resourcesField
}

func chargePVCs(u cluster.Update, found *validation.Collector) {
	groups := newPVCs(u)
	if len(groups) == 0 {
		return
	}
	_, knowsOwn := u.LivePVCs()
	ledger := plugins.NewLedger(state.PVCs.Kind, u.State, knowsOwn || u.IsEphemeral())
	for _, group := range groups {
		for _, pvc := range group.pvcs {
			if refusal := ledger.Create(pvc); refusal != nil {
				reportQuota(found, group.field, "PVC", pvc.Name, refusal)
				return
			}
		}
	}
}

func chargeServices(u cluster.Update, found *validation.Collector) {
	children := u.Children()
	admin := children.AdminServerService
	external := specField.Child("adminServerService", "external")
	becomesExternal := u.Spec.AdminServerService.External && (u.Old == nil || !u.Old.Spec.AdminServerService.External)
	if u.Old != nil && !becomesExternal {
		return
	}
	_, knowsOwn := state.Services.Get(u.State, admin.Name)
	ledger := plugins.NewLedger(state.Services.Kind, u.State, knowsOwn && !state.Services.Failed(u.State))
	for _, service := range children.Services() {
		var refusal *plugins.Refusal
		if live, _ := state.Services.Get(u.State, service.Name); live == nil {
			refusal = ledger.Create(service)
		} else {
			refusal = ledger.UpdateService(service, live)
		}
		if refusal == nil {
			continue
		}
		at := specField
		if strings.HasPrefix(refusal.Resource, "services.") {
			at = external
		}
		reportQuota(found, at, "Service", service.Name, refusal)
		return
	}
}

func chargeOtherChildren(u cluster.Update, found *validation.Collector) {
	charge := func(at fieldpath.Path, kind *state.Kind, name string, child runtime.Object) {
		exists, known := kind.Has(u.State, name)
		if exists {
			return
		}
		if refusal := plugins.NewLedger(kind, u.State, known).Create(child); refusal != nil {
			reportQuota(found, at, kind.Name, name, refusal)
		}
	}
	children := u.Children()
	if account := children.ServiceAccount; account != nil &&
		(u.Old == nil || u.Old.Spec.Pod.ServiceAccountName != account.Name) {
		charge(serviceAccountField, state.ServiceAccounts.Kind, account.Name, account)
	}
	if u.Old == nil {
		charge(specField, state.ConfigMaps.Kind, children.ConfigMap.Name, children.ConfigMap)
		charge(specField, state.StatefulSets.Kind, u.Name, children.StatefulSet)
		charge(specField, state.PDBs.Kind, u.Name, children.PDB)
	}
}
