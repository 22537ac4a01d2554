package rules

import (
	"maps"
	"math"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Each step computes an upper bound on the members that the scheduler can place on empty nodes. The first step whose
// bound is too low is reported. Trying real placements would cost more, and could miss one that works.
var noNode = &validation.Rule{
	ID: "no-node", Severity: validation.Warn,
	Consequence: "A member stays Pending: even if the nodes were empty, its selector, affinity, tolerations, requests, " +
		"anti-affinity or spread would leave it none.",
	Remedy: "Loosen the field that the message names, or add nodes. If an autoscaler will add them, ignore this. After " +
		"a restart has left a member Pending, undo the edit and delete that pod.",
	Example: example(`spec: {pod: {nodeSelector: {pool: zk}}}`, `{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {pool: web}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		if !canPlace(u) {
			return
		}
		p := newPlacement(u)
		if len(p.sites) == 0 {
			return
		}
		if p.checkSelectors(found) && p.checkTaints(found) && p.checkRoom(found) && p.checkAntiAffinity(found) {
			p.checkSpread(found)
		}
	},
}

// canPlace reports whether there are pods to place and nodes to place them on, at a bounded cost. With no nodes at all,
// they are assumed to be still to come.
func canPlace(u cluster.Update) bool {
	count := state.Nodes.Count(u.State)
	return count > 0 && makesPods(u) && count*schedulingCost(&u.SentPod().Spec) <= maxSchedulingCost
}

// The work is counted in comparisons with a node. This many take some tens of milliseconds.
const maxSchedulingCost = 500_000

func schedulingCost(pod *corev1.PodSpec) int {
	// A term builds a map of its domains.
	terms := 4 * len(requiredAntiAffinity(pod))
	cost := 1 + len(pod.NodeSelector) + len(pod.Tolerations) + (1+terms)*(1+len(pod.TopologySpreadConstraints))
	if affinity := pod.Affinity.NodeAffinity; affinity != nil &&
		affinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			cost += len(term.MatchFields)
			for _, expression := range term.MatchExpressions {
				cost += 1 + len(expression.Values)
			}
		}
	}
	for _, containers := range [][]corev1.Container{pod.Containers, pod.InitContainers} {
		for i := range containers {
			cost += len(containers[i].Resources.Requests) + len(containers[i].Resources.Limits)
		}
	}
	return cost
}

// site is a node, and what is known so far about members on it.
type site struct {
	*corev1.Node
	isSelected, isTolerated bool
	// hosted counts the members that stay on the node, and room is the most that it can hold, including those.
	hosted, room int
}

type placement struct {
	cluster.Update
	pod   *corev1.Pod
	sites []site
	// members is the number that must fit, including those that are already placed.
	members int
}

func newPlacement(u cluster.Update) *placement {
	p := &placement{Update: u, pod: u.AdmittedPod(), members: u.Members(), sites: make([]site, 0, state.Nodes.Count(u.State))}
	staying := map[string]int{}
	if !u.ReplacesMembers() {
		for ordinal := range min(u.FirstAdded(), p.members) {
			if pod, _ := state.Pods.Get(u.State, state.MemberName(u.Name, ordinal)); pod != nil {
				staying[pod.Spec.NodeName]++
			}
		}
	}
	for _, node := range nodesFor(u) {
		p.sites = append(p.sites, site{Node: node, hosted: staying[node.Name], room: p.members})
	}
	return p
}

// limit lowers the room on each node that has any, and returns how many members then fit.
func (p *placement) limit(most func(*site) int) (total int) {
	for i := range p.sites {
		s := &p.sites[i]
		if s.room > s.hosted {
			s.room = max(min(s.room, most(s)), s.hosted)
		}
		total += s.room
	}
	return total
}

func (p *placement) roomIf(fits bool) int {
	if fits {
		return p.members
	}
	return 0
}

func (p *placement) checkSelectors(found *validation.Collector) bool {
	for _, step := range []struct {
		field    fieldpath.Path
		required nodeaffinity.RequiredNodeAffinity
	}{
		{podField.Child("nodeSelector"), nodeaffinity.NewRequiredNodeAffinity(p.pod.Spec.NodeSelector, nil)},
		{podField.Child("affinity", "nodeAffinity"), nodeaffinity.GetRequiredNodeAffinity(p.pod)},
	} {
		fitting := p.limit(func(s *site) int {
			// A term that cannot be parsed matches nothing, in the scheduler too.
			s.isSelected, _ = step.required.Match(s.Node)
			return p.roomIf(s.isSelected)
		})
		if fitting < p.members {
			found.Add(step.field, "none of the %d nodes matches this, so %s", len(p.sites), outcomeIfPodFails(p.Update)).
				Fix("loosen it, or label some nodes")
			return false
		}
	}
	return true
}

func (p *placement) tolerates(taints ...corev1.Taint) bool {
	keepsOut := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	_, isKeptOut := schedulinghelpers.FindMatchingUntoleratedTaint(logr.Discard(), taints, p.pod.Spec.Tolerations, keepsOut, true)
	return !isKeptOut
}

// usableNodes returns the nodes that the members select and tolerate.
func (p *placement) usableNodes() (nodes []*corev1.Node) {
	required := nodeaffinity.GetRequiredNodeAffinity(p.pod)
	for _, s := range p.sites {
		if isSelected, _ := required.Match(s.Node); isSelected && p.tolerates(s.Spec.Taints...) {
			nodes = append(nodes, s.Node)
		}
	}
	return nodes
}

func (p *placement) checkTaints(found *validation.Collector) bool {
	toleratesCordon := p.tolerates(corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	for i := range p.sites {
		s := &p.sites[i]
		s.isTolerated = len(s.Spec.Taints) == 0 || p.tolerates(s.Spec.Taints...)
	}
	fitting := p.limit(func(s *site) int { return p.roomIf(s.isTolerated && (toleratesCordon || !s.Spec.Unschedulable)) })
	if fitting < p.members {
		found.Add(podField.Child("tolerations"), "every node that the members could use is tainted or cordoned, so %s",
			outcomeIfPodFails(p.Update)).
			Fix("tolerate the taint, or choose other nodes")
	}
	return fitting >= p.members
}

func (p *placement) checkRoom(found *validation.Collector) bool {
	requests := resourcehelpers.PodRequests(p.pod, resourcehelpers.PodResourcesOptions{})
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		request := requests[name]
		if request.Sign() <= 0 {
			continue
		}
		each := request.AsApproximateFloat64()
		fitting := p.limit(func(s *site) int {
			if len(s.Status.Allocatable) == 0 {
				return p.members
			}
			allocatable, isListed := s.Status.Allocatable[name]
			if !isListed && name == corev1.ResourceEphemeralStorage {
				return p.members
			}
			// The margin keeps an exact fit from being lost in rounding.
			return int(math.Min(allocatable.AsApproximateFloat64()/each+1e-9, float64(p.members)))
		})
		if fitting < p.members {
			found.Add(resourcesField, "a member requests %s of %s, so even empty nodes would hold only %d of %d",
				&request, name, fitting, p.Spec.Replicas).
				Fix("ask for less, or add larger nodes")
			return false
		}
	}
	at := p.hostPortField()
	if at == nil {
		return true
	}
	fitting := p.limit(func(*site) int { return 1 })
	if fitting < p.members {
		found.Add(at, "a host port allows one member on a node, and there are nodes for only %d of %d",
			fitting, p.Spec.Replicas).
			Fix("remove it, or add nodes")
	}
	return fitting >= p.members
}

func (p *placement) hostPortField() fieldpath.Path {
	isOnHost := func(port corev1.ContainerPort) bool { return port.HostPort != 0 }
	if i := slices.IndexFunc(p.Spec.Ports, isOnHost); i >= 0 {
		return portsField.Index(i).Child("hostPort")
	}
	for at, container := range containers(p.Cluster) {
		if i := slices.IndexFunc(container.Ports, isOnHost); i >= 0 && at.HasPrefix(containersField) {
			return at.Child("ports").Index(i).Child("hostPort")
		}
	}
	return nil
}
