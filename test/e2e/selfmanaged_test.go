package e2e

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const caSecret = installName + "-ca"

// handshake opens a new connection, since the API server's pooled ones would hide a bad certificate.
func (c *cluster) handshake(t *testing.T, i *install) error {
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	if err := c.Get(t.Context(), client.ObjectKey{Name: installName}, &configuration); err != nil {
		return err
	}
	config := controlplane.NewCaller(configuration.Webhooks[0].ClientConfig.CABundle).TLS
	config.ServerName = serviceHost
	connection, err := tls.Dial("tcp", fmt.Sprint("127.0.0.1:", i.service.port), config)
	if err != nil {
		return err
	}
	return connection.Close()
}

// keepUsing fails the test on any request that fails, until stop.
func (i *install) keepUsing(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var users sync.WaitGroup
	for _, use := range []func() error{func() error { return i.useAllHooks(t) }, func() error { return i.handshake(t, i) }} {
		users.Go(func() {
			rounds := 0
			for ; ctx.Err() == nil; rounds++ {
				if err := use(); err != nil && ctx.Err() == nil {
					t.Errorf("a request failed at %s: %v", time.Now().Format(time.RFC3339Nano), err)
				}
				time.Sleep(20 * time.Millisecond)
			}
			t.Logf("%d rounds", rounds)
		})
	}
	stop = func() {
		cancel()
		users.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func (i *install) awaitNewSigner(t *testing.T) {
	t.Helper()
	before := must(i.secret(t, caSecret)).Data["tls.crt"]
	i.awaitSignerOtherThan(t, before)
}

func (i *install) awaitSignerOtherThan(t *testing.T, before []byte) {
	t.Helper()
	eventually(t, "a new CA signs", func() error {
		secret, err := i.secret(t, caSecret)
		now := secret.Data["tls.crt"]
		return unless(err == nil && bytes.Contains(now, []byte("CERTIFICATE")) && !bytes.Equal(now, before), "no change: %v", err)
	})
}

// This runs alone, since each rotation must finish within the last 13 s of a CA's life.
func TestSelfManagedCAUnderLoad(t *testing.T) {
	c := startCluster(t, "")
	i := c.install(t, "", "conversion.enabled=true")
	brisk := []string{"--ca-lifetime=40s", "--cert-lifetime=8s", "--log-level=debug"}
	replicas := i.startReplicas(t, 2, brisk...)
	eventually(t, "all hooks work", func() error { return c.useAllHooks(t) })
	firstRoot := c.validating(t).Webhooks[0].ClientConfig.CABundle
	if count := bytes.Count(firstRoot, []byte("BEGIN")); count != 1 {
		t.Fatalf("replicas that started together made %d CAs", count)
	}

	stop := i.keepUsing(t)
	i.awaitNewSigner(t)
	i.awaitNewSigner(t)
	if bytes.Contains(c.validating(t).Webhooks[0].ClientConfig.CABundle, firstRoot) {
		t.Error("the first root is still trusted")
	}
	if renewals := strings.Count(replicas[0].Log(), "Serving certificate generated"); renewals < 5 {
		t.Errorf("only %d leaves were made", renewals)
	}
	for at, old := range replicas {
		replicas[at] = i.startReplicas(t, 1, brisk...)[0]
		ended(old, old.Stop()).expectStderr(t, 0, "draining")
	}
	for _, damage := range [][]string{
		{"delete", "secret", caSecret},
		{"patch", "secret", caSecret, "-p", `{"stringData":{"tls.key":"junk"}}`},
	} {
		before := must(i.secret(t, caSecret)).Data["tls.crt"]
		c.kubectl(t, "", append(damage, "-n", installName)...).expect(t, 0)
		i.awaitSignerOtherThan(t, before)
	}
	stop()

	t.Run("a restart after the Secret is lost", func(t *testing.T) {
		for _, replica := range replicas {
			replica.Stop()
		}
		c.kubectl(t, "", "delete", "secret", caSecret, "-n", installName).expect(t, 0)
		i.startReplicas(t, 1)
		eventually(t, "all hooks work", func() error { return c.useAllHooks(t) })
	})
}

func TestSelfManagedWaitsForInjectionAndThenRests(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	i := c.install(t, "")
	configurations := c.kubectl(t, "", "get", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "-o=yaml").expect(t, 0)
	c.kubectl(t, configurations, "delete", "-f", "-").expect(t, 0)
	replica := stopWithTest(t, must(controlplane.LaunchServer(i.command("--log-level=debug"))))
	awaitLog(t, replica, "Serving certificate generated", 1)
	if replica.IsReady() {
		t.Fatal("ready, though nothing trusts its CA")
	}
	c.kubectl(t, configurations, "create", "-f", "-").expect(t, 0)
	check(t, replica.AwaitReady())
	awaitLog(t, replica, "caBundle injected", 2)

	later := i.startReplicas(t, 1)[0]
	if strings.Contains(later.Log(), "caBundle injected") {
		t.Error("a second replica wrote a caBundle that did not differ")
	}
	expiry := must(replica.Metrics())["zookeeper_webhook_certificate_expiry_timestamp_seconds"]
	if days := time.Until(time.Unix(int64(expiry), 0)).Hours() / 24; days < 6.9 || days > 7 {
		t.Errorf("the certificate expires in %.2f days", days)
	}
}
