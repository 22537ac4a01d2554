package e2e

import (
	"context"
	"log"
	"os"
	"strings"
	"testing"

	etcd "go.etcd.io/etcd/client/v3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

// sharedPlane is a control plane that tests use one after another, since starting one takes seconds of CPU.
type sharedPlane struct {
	*cluster
	// lastStartupRevision is the etcd revision after which every new key belongs to a test.
	lastStartupRevision int64
	store               *etcd.Client
}

// idlePlanes has room for more control planes than tests ever run at once.
var idlePlanes = make(chan *sharedPlane, 100)

func TestMain(m *testing.M) {
	// The API server, kubectl and Helm inherit this, and start a quarter faster. It is the webhook's own default.
	if err := os.Setenv("GOGC", "400"); err != nil {
		log.Fatal(err)
	}
	m.Run()
	for len(idlePlanes) > 0 {
		if err := (<-idlePlanes).Stop(); err != nil {
			log.Fatal(err)
		}
	}
}

// borrowCluster lends a test a control plane of its own, and afterwards removes every object that the test created.
// A test that changes a CRD, starts a controller, or adds a LimitRange or a policy must use startCluster instead:
// the API server or the controller would remember those after their removal.
func borrowCluster(t *testing.T) *cluster {
	t.Helper()
	var plane *sharedPlane
	select {
	case plane = <-idlePlanes:
		eventually(t, "the last test's webhook is forgotten", func() error {
			return plane.Create(t.Context(), zk("probe", "spec: {config: {initLimit: -1}}"), client.DryRunAll)
		})
	default:
		plane = startSharedPlane(t)
	}
	t.Cleanup(func() {
		plane.removeTestObjects(t)
		idlePlanes <- plane
	})
	return plane.cluster
}

func startSharedPlane(t *testing.T) *sharedPlane {
	started, err := controlplane.Start("")
	check(t, err)
	plane := &sharedPlane{cluster: &cluster{started, must(operators.NewClient(started.Config))}}
	plane.store = must(etcd.NewFromURL(started.EtcdURL()))
	plane.lastStartupRevision = must(plane.store.Get(t.Context(), "/")).Header.Revision
	return plane
}

// removeTestObjects deletes in etcd itself, where no finalizer or webhook can hold an object back.
func (p *sharedPlane) removeTestObjects(t *testing.T) {
	ctx := context.WithoutCancel(t.Context())
	created, err := p.store.Get(ctx, "/", etcd.WithPrefix(), etcd.WithKeysOnly(), etcd.WithMinCreateRev(p.lastStartupRevision+1))
	check(t, err)
	for _, entry := range created.Kvs {
		if key := string(entry.Key); !isAPIServersOwn(key) {
			must(p.store.Delete(ctx, key))
		}
	}
}

// isAPIServersOwn matches the keys that the API server may still create after it has become ready.
func isAPIServersOwn(key string) bool {
	return strings.Contains(key, "/kube-") || strings.HasSuffix(key, "/default") && strings.Contains(key, "/namespaces/") ||
		strings.HasSuffix(key, "/kubernetes") || strings.Contains(key, "/apiregistration.k8s.io/")
}
