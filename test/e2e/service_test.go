package e2e

import (
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// service stands in for kube-proxy on loopback. New connections go to the replicas
// that were ready a moment ago, and old ones stay where they are.
type service struct {
	port int

	mutex           sync.Mutex
	replicas, ready []*controlplane.Server
	connections     int
}

func startService(t *testing.T) *service {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	s := &service{port: listener.Addr().(*net.TCPAddr).Port}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go s.forward(connection)
		}
	}()
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(300 * time.Millisecond) {
			s.probe()
		}
	}()
	return s
}

func (s *service) add(replica *controlplane.Server) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.replicas = append(s.replicas, replica)
}

func (s *service) probe() {
	s.mutex.Lock()
	replicas := slices.Clone(s.replicas)
	s.mutex.Unlock()
	replicas = slices.DeleteFunc(replicas, func(r *controlplane.Server) bool { return !r.IsReady() })
	s.mutex.Lock()
	s.ready = replicas
	s.mutex.Unlock()
}

func (s *service) pick() (address string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.connections++
	if len(s.ready) > 0 {
		address = s.ready[s.connections%len(s.ready)].Address
	}
	return address
}

func (s *service) forward(from net.Conn) {
	defer func() { _ = from.Close() }()
	address := s.pick()
	if address == "" {
		return
	}
	to, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}()
	_, _ = io.Copy(from, to)
}
