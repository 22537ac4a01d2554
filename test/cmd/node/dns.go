//go:build node && linux

package main

import (
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	corelisters "k8s.io/client-go/listers/core/v1"
	discoverylisters "k8s.io/client-go/listers/discovery/v1"
	"k8s.io/utils/ptr"
)

// nameServer stands in for CoreDNS. It has A records for Services and ready endpoints, and forwards nothing.
type nameServer struct {
	services  corelisters.ServiceLister
	endpoints discoverylisters.EndpointSliceLister
}

func (n nameServer) serve() error {
	socket, err := net.ListenPacket("udp", nodeIP+":53")
	if err != nil {
		return err
	}
	buffer := make([]byte, 4096)
	for {
		size, sender, err := socket.ReadFrom(buffer)
		if err != nil {
			return err
		}
		var query dnsmessage.Message
		if query.Unpack(buffer[:size]) != nil || len(query.Questions) != 1 {
			continue
		}
		reply, err := n.answer(query.ID, query.Questions[0]).Pack()
		if err != nil {
			return err
		}
		// The pod may be gone.
		_, _ = socket.WriteTo(reply, sender)
	}
}

func (n nameServer) answer(id uint16, question dnsmessage.Question) *dnsmessage.Message {
	reply := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: id, Response: true, Authoritative: true, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	addresses := n.lookUp(strings.ToLower(question.Name.String()))
	if len(addresses) == 0 {
		reply.RCode = dnsmessage.RCodeNameError
	}
	if question.Type != dnsmessage.TypeA {
		return reply
	}
	for _, address := range addresses {
		reply.Answers = append(reply.Answers, dnsmessage.Resource{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 5},
			Body:   &dnsmessage.AResource{A: netip.MustParseAddr(address).As4()},
		})
	}
	return reply
}

// lookUp knows [HOST.]SERVICE.NAMESPACE.svc.cluster.local.
func (n nameServer) lookUp(name string) []string {
	name, inCluster := strings.CutSuffix(name, ".svc.cluster.local.")
	parts := strings.Split(name, ".")
	var host string
	if len(parts) == 3 {
		host, parts = parts[0], parts[1:]
	}
	if !inCluster || len(parts) != 2 {
		return nil
	}
	service, err := n.services.Services(parts[1]).Get(parts[0])
	switch {
	case err != nil || service.Spec.ClusterIP == "":
		return nil
	case host == "" && service.Spec.ClusterIP != corev1.ClusterIPNone:
		return []string{service.Spec.ClusterIP}
	default:
		return n.readyEndpoints(service, host)
	}
}

// readyEndpoints returns all of them if host is empty.
func (n nameServer) readyEndpoints(service *corev1.Service, host string) []string {
	selector := labels.Set{discoveryv1.LabelServiceName: service.Name}.AsSelector()
	// A lister reads from memory, and never fails.
	endpointSlices, _ := n.endpoints.EndpointSlices(service.Namespace).List(selector)
	var addresses []string
	for _, slice := range endpointSlices {
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) && (host == "" || host == ptr.Deref(endpoint.Hostname, "")) {
				addresses = append(addresses, endpoint.Addresses...)
			}
		}
	}
	return addresses
}
