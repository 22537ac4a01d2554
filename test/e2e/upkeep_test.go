package e2e

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// patience is many times what a watch needs, and less than any back-off or resync that could stand in for one.
const patience = 10 * time.Second

// promptly is eventually for what must not wait for a timer.
func promptly(t *testing.T, what string, attempt func() error) {
	t.Helper()
	var last error
	err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = attempt()
		return last == nil, nil
	})
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, last)
	}
}

func (c *cluster) crdTrusts(t *testing.T, ca []byte) error {
	return unless(bytes.Contains(conversion.WebhookOf(c.crd(t)).CABundle, ca), "the CRD's caBundle lacks it")
}

// applyExportedCRD does what a user does with conversion.manageCRD=false.
func (i *install) applyExportedCRD(t *testing.T) {
	exported := i.webhook(t, "crd", fmt.Sprint("--service-port=", i.service.port)).expect(t, 0)
	i.kubectl(t, exported, "apply", "--server-side", "--force-conflicts", "-f", "-").expect(t, 0)
}

func TestNewCAInFilesReachesTheCRD(t *testing.T) {
	t.Parallel()
	for _, manageCRD := range []bool{true, false} {
		t.Run(fmt.Sprint("manageCRD=", manageCRD), func(t *testing.T) {
			c, dir := startCluster(t, ""), t.TempDir()
			first := must(controlplane.WriteCertificate(dir, serviceHost))
			i := c.install(t, dir, "certificates.source=files,certificates.secretName=mine",
				fmt.Sprint("conversion.enabled=true,conversion.manageCRD=", manageCRD))
			if !manageCRD {
				i.applyExportedCRD(t)
			}
			replica := i.startReplicas(t, 1, "--shutdown-delay=0s")[0]
			promptly(t, "the first CA is trusted", func() error { return c.crdTrusts(t, first) })
			// The write above wakes the keeper once more, which must not be what finds the new file.
			time.Sleep(time.Second)

			next := must(controlplane.WriteCertificate(dir, serviceHost))
			promptly(t, "the next CA is trusted", func() error { return c.crdTrusts(t, next) })
			check(t, c.crdTrusts(t, first))
			awaitLog(t, replica, crdWritten, 2)
			check(t, ownsNothingOf(c.crd(t)))
		})
	}
}

func TestSelfManagedInjectionOwnsNothing(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	i := c.install(t, "", "conversion.enabled=true,conversion.manageCRD=false")
	i.applyExportedCRD(t)
	i.startReplicas(t, 1, "--shutdown-delay=0s")
	eventually(t, "all hooks work", func() error { return c.useAllHooks(t) })
	promptly(t, "the CRD is given up", func() error { return ownsNothingOf(c.crd(t)) })
	promptly(t, "the configuration is given up", func() error { return ownsNothingOf(new(c.validating(t))) })
}

func TestRecoveryAfterTheAPIServerWasAway(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	var (
		away             atomic.Bool
		watches, refused atomic.Int32
	)
	gateway := c.startGateway(t, func(request *http.Request) bool {
		isAway := away.Load()
		followsCRD := strings.HasSuffix(request.URL.Path, "/customresourcedefinitions")
		if followsCRD && isAway {
			refused.Add(1)
		} else if followsCRD && request.URL.Query().Has("watch") {
			watches.Add(1)
		}
		return !isAway
	})
	const requestTimeout = 2 * time.Second
	server := c.serve(t, "--manage-crd", "--kubeconfig", gateway.kubeconfig, fmt.Sprint("--request-timeout=", requestTimeout))
	time.Sleep(2 * requestTimeout)
	followers := []string{"keeping the CRD", "reading the CRD"}
	if count := int(watches.Load()); count != len(followers) {
		t.Errorf("the CRD was watched %d times, so --request-timeout cuts watches", count)
	}

	away.Store(true)
	gateway.CloseClientConnections()
	c.kubectl(t, "", "replace", "-f", must(controlplane.OperatorCRD())).expect(t, 0)
	// After this many failures, client-go's own back-off is longer than our patience.
	eventually(t, "each has tried five times", func() error { return unless(int(refused.Load()) >= 5*len(followers), "not yet") })
	time.Sleep(100 * time.Millisecond)
	away.Store(false)
	promptly(t, "v2alpha1 is back", func() error { return unless(conversion.VersionOf(c.crd(t), api.V2alpha1) != nil, "it is missing") })
	for _, follower := range followers {
		if count := strings.Count(server.Log(), follower+": watching customresourcedefinitions/"+api.CRDName+" failed"); count != 1 {
			t.Errorf("%s: the outage was logged %d times", follower, count)
		}
	}
}
