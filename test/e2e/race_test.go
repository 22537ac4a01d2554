package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

// migrateUntilWrite starts "webhook migrate", and holds it just before its nth write of the CRD's spec. finish lets it run to its end.
func (c *cluster) migrateUntilWrite(t *testing.T, nth int32, args ...string) (finish func() outcome) {
	var writes atomic.Int32
	held, released := make(chan struct{}), make(chan struct{})
	gateway := c.startGateway(t, func(request *http.Request) bool {
		isWrite := request.Method == http.MethodPut && strings.HasSuffix(request.URL.Path, api.CRDName)
		if isWrite && writes.Add(1) == nth {
			close(held)
			<-released
		}
		return true
	})
	release := sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)

	command := c.Command("webhook", append([]string{"migrate", "--settle=0s", "--kubeconfig", gateway.kubeconfig}, args...)...)
	ended := make(chan outcome, 1)
	go func() {
		result := capture(command)
		_ = command.Run()
		ended <- result()
	}()
	select {
	case <-held:
	case early := <-ended:
		t.Fatalf("it ended before that write: %s", early.output)
	}
	return func() outcome {
		release()
		return <-ended
	}
}

func (c *cluster) expectOnlyStored(t *testing.T, version api.Version) {
	t.Helper()
	crd := c.crd(t)
	stored := conversion.VersionOf(crd, version)
	if !stored.Storage || !stored.Served || !slices.Equal(crd.Status.StoredVersions, []string{string(version)}) {
		t.Fatalf("%s has storage %t and served %t, and the CRD records %v", version, stored.Storage, stored.Served, crd.Status.StoredVersions)
	}
}

func TestRetireRacesMigration(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T) *cluster {
		c := startCluster(t, "")
		c.serve(t, "--manage-crd")
		check(t, c.Create(t.Context(), zk("zk", "{}")))
		return c
	}

	t.Run("the migration writes first", func(t *testing.T) {
		c := start(t)
		retire := c.migrateUntilWrite(t, 1, "--to=v1beta1", "--retire")
		c.webhook(t, "migrate", "--to=v2alpha1", "--settle=0s").expect(t, 0)
		lost := retire()
		c.expectOnlyStored(t, api.V2alpha1)
		lost.expectStderr(t, 2, "so it was not retired")
		c.webhook(t, "migrate", "--to=v1beta1", "--retire", "--settle=0s").expect(t, 0, "only v1beta1")
	})

	t.Run("--retire writes first", func(t *testing.T) {
		c := start(t)
		migrate := c.migrateUntilWrite(t, 1, "--to=v2alpha1")
		// Its first write stops serving v2alpha1.
		retire := c.migrateUntilWrite(t, 2, "--to=v1beta1", "--retire")
		lost := migrate()
		c.expectOnlyStored(t, api.V1beta1)
		lost.expectStderr(t, 2, "v2alpha1 has been retired, so nothing was changed")
		retire().expect(t, 0, "only v1beta1")
	})
}
