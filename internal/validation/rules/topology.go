package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func requiredAntiAffinity(pod *corev1.PodSpec) []corev1.PodAffinityTerm {
	if pod.Affinity.PodAntiAffinity == nil {
		return nil
	}
	return pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// separates reports whether a term keeps the members apart from each other.
func (p *placement) separates(term corev1.PodAffinityTerm) bool {
	if !p.IsSelectedBy(term.LabelSelector) || len(term.MismatchLabelKeys) > 0 {
		return false
	}
	if term.NamespaceSelector == nil && len(term.Namespaces) == 0 || slices.Contains(term.Namespaces, p.Namespace) {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(term.NamespaceSelector)
	namespace, _ := state.Namespaces.Get(p.State, p.Namespace)
	return err == nil && (selector.Empty() || namespace != nil && selector.Matches(labels.Set(namespace.Labels)))
}

// apartBy returns how many members fit on the nodes if no two may share a value of the label. A node without the label
// restricts nothing.
func apartBy(key string, sites []site) (total int) {
	domains := map[string]int{}
	for _, s := range sites {
		value, isLabelled := s.Labels[key]
		switch {
		case !isLabelled:
			total += s.room
		case s.room > 0:
			domains[value] += s.hosted
		}
	}
	for _, hosted := range domains {
		total += max(hosted, 1)
	}
	return total
}

func (p *placement) checkAntiAffinity(found *validation.Collector) bool {
	for i, term := range requiredAntiAffinity(&p.pod.Spec) {
		if !p.separates(term) {
			continue
		}
		if fitting := apartBy(term.TopologyKey, p.sites); fitting < p.members {
			found.Add(podField.Child("affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution").Index(i),
				"the usable nodes keep only %d of %d members apart, and the rest would stay Pending", fitting, p.Spec.Replicas).
				Fix("make this a preference, or add nodes")
			return false
		}
	}
	return true
}

func (p *placement) checkSpread(found *validation.Collector) {
	constraints := p.pod.Spec.TopologySpreadConstraints
	var separating []string
	for _, term := range requiredAntiAffinity(&p.pod.Spec) {
		if p.separates(term) {
			separating = append(separating, term.TopologyKey)
		}
	}
	at := podField.Child("topologySpreadConstraints")
	// The scheduler neither uses nor counts a node that lacks the key of any constraint.
	labelled := slices.Clone(p.sites)
	for i, constraint := range constraints {
		if constraint.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		labelled = slices.DeleteFunc(labelled, func(s site) bool {
			_, hasKey := s.Labels[constraint.TopologyKey]
			return !hasKey
		})
		if !slices.ContainsFunc(labelled, func(s site) bool { return s.room > 0 }) {
			found.Add(at.Index(i).Child("topologyKey"), "no usable node has this label, so %s", outcomeIfPodFails(p.Update)).
				Fix("fix the key, or write ScheduleAnyway")
			return
		}
	}
	for i, constraint := range constraints {
		if constraint.WhenUnsatisfiable != corev1.DoNotSchedule || !p.IsSelectedBy(constraint.LabelSelector) {
			continue
		}
		if fitting := p.spreadOver(labelled, constraint, separating); fitting < p.members {
			found.Add(at.Index(i), "only %d of %d members fit within maxSkew, since even a domain with no usable node "+
				"counts, and the rest would stay Pending", fitting, p.Spec.Replicas).
				Fix("write ScheduleAnyway, or add nodes")
			return
		}
	}
}

// spreadOver returns the most members that a constraint lets the nodes hold: no domain gets more than maxSkew over the
// emptiest.
func (p *placement) spreadOver(sites []site, constraint corev1.TopologySpreadConstraint, separating []string) (total int) {
	honorsAffinity := ptr.Deref(constraint.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor
	honorsTaints := ptr.Deref(constraint.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor
	domains := map[string][]site{}
	for _, s := range sites {
		if s.hosted > 0 || (s.isSelected || !honorsAffinity) && (s.isTolerated || !honorsTaints) {
			value := s.Labels[constraint.TopologyKey]
			domains[value] = append(domains[value], s)
		}
	}
	emptiest := p.members
	var rooms, hosts []int
	for _, domain := range domains {
		room, hosted := 0, 0
		for _, s := range domain {
			room, hosted = room+s.room, hosted+s.hosted
		}
		for _, key := range separating {
			room = min(room, apartBy(key, domain))
		}
		rooms, hosts, emptiest = append(rooms, room), append(hosts, hosted), min(emptiest, room)
	}
	if len(domains) < int(ptr.Deref(constraint.MinDomains, 1)) {
		emptiest = 0
	}
	for i, room := range rooms {
		total += max(min(room, emptiest+int(constraint.MaxSkew)), hosts[i])
	}
	return total
}
