package rules

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// The cases were observed on this release.
func TestMain(m *testing.M) {
	if _, err := children.Emulate("1.34"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type cases = admissiontest.Cases

func reviewer(t testing.TB, settings ...string) *admission.Reviewer {
	return admissiontest.Reviewer(t, All(), settings...)
}

// anyHeap is the setting for tests in which Adobe's image has no memory limit.
const anyHeap = "heap-unbounded=off"

func webhookCases(t testing.TB) []fixtures.ValidationCase {
	// The others need the schema, and are tested with "check" and on a real API server.
	return slices.DeleteFunc(fixtures.ValidationCases(t), func(c fixtures.ValidationCase) bool { return c.By == "schema" })
}

func TestCasesGetTheirVerdicts(t *testing.T) {
	for _, c := range webhookCases(t) {
		t.Run(c.ID, func(t *testing.T) {
			findings := admissiontest.Review(t, reviewer(t), c.Object, c.Old)
			isUnder := func(f validation.Finding) bool {
				hasSeverity := c.Expect == fixtures.Flag || string(f.Severity) == string(c.Expect)
				return hasSeverity && strings.HasPrefix(f.Field.String(), c.Under)
			}
			var met bool
			switch c.Expect {
			case fixtures.Quiet:
				met = len(findings) == 0
			case fixtures.Allow:
				met = !findings.Denied()
			case fixtures.Warn:
				met = !findings.Denied() && slices.ContainsFunc(findings, isUnder)
			case fixtures.Deny, fixtures.Flag:
				met = slices.ContainsFunc(findings, isUnder)
			}
			if !met {
				t.Errorf("want %s under %q, got %q", c.Expect, c.Under, admissiontest.Brief(findings))
			}
		})
	}
}

// The golden file pins every message and exact path. UPDATE_GOLDEN=1 rewrites it.
func TestWording(t *testing.T) {
	var got strings.Builder
	write := func(name string, findings validation.Findings) {
		for _, f := range findings {
			fmt.Fprintf(&got, "%s: %s %s: %s [%s]\n", name, f.Severity, f.Field, f.Message(), f.Rule.ID)
		}
	}
	for _, rule := range rulesWith(needsNoState) {
		write("example", reviewExample(t, rule))
	}
	for _, c := range webhookCases(t) {
		write(c.ID, admissiontest.Review(t, reviewer(t), c.Object, c.Old))
	}
	fixtures.Golden(t, "testdata/wording.txt", got.String())
}
