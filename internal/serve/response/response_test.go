package response_test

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

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/response"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

func review(t *testing.T, fragment string) validation.Findings {
	return admissiontest.Case{Object: fragment}.Review(t, admissiontest.Reviewer(t, rules.All()))
}

func TestManyWarningsFitTheAPIServer(t *testing.T) {
	extra := fixtures.Repeated(100, `"key %d\n\e[31m`+strings.Repeat("é", 300)+`": v`)
	findings := review(t, "spec: {maxUnavailableReplicas: 2, config: {additionalConfig: {"+extra+"}}}")
	warnings := response.Warnings(findings)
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
	const maxCauses = 500
	status := response.Denial(api.V1beta1.Kind().GroupKind(), review(t, "spec: {pod: {env: ["+fixtures.Repeated(600, `{name: "A=%d"}`)+"]}}"), "zk", false)
	causes := status.Details.Causes
	if status.Code != http.StatusUnprocessableEntity || len(causes) != maxCauses+1 || !strings.HasPrefix(causes[maxCauses].Message, "100 more") {
		t.Fatalf("code %d, %d causes", status.Code, len(causes))
	}
	for i, cause := range causes[:maxCauses] {
		if cause.Field != fmt.Sprintf("spec.pod.env[%d].name", i) || !strings.HasSuffix(cause.Message, " [child-refused]") {
			t.Fatalf("cause %d is %+v", i, cause)
		}
	}
}

func TestADeniedUpdateHasTheSameCausesOneToALine(t *testing.T) {
	findings := review(t, "spec: {pod: {env: ["+fixtures.Repeated(30, `{name: "A=\n%d"}`)+"]}}")
	create, update := response.Denial(api.V1beta1.Kind().GroupKind(), findings, "zk", false), response.Denial(api.V1beta1.Kind().GroupKind(), findings, "zk", true)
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
	answer := fmt.Sprint(response.Denial(api.V1beta1.Kind().GroupKind(), findings, "zk", true), response.Warnings(findings))
	if regexp.MustCompile(`(?i)is\simmutable|immutable\sfield`).MatchString(answer) || !strings.Contains(answer, "x20immutable") {
		t.Error(answer)
	}
}

func TestADowngradedWarningKeepsItsNoticeCommandAndRule(t *testing.T) {
	const command = "kubectl delete -n team-a pvc/data-zk-3 pod/zk-3"
	rule := &validation.Rule{ID: "scale-down-without-quorum"}
	for _, by := range []validation.Downgrade{validation.DowngradedByWarnOnly, validation.DowngradedByNamespace, validation.DowngradedByAnnotation} {
		for _, notes := range [][]phrase.Phrase{nil, {phrase.Of("the allow annotation cannot downgrade this rule")}} {
			for pathLength := 1; pathLength < 300; pathLength += 7 {
				for words := 0; words < 300; words += 7 {
					warning := response.Warning(validation.Finding{
						Rule: rule, DowngradedBy: by, Field: fieldpath.Parse("spec.labels").Key(strings.Repeat("k", pathLength)),
						Problem: phrase.Of("%s", strings.Repeat("w", words)), Remedy: phrase.Of("run"), Command: command, Notes: notes,
					})
					commandIsCut := strings.Contains(warning, "kubectl") && !strings.Contains(warning, ": run: "+command+" #")
					notice := validation.Finding{DowngradedBy: by}.Message()
					isMarked := strings.Contains(warning, notice) && strings.HasSuffix(warning, " ["+rule.ID+"]")
					if len(warning) > 256 || commandIsCut || !isMarked {
						t.Fatalf("got %q", warning)
					}
				}
			}
		}
	}
}

func TestOnlyAWarningDropsACommandThatIsTooLong(t *testing.T) {
	command := "kubectl delete pvc " + strings.Repeat("data-zk-0 ", 30)
	f := validation.Finding{
		Rule: &validation.Rule{ID: "example"}, Severity: validation.Warn, Field: fieldpath.Parse("spec.replicas"),
		Problem: phrase.Of("the disks are retained"), Remedy: phrase.Of("run"), Command: command,
	}
	if got, want := response.Warning(f), `spec.replicas: the disks are retained: see "webhook rules example" [example]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !strings.Contains(f.Message(), command) {
		t.Errorf("a report would show %s", f.Message())
	}
}

func TestADenialSaysOnceHowToOverruleIt(t *testing.T) {
	const (
		faults      = "config: {initLimit: -1, syncLimit: -1}, kubernetesClusterDomain: a b"
		undecodable = `pod: {resources: {limits: {memory: "1e1.5"}}}`
	)
	for name, c := range map[string]struct {
		spec, want string
		settings   []string
	}{
		"three causes":                {spec: faults, want: "config-range,cluster-domain"},
		"one set by an administrator": {spec: faults, settings: []string{"config-range=deny"}, want: "cluster-domain"},
		"a warning set to deny":       {spec: "replicas: 4", settings: []string{"even-ensemble=deny"}},
		"a rule that protects others": {spec: undecodable},
	} {
		t.Run(name, func(t *testing.T) {
			reviewer := admissiontest.Reviewer(t, rules.All(), c.settings...)
			findings := admissiontest.Case{Object: "spec: {" + c.spec + "}"}.Review(t, reviewer)
			kind := api.V1beta1.Kind().GroupKind()
			create, update := response.Denial(kind, findings, "zk", false), response.Denial(kind, findings, "zk", true)
			if len(create.Details.Causes) != len(findings) {
				t.Errorf("%d findings became the causes %v", len(findings), create.Details.Causes)
			}
			// kubectl prints the causes of a 422, and the message of a 403. Helm prints the message of both.
			for _, shown := range []string{fmt.Sprint(create.Details.Causes), create.Message, update.Message} {
				var got []string
				for _, match := range allowNote.FindAllStringSubmatch(shown, -1) {
					got = append(got, match[1])
				}
				if !slices.Equal(got, strings.Fields(c.want)) {
					t.Errorf("want %q once in %s", c.want, shown)
				}
			}
			allowed := fmt.Sprintf("{metadata: {annotations: {%s: %q}}, spec: {%s}}", api.AllowAnnotation, c.want, c.spec)
			for _, f := range (admissiontest.Case{Object: allowed}).Review(t, reviewer).Denials().WithAllowNote() {
				if strings.Contains(c.want, f.Rule.ID) || allowNote.MatchString(f.Message()) {
					t.Errorf("with the annotation: %s", f.Message())
				}
			}
		})
	}
}

var allowNote = regexp.MustCompile(regexp.QuoteMeta(api.AllowAnnotation) + `: ([a-z,-]+)`)
