package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

// The chart refuses every other ID, since a pod would exit on it. "make generate" writes the list through this test.
func TestChartListsTheRulesThatServeTakes(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var taken strings.Builder
	for _, id := range slices.Sorted(slices.Values(registry.IDs())) {
		// The missing certificate is noticed only after the flags have passed.
		served := webhook(t, "", "serve", "--cert-dir=absent", "--log-level=error", "--rule="+id+"=warn").expect(t, exitFailed)
		if strings.Contains(served.stderr, "tls.crt") {
			taken.WriteString(id + "\n")
		} else {
			served.expect(t, exitFailed, "--rule: "+id)
		}
	}
	fixtures.Golden(t, "../../config/webhook/chart/rule-ids.txt", taken.String())
}
