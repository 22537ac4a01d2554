package admission_test

import (
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func review(t *testing.T, fragment string) validation.Findings {
	return admissiontest.Case{Object: fragment}.Review(t, reviewer(t))
}

func TestManyWarningsFitTheAPIServer(t *testing.T) {
	extra := fixtures.Repeated(100, `"key %d\n\e[31m`+strings.Repeat("é", 300)+`": v`)
	findings := review(t, "spec: {maxUnavailableReplicas: 2, config: {additionalConfig: {"+extra+"}}}")
	warnings := admission.Warnings(findings)
	for _, warning := range warnings {
		if len(warning) > 256 || strings.ContainsFunc(warning, unicode.IsControl) || !strings.HasSuffix(warning, "]") {
			t.Errorf("the API server would cut or drop %q", warning)
		}
	}
	first, last, count := warnings[0], warnings[len(warnings)-1], fmt.Sprintf("%d more warnings", len(findings)-len(warnings)+1)
	if len(strings.Join(warnings, "")) > 4096 || !strings.HasSuffix(first, "[budget-risks-quorum]") || !strings.Contains(last, count) {
		t.Errorf("want the most serious first and %q last, in 4096 characters: %q", count, warnings)
	}
}

func TestCausesAreSortedAndBounded(t *testing.T) {
	const mostCauses = 500
	status := admission.Denial(review(t, "spec: {pod: {env: ["+fixtures.Repeated(600, `{name: "A=%d"}`)+"]}}"), "zk", false)
	causes := status.Details.Causes
	if status.Code != http.StatusUnprocessableEntity || len(causes) != mostCauses+1 || !strings.HasPrefix(causes[mostCauses].Message, "100 more") {
		t.Fatalf("code %d, %d causes", status.Code, len(causes))
	}
	for i, cause := range causes[:mostCauses] {
		if cause.Field != fmt.Sprintf("spec.pod.env[%d].name", i) || !strings.HasSuffix(cause.Message, " [child-refused]") {
			t.Fatalf("cause %d is %+v", i, cause)
		}
	}
}

func TestADeniedUpdateHasTheSameCausesOneToALine(t *testing.T) {
	findings := review(t, "spec: {pod: {env: ["+fixtures.Repeated(30, `{name: "A=\n%d"}`)+"]}}")
	create, update := admission.Denial(findings, "zk", false), admission.Denial(findings, "zk", true)
	if update.Code != http.StatusForbidden || update.Reason != metav1.StatusReasonForbidden || !reflect.DeepEqual(create.Details, update.Details) {
		t.Fatalf("got %+v", update)
	}
	var want []string
	for _, cause := range update.Details.Causes {
		want = append(want, "* "+cause.Field+": "+cause.Message)
	}
	if got := strings.Split(update.Message, "\n")[1:]; len(got) != 30 || !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNoAnswerHasTheWordsThatFluxDeletesOn(t *testing.T) {
	const words = "this IS immutable field, an immutable field that is immutable"
	findings := review(t, `spec: {storageType: "`+words+`", labels: {"`+words+`": "`+words+`"}}`)
	answer := fmt.Sprint(admission.Denial(findings, "zk", true), admission.Warnings(findings))
	if regexp.MustCompile(`(?i)is\simmutable|immutable\sfield`).MatchString(answer) || !strings.Contains(answer, "x20immutable") {
		t.Error(answer)
	}
}
