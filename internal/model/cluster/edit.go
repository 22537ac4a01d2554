package cluster

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

func (c *Cluster) stage() *operator.Stage {
	if c == nil {
		return nil
	}
	var logging jsontext.Value
	if c.Operator.HasLogging {
		logging = rawjson.Lookup(c.Raw.Spec, "logging").Clone()
		// What cannot be made canonical is compared as it is.
		_ = logging.Canonicalize()
	}
	return &operator.Stage{
		ZookeeperCluster: &c.ZookeeperCluster, Written: &c.Written, Children: c.Children(), StatefulSet: c.StoredStatefulSet(),
		HasFinalizer: c.Metadata.HasOperatorFinalizer, IsPartial: c.IsPartial(), Logging: string(logging),
	}
}

// rollout returns the part of Edit that says which pods are created. It is cheaper, and every spec update needs it.
func (u Update) rollout() operator.Edit {
	live, _ := u.LiveStatefulSet()
	return operator.Edit{Old: u.Old.stage(), New: u.stage(), Live: operator.Live{StatefulSet: live}, Operator: u.Operator}
}

// Edit returns the create or the update as the operator will see it.
func (u Update) Edit() operator.Edit {
	edit := u.rollout()
	u.addPVCs(&edit.Live)
	edit.Live.Account, _ = state.ServiceAccounts.Get(u.State, u.Spec.Pod.ServiceAccountName)
	if u.Old != nil {
		pdb, known := u.LivePDB()
		edit.Live.PDBIsGone = known && pdb == nil && edit.Live.StatefulSet != nil
		edit.Live.NothingRuns = edit.Live.StatefulSet == nil && u.NoMemberRan()
		edit.Live.Services, edit.Live.Ensemble = u.servicesByName(), u.Ensemble
		edit.Live.Pods, edit.Live.StaysVoter = u.podsByOrdinal(), u.Departure().StaysVoter
	}
	return edit
}

func (c *Cluster) podsByOrdinal() map[int]*corev1.Pod {
	pods := map[int]*corev1.Pod{}
	for ordinal := range c.Members() {
		if pod, _ := state.Pods.Get(c.State, state.MemberName(c.Name, ordinal)); pod != nil {
			pods[ordinal] = pod
		}
	}
	return pods
}

// servicesByName skips Services without a controller, since the state does not keep their annotations.
func (c *Cluster) servicesByName() map[string]*corev1.Service {
	services := map[string]*corev1.Service{}
	for _, rendered := range c.Children().Services() {
		live, _ := state.Services.Get(c.State, rendered.Name)
		if live != nil && metav1.GetControllerOfNoCopy(live) != nil && c.IsChild(live) {
			services[live.Name] = live
		}
	}
	return services
}

// Edit returns the deletion as the operator will see it.
func (d Deletion) Edit() operator.Edit {
	edit := operator.Edit{Old: d.stage()}
	edit.Live.StatefulSet, _ = d.LiveStatefulSet()
	d.addPVCs(&edit.Live)
	return edit
}

// addPVCs adds the members' PVCs. With no PVCs, as on a test control plane, the usual ones are assumed to exist.
func (c *Cluster) addPVCs(live *operator.Live) {
	live.KnowsEveryPVC = state.PVCs.HasLabelled(c.State)
	pvcs, exists := map[int]*corev1.PersistentVolumeClaim{}, false
	for ordinal := range state.MaxMembers {
		if _, known := state.PVCs.Get(c.State, state.PVCName(c.Name, ordinal)); known {
			pvcs[ordinal] = nil
		}
	}
	for pvc := range state.PVCs.All(c.State) {
		ordinal, err := strconv.Atoi(strings.TrimPrefix(pvc.Name, "data-"+c.Name+"-"))
		isMembers := err == nil && ordinal >= 0 && pvc.Name == state.PVCName(c.Name, ordinal)
		exists = exists || isMembers
		switch {
		case isMembers && pvc.DeletionTimestamp != nil:
			pvcs[ordinal] = nil
		case isMembers:
			pvcs[ordinal] = pvc
		case pvc.DeletionTimestamp == nil && pvc.Labels["app"] == c.Name:
			live.OtherPVCs = append(live.OtherPVCs, pvc)
		}
	}
	if exists {
		live.PVCs = pvcs
	}
}
