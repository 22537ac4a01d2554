package events

import (
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"k8s.io/client-go/rest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func finding(id string, severity validation.Severity, by validation.Downgrade) validation.Finding {
	return validation.Finding{
		Rule: &validation.Rule{ID: id}, Severity: severity, DowngradedBy: by, Field: fieldpath.Parse("spec"),
		Problem: phrase.Of("%s", strings.Repeat("é", 5000)),
	}
}

func TestNotes(t *testing.T) {
	var many validation.Findings
	for i := range 30 {
		many = append(many, finding(fmt.Sprint("rule-", i), validation.Warn, ""))
	}
	downgraded := validation.Findings{
		finding("a", validation.Warn, validation.DowngradedByWarnOnly), finding("b", validation.Warn, validation.DowngradedByNamespace),
		finding("c", validation.Warn, validation.DowngradedByAnnotation), many[0], many[0],
	}
	for _, c := range []struct {
		findings   validation.Findings
		reasons    []string
		lastEnding string
	}{
		{downgraded, []string{"WouldBeDenied", "Exempted", "Exempted", "Warned"}, "[rule-0]"},
		{append(validation.Findings{finding("d", validation.Deny, "")}, downgraded...), []string{"Denied"}, "[d]"},
		{many, slices.Repeat([]string{"Warned"}, 9), `22 more rules have findings: "webhook check" lists them all [more-findings]`},
	} {
		var reasons []string
		last := ""
		for _, n := range notesOn(c.findings) {
			reasons, last = append(reasons, n.reason), n.message
		}
		if !slices.Equal(reasons, c.reasons) || !strings.HasSuffix(last, c.lastEnding) || len(last) > maxMessageLength {
			t.Errorf("got %q, the last with %q", reasons, last)
		}
	}
}

// hangingServer is an API server that never answers.
type hangingServer struct{}

func (hangingServer) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestAHangingAPIServerDelaysNoWriteAndLeaksNoGoroutines(t *testing.T) {
	client, err := kube.NewClient(&rest.Config{Host: "http://127.0.0.1", Transport: hangingServer{}}, "")
	if err != nil {
		t.Fatal(err)
	}
	recorder, err := NewRecorder(t.Context(), client)
	if err != nil {
		t.Fatal(err)
	}
	findings, before := validation.Findings{finding("a", validation.Warn, "")}, runtime.NumGoroutine()
	for i := range 5000 {
		recorder.Record(Write{Namespace: "default", Name: fmt.Sprint("zk-", i), Findings: findings})
	}
	if added := runtime.NumGoroutine() - before; added > maxQueuedEvents {
		t.Errorf("%d goroutines are waiting", added)
	}
	if dropped := testutil.ToFloat64(recorder.dropped.WithLabelValues(queueFull)); dropped != 5000-maxQueuedEvents/2 {
		t.Errorf("%v Events are counted as dropped", dropped)
	}
}
