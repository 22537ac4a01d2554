package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

func TestEvents(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	eventsOn := func(name string) []corev1.Event {
		var events corev1.EventList
		check(t, c.List(t.Context(), &events, client.MatchingFields{"involvedObject.name": name}))
		return events.Items
	}
	// One queue writes them in order, so the Event of a later write shows that all before it are through.
	flush := func(t *testing.T, name string) {
		check(t, c.Create(t.Context(), zk(name, "spec: {replicas: 4}")))
		eventually(t, "the last Event is there", func() error { return unless(len(eventsOn(name)) > 0, "it is not") })
	}
	sideEffects := func(t *testing.T) string {
		const kinds = "mutatingwebhookconfigurations,validatingwebhookconfigurations"
		const ofWrites = `-o=jsonpath={.items[*].webhooks[?(@.name!="delete.local.webhook.zookeeper.pravega.io")].sideEffects}`
		declared := c.kubectl(t, "", "get", kinds, ofWrites).expect(t, 0)
		return strings.Join(slices.Compact(strings.Fields(declared)), " ")
	}

	t.Run("turned off, there are none, and none are declared", func(t *testing.T) {
		server := c.serve(t, "--events=false")
		check(t, c.Create(t.Context(), zk("silent", "spec: {replicas: 4}")))
		declared := sideEffects(t)
		server.Stop()
		if events := eventsOn("silent"); declared != "None" || len(events) > 0 {
			t.Errorf("%s, with %v", declared, events)
		}
	})

	t.Run("a loop of denials makes one Event, and a dry run none", func(t *testing.T) {
		c.serve(t)
		if declared := sideEffects(t); declared != "NoneOnDryRun" {
			t.Errorf("got %s", declared)
		}
		check(t, c.Create(t.Context(), zk("tried", "spec: {replicas: 4}"), client.DryRunAll))
		for range 40 {
			if c.Create(t.Context(), zk("loop", `spec: {replicas: 4, labels: {"%s\n\e[31m": v}}`)) == nil {
				t.Fatal("it was admitted")
			}
		}
		flush(t, "last")
		events := eventsOn("loop")
		if len(events) != 1 || events[0].Reason != "Denied" || events[0].Count != 25 || len(eventsOn("tried")) > 0 {
			t.Fatalf("got %+v, and for the dry run %+v", events, eventsOn("tried"))
		}
		if message := events[0].Message; strings.ContainsFunc(message, unicode.IsControl) || !strings.Contains(message, `%s\n`) {
			t.Errorf("got %q", message)
		}
	})

	t.Run("many findings of a rule make one Event", func(t *testing.T) {
		c.serve(t, "--warn-only")
		check(t, c.Create(t.Context(), zk("many", "spec: {pod: {env: ["+fixtures.Repeated(100, `{name: "A=%d"}`)+"]}}")))
		flush(t, "later")
		if events := eventsOn("many"); len(events) != 1 || events[0].Reason != "WouldBeDenied" {
			t.Errorf("got %+v", events)
		}
	})

	t.Run("without the right, writes go on, and the log says so once", func(t *testing.T) {
		c.kubectl(t, "", "create", "clusterrole", "registrar", "--verb=*",
			"--resource=mutatingwebhookconfigurations,validatingwebhookconfigurations",
			"--resource=customresourcedefinitions,zookeeperclusters").expect(t, 0)
		c.kubectl(t, "", "create", "clusterrolebinding", "registrar", "--clusterrole=registrar", "--user=registrar").expect(t, 0)
		var server *controlplane.Server
		eventually(t, "the rights count", func() (err error) {
			server, err = c.StartLocalWebhook("--as=registrar", "--cluster-checks=false")
			return err
		})
		stopWithTest(t, server)
		expectPhrases(t, server.Log(), "this run does not protect from deletion")
		const writes = 5
		for i := range writes {
			check(t, c.Create(t.Context(), zk(fmt.Sprint("unheard-", i), "spec: {replicas: 4}")))
		}
		eventually(t, "each failure is counted", func() error {
			failures := must(server.Metrics())["zookeeper_webhook_event_write_failures_total"]
			return unless(failures == writes, "%v are", failures)
		})
		if log := server.Log(); strings.Count(log, "forbidden") != 1 || strings.Contains(log, "even-ensemble") {
			t.Error(log)
		}
	})
}
