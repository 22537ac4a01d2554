package probe

import (
	"errors"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The end-to-end tests get some of these errors from a real API server. The others need a real network.
func TestTheAPIServersErrorNamesACause(t *testing.T) {
	const prefix = `Internal error occurred: failed calling webhook "validate.webhook.zookeeper.pravega.io": failed to call webhook: ` +
		`Post "https://zookeeper-webhook.zookeeper-webhook.svc:9443/validate?timeout=5s": `
	for failure, want := range map[string]string{
		`no endpoints available for service "zookeeper-webhook"`:               noReplica,
		`dial tcp 192.0.2.1:9443: connect: connection refused`:                 noReplica,
		`tls: failed to verify certificate: x509: certificate has expired`:     untrusted,
		`context deadline exceeded`:                                            unreachable,
		`dial tcp 192.0.2.1:9443: i/o timeout`:                                 unreachable,
		`net/http: TLS handshake timeout`:                                      unreachable,
		`Address is not allowed`:                                               unreachable,
		`read tcp 192.0.2.2:1->192.0.2.1:9443: read: connection reset by peer`: "the connection is closed",
		"something new\x1b[2J":                                                 "the API server says",
	} {
		got := explainFailure(reply{err: errors.New(prefix + failure)}.callFailure())
		if !strings.HasPrefix(got, want) || strings.Contains(got, "\x1b") {
			t.Errorf("%s: %q", failure, got)
		}
	}
	if got := (reply{err: errors.New(`failed calling webhook "validate.kyverno.svc": EOF`)}).callFailure(); got != "" {
		t.Errorf("the failure of another webhook counts as ours: %s", got)
	}
}

func TestAProbeMeetsTheObjectSelector(t *testing.T) {
	for _, text := range []string{"", "a=b", "a in (b,c),d,!e,f notin (g)", "a,a in (z)"} {
		parsed, err := metav1.ParseToLabelSelector(text)
		if err != nil {
			t.Fatal(err)
		}
		if selector := selectorOf(parsed); !selector.Matches(labelsMatching(selector)) {
			t.Errorf("%s does not select %v", text, labelsMatching(selector))
		}
	}
}
