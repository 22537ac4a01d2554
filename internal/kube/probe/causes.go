package probe

import (
	"crypto/x509"
	"fmt"
	"regexp"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

const (
	noReplica = "no replica answers, so check that the webhook's pods are Ready and that its Service exists"
	untrusted = "the API server does not trust the webhook's certificate, so put its CA into the caBundle, and check that no " +
		"service mesh intercepts the port"
	unreachable = "the API server cannot reach the webhook's port, so look for a firewall (set port=10250 on private GKE), " +
		"an overlay network (set hostNetwork=true on EKS), a NetworkPolicy or a service mesh"
)

var causes = []struct {
	failure *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`x509|certificate`), untrusted},
	{regexp.MustCompile(`deadline exceeded|[tT]imeout( exceeded| awaiting|$)|Address is not allowed|no route to host|unreachable`), unreachable},
	{regexp.MustCompile(`no endpoints|not found|connection refused`), noReplica},
	{regexp.MustCompile(`EOF|connection reset|broken pipe`), "the connection is closed at once, so check that the webhook's pods are Ready, " +
		"and that no service mesh intercepts the port"},
}

// explainFailure turns the API server's error in calling the webhook into a cause.
func explainFailure(failure string) string {
	quoted := "the API server says: " + plaintext.Line(plaintext.Clip(failure, 300))
	for _, known := range causes {
		if known.failure.MatchString(failure) {
			return known.cause + " (" + quoted + ")"
		}
	}
	return quoted
}

// diagnose finds the likely cause when a dry run was admitted without this webhook, and the API server gives no error.
func (w *webhook) diagnose(sent reply) Result {
	result := Result{Answer: NotCalled}
	switch condition := w.addedCondition(); {
	case sent.namespaceLabels != nil && !w.namespaces.Matches(sent.namespaceLabels):
		result.Reason = fmt.Sprintf("its namespaceSelector (%s) leaves out the namespace %s, so change the selector or the "+
			"namespace's labels", w.namespaces, sent.namespace)
	case !w.objects.Matches(sent.labels):
		result.Reason = fmt.Sprintf("its objectSelector (%s) leaves out the clusters in the namespace %s, so change the selector "+
			"or their labels", w.objects, sent.namespace)
	case sent.took >= w.timeout:
		result.Reason = unreachable
	case w.client.Service != nil && !x509.NewCertPool().AppendCertsFromPEM(w.client.CABundle):
		result.Reason = "its caBundle has no certificate, so check that a replica has started, or that cert-manager injects the CA"
	case condition != "":
		return Result{Reason: "the match condition " + plaintext.Quote(condition) + " may exclude the dry run"}
	case sent.namespaceLabels == nil && !w.namespaces.Empty():
		return Result{Reason: "the namespace " + sent.namespace + " cannot be read, and the namespaceSelector may exclude it"}
	default:
		result.Reason = "the call fails at once, and failurePolicy Ignore hides the error, so check that a replica is running, " +
			"and that the caBundle has the CA of its certificate"
	}
	return result
}
