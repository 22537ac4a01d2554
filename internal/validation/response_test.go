package validation

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

func repeated(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func TestManyWarningsFitTheAPIServer(t *testing.T) {
	extra := repeated(100, `"key %d\n\e[31m`+strings.Repeat("é", 300)+`": v`)
	findings := judgeYAML(t, Policy{}, "spec: {maxUnavailableReplicas: 2, config: {additionalConfig: {"+extra+"}}}", "")
	warnings := findings.Warnings()
	for _, warning := range warnings {
		if len(warning) > 256 || strings.ContainsFunc(warning, unicode.IsControl) || !strings.HasSuffix(warning, "]") {
			t.Errorf("the API server would cut or drop %q", warning)
		}
	}
	count := fmt.Sprintf("%d more warnings", len(findings)-len(warnings)+1)
	if len(strings.Join(warnings, "")) > 4096 || !strings.HasSuffix(warnings[0], "[budget-risks-quorum]") || !strings.Contains(warnings[len(warnings)-1], count) {
		t.Errorf("want the most serious first and %q last, in 4096 characters: %q", count, warnings)
	}
}

func TestCausesAreSortedAndBounded(t *testing.T) {
	status := judgeYAML(t, Policy{}, "spec: {pod: {env: ["+repeated(600, `{name: "A=%d"}`)+"]}}", "").Denial("zk", false)
	causes := status.Details.Causes
	if status.Code != 422 || len(causes) != mostCauses+1 || !strings.HasPrefix(causes[mostCauses].Message, "100 more") {
		t.Fatalf("code %d, %d causes", status.Code, len(causes))
	}
	for i, cause := range causes[:mostCauses] {
		if cause.Field != fmt.Sprintf("spec.pod.env[%d].name", i) || !strings.HasSuffix(cause.Message, " [child-refused]") {
			t.Fatalf("cause %d is %+v", i, cause)
		}
	}
}

func TestPathsFollowTheVersionButQuotesDoNot(t *testing.T) {
	findings := Findings{{Field: "spec.containers[0].name", Message: `see spec.persistence.spec, not "spec.labels"`}}
	if got := findings.In(api.V2alpha1)[0]; got.Field != "spec.extraContainers[0].name" || got.Message != `see spec.persistence.volumeClaimSpec, not "spec.labels"` {
		t.Errorf("got %+v", got)
	}
}
