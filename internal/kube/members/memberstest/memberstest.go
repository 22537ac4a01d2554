// Package memberstest has an API server with clusters, their pods, and fake members behind the kubelet's own
// port-forward protocol.
package memberstest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cri-streaming/pkg/streaming/portforward"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble/ensembletest"
)

// Server holds the cluster zk in each of its namespaces, and forbids every kind but pods. Set its fields before Start.
type Server struct {
	Namespaces []string
	// Cluster is a YAML fragment.
	Cluster string
	// Members returns the members' state after a namespace's pods have been listed this many times.
	Members func(lists int) ensembletest.Members
	// Misbehave, if set, may answer instead of the member zk-0, and reports whether it did.
	Misbehave func(ctx context.Context, command ensemble.Command, to io.Writer) (bool, error)
	// Delay is how long a connection stays open after its answer.
	Delay time.Duration
	// Forbidden is the end of a path for which the user has no permission, such as "/portforward".
	Forbidden string
	// Fails, if set, picks the requests that get a 500, by the last part of their path.
	Fails func(resource string) bool

	mutex sync.Mutex
	seen  Seen
	lists map[string]int
	// tunnels counts the open tunnels, and connections counts the open connections to each pod.
	tunnels     int
	connections map[string]int
}

// Seen is what clients have done.
type Seen struct {
	// Requests has the method and the last part of each path.
	Requests []string
	Commands sets.Set[ensemble.Command]
	// MostTunnels were open at once, and MostConnections to one pod.
	MostTunnels, MostConnections int
}

// Seen returns what has happened so far.
func (s *Server) Seen() (seen Seen) {
	s.locked(func() {
		seen = Seen{slices.Clone(s.seen.Requests), s.seen.Commands.Clone(), s.seen.MostTunnels, s.seen.MostConnections}
	})
	return seen
}

func (s *Server) locked(do func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	do()
}

// Start returns the server's URL.
func (s *Server) Start(t testing.TB) string {
	s.lists, s.connections, s.seen.Commands = map[string]int{}, map[string]int{}, sets.New[ensemble.Command]()
	if s.Namespaces == nil {
		s.Namespaces = []string{"default"}
	}
	const group = "/apis/zookeeper.pravega.io/v1beta1"
	routes := http.NewServeMux()
	routes.HandleFunc("/", forbid)
	routes.HandleFunc("/version", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"gitVersion": "v1.37.0"}`) })
	routes.HandleFunc(group+"/zookeeperclusters", s.listClusters)
	routes.HandleFunc(group+"/namespaces/{namespace}/zookeeperclusters", s.listClusters)
	routes.HandleFunc(group+"/namespaces/{namespace}/zookeeperclusters/", http.NotFound)
	routes.HandleFunc(group+"/namespaces/{namespace}/zookeeperclusters/zk", func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(s.cluster(r.PathValue("namespace")))
	})
	routes.HandleFunc("/api/v1/pods", s.listPods)
	routes.HandleFunc("/api/v1/namespaces/{namespace}/pods", s.listPods)
	routes.HandleFunc("/api/v1/namespaces/{namespace}/pods/{pod}/portforward", s.forward)
	routes.HandleFunc("/api/v1/namespaces/{namespace}/pods/{pod}/log", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, s.member(r.PathValue("namespace"), r.PathValue("pod")).Log)
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.locked(func() { s.seen.Requests = append(s.seen.Requests, r.Method+" "+path.Base(r.URL.Path)) })
		w.Header().Set("Content-Type", "application/json")
		switch {
		case s.Forbidden != "" && strings.HasSuffix(r.URL.Path, s.Forbidden):
			forbid(w, r)
		case s.Fails != nil && s.Fails(path.Base(r.URL.Path)):
			w.WriteHeader(http.StatusInternalServerError)
		default:
			routes.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func forbid(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusForbidden)
	_, _ = io.WriteString(w,
		`{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Forbidden", "code": 403, "message": "it is forbidden"}`)
}

func (s *Server) cluster(namespace string) []byte {
	return bytes.Replace(fixtures.Cluster(cmp.Or(s.Cluster, "spec: {}")),
		[]byte(`"name":"zk"`), fmt.Appendf(nil, `"name":"zk","namespace":%q`, namespace), 1)
}

func (s *Server) namespacesOf(r *http.Request) []string {
	asked := r.PathValue("namespace")
	return slices.DeleteFunc(slices.Clone(s.Namespaces), func(namespace string) bool { return asked != "" && asked != namespace })
}

func (s *Server) listClusters(w http.ResponseWriter, r *http.Request) {
	var items [][]byte
	for _, namespace := range s.namespacesOf(r) {
		items = append(items, s.cluster(namespace))
	}
	_, _ = fmt.Fprintf(w, `{"kind": "ZookeeperClusterList", "apiVersion": %q, "items": [%s]}`,
		api.V1beta1.APIVersion(), bytes.Join(items, []byte(",")))
}

func (s *Server) listPods(w http.ResponseWriter, r *http.Request) {
	list := corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
	for _, namespace := range s.namespacesOf(r) {
		var members ensembletest.Members
		s.locked(func() {
			s.lists[namespace]++
			members = s.Members(s.lists[namespace])
		})
		for _, m := range members {
			if m.Pod != nil {
				list.Items = append(list.Items, *m.Pod)
				list.Items[len(list.Items)-1].Namespace = namespace
			}
		}
	}
	_ = json.NewEncoder(w).Encode(list)
}

func (s *Server) member(namespace, pod string) (found *ensembletest.Member) {
	s.locked(func() {
		members := s.Members(s.lists[namespace])
		found = members[slices.IndexFunc(members, func(m *ensembletest.Member) bool { return m.Pod != nil && m.Pod.Name == pod })]
	})
	return found
}

// forward supports only SPDY, like an API server before Kubernetes 1.31.
func (s *Server) forward(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	s.locked(func() { s.tunnels++; s.seen.MostTunnels = max(s.seen.MostTunnels, s.tunnels) })
	defer s.locked(func() { s.tunnels-- })
	// The namespace travels in the place of the pod's UID.
	portforward.ServePortForward(w, r, forwarder{s, r.Context()}, r.PathValue("pod"), r.PathValue("namespace"), nil,
		time.Minute, time.Minute, portforward.SupportedProtocols)
}

type forwarder struct {
	*Server
	// request ends with the tunnel.
	request context.Context
}

func (f forwarder) PortForward(_ context.Context, pod, namespace string, port int32, stream io.ReadWriteCloser) error {
	if port != 2181 {
		return fmt.Errorf("failed to connect inside namespace: dial tcp4 127.0.0.1:%d: connect: connection refused", port)
	}
	word := make([]byte, len(ensemble.Srvr))
	if _, err := io.ReadFull(stream, word); err != nil {
		return err
	}
	command, key := ensemble.Command(word), namespace+"/"+pod
	f.locked(func() {
		f.seen.Commands.Insert(command)
		f.connections[key]++
		f.seen.MostConnections = max(f.seen.MostConnections, f.connections[key])
	})
	defer f.locked(func() { f.connections[key]-- })
	if f.Misbehave != nil && pod == "zk-0" {
		if has, err := f.Misbehave(f.request, command, stream); has {
			return err
		}
	}
	_, err := io.WriteString(stream, f.member(namespace, pod).Answer(command))
	time.Sleep(f.Delay)
	return err
}
