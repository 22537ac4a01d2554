package rules

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var membersCutOff = &validation.Rule{
	ID: "members-cut-off", Severity: validation.Warn,
	Consequence: "A NetworkPolicy selects the members, and none lets them reach each other's client, quorum and " +
		"election ports, or DNS. A member joins through the client port. Where the network enforces policies, " +
		"the ensemble never gets past its first member.",
	Remedy: "Add a policy that allows the ports client, quorum and leader-election between pods labelled app=NAME, " +
		"and port 53 if egress is restricted.",
	Example: example(`spec: {}`, `apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: clients}
spec: {podSelector: {}, ingress: [{ports: [{port: 2181}]}]}`),
	State: func(u cluster.Update, found *validation.Collector) {
		if state.NetworkPolicies.Count(u.State) == 0 || u.Spec.Replicas < 2 || !makesPods(u) {
			return
		}
		ports := u.ZookeeperPorts()
		between := []networkPort{
			{"client", ports.Client, corev1.ProtocolTCP},
			{"quorum", ports.Quorum, corev1.ProtocolTCP},
			{"leader-election", ports.Leader, corev1.ProtocolTCP},
		}
		for _, direction := range []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress} {
			policy, rules := rulesOn(u.Cluster, direction)
			if policy == "" {
				continue
			}
			isClosed := func(port networkPort) bool {
				return !slices.ContainsFunc(rules, func(r networkRule) bool { return r.opens(port) && r.mayReachMembers(u.Cluster) })
			}
			isForDNS := func(r networkRule) bool { return slices.ContainsFunc(dnsPorts, r.opens) }
			if slices.ContainsFunc(between, isClosed) {
				found.Add(portsField, "the NetworkPolicy %s cuts the members off from each other, so no quorum forms",
					quote(policy)).
					Fix("allow %s on ports %d, %d and %d between them", strings.ToLower(string(direction)),
						ports.Client, ports.Quorum, ports.Leader)
			}
			if direction == networkingv1.PolicyTypeEgress && !slices.ContainsFunc(rules, isForDNS) {
				found.Add(portsField, "the NetworkPolicy %s cuts the members off from DNS, so they cannot find each other",
					quote(policy)).
					Fix("allow egress on port 53")
			}
		}
	},
}

type networkPort struct {
	name     string
	number   int32
	protocol corev1.Protocol
}

// OpenShift's DNS pods listen on 5353.
var dnsPorts = []networkPort{{"dns", 53, corev1.ProtocolUDP},
	{"dns-tcp", 53, corev1.ProtocolTCP}, {"dns", 5353, corev1.ProtocolUDP}}

// networkRule is an ingress or an egress rule.
type networkRule struct {
	ports []networkingv1.NetworkPolicyPort
	peers []networkingv1.NetworkPolicyPeer
}

// rulesOn returns the name of a NetworkPolicy that isolates the members in one direction, or "", and the rules that
// allow traffic in that direction.
func rulesOn(c *cluster.Cluster, direction networkingv1.PolicyType) (first string, rules []networkRule) {
	for policy := range state.NetworkPolicies.All(c.State) {
		if !slices.Contains(policy.Spec.PolicyTypes, direction) || !c.IsSelectedBy(&policy.Spec.PodSelector) {
			continue
		}
		if first == "" {
			first = policy.Name
		}
		if direction == networkingv1.PolicyTypeIngress {
			for _, rule := range policy.Spec.Ingress {
				rules = append(rules, networkRule{rule.Ports, rule.From})
			}
			continue
		}
		for _, rule := range policy.Spec.Egress {
			rules = append(rules, networkRule{rule.Ports, rule.To})
		}
	}
	return first, rules
}

func (r networkRule) opens(wanted networkPort) bool {
	return len(r.ports) == 0 || slices.ContainsFunc(r.ports, func(p networkingv1.NetworkPolicyPort) bool {
		switch {
		case ptr.Deref(p.Protocol, corev1.ProtocolTCP) != wanted.protocol:
			return false
		case p.Port == nil:
			return true
		case p.Port.Type == intstr.String:
			return p.Port.StrVal == wanted.name
		default:
			return p.Port.IntVal <= wanted.number && wanted.number <= ptr.Deref(p.EndPort, p.Port.IntVal)
		}
	})
}

// mayReachMembers assumes that an IP block, or a namespace with unknown labels, includes the members.
func (r networkRule) mayReachMembers(c *cluster.Cluster) bool {
	return len(r.peers) == 0 || slices.ContainsFunc(r.peers, func(peer networkingv1.NetworkPolicyPeer) bool {
		if peer.PodSelector != nil && !c.IsSelectedBy(peer.PodSelector) {
			return false
		}
		namespace, _ := state.Namespaces.Get(c.State, c.Namespace)
		if peer.NamespaceSelector == nil || namespace == nil {
			return true
		}
		selector, err := metav1.LabelSelectorAsSelector(peer.NamespaceSelector)
		return err != nil || selector.Matches(labels.Set(namespace.Labels))
	})
}

var wrongClusterDomain = &validation.Rule{
	ID: "wrong-cluster-domain", Severity: validation.Warn,
	Consequence: "Members find themselves and each other under kubernetesClusterDomain, which is cluster.local unless " +
		"set. The webhook's own pod has another domain, so those names would not resolve. Only a webhook in a pod can tell.",
	Remedy:  "Write the domain that the message gives.",
	Example: "spec: {}\n# The webhook's pod has the domain corp.example.",
	State: func(u cluster.Update, found *validation.Collector) {
		written := u.GetKubernetesClusterDomain()
		if u.State.Domain == "" || strings.EqualFold(strings.TrimSuffix(written, "."), u.State.Domain) {
			return
		}
		// DNS can serve a second domain, as an ensemble that has formed shows.
		if u.Old != nil && u.Old.GetKubernetesClusterDomain() == written &&
			(u.Old.Status.MetaRootCreated || !u.CreatesPods()) {
			return
		}
		found.Add(clusterDomainField, "pods here have the DNS domain %s, so members would not find each other under %s",
			quote(u.State.Domain), quote(written)).
			Fix("write %s", quote(u.State.Domain))
	},
}
