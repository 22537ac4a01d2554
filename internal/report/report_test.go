package report

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var (
	inFile = check.Finding{
		File: "a,b.yaml", Line: 12, Column: 4, Excerpt: check.Excerpt{Before: "é:\t", At: "size: 5"}, Name: "zk",
		Rule: "one", Severity: validation.Deny, Field: "spec.size", Message: "100% \x1b[2J\n::error::",
	}
	stored = check.Finding{Namespace: "kafka", Name: "zk", Rule: "two", Severity: validation.Warn, Field: "spec", Message: "hm"}
)

func printed(t *testing.T, format Format, findings ...check.Finding) string {
	t.Helper()
	var text strings.Builder
	report := NewReport(&text, format, []*validation.Rule{{ID: "one"}}, false)
	report.Add(check.Result{Findings: findings})
	if err := report.Finish(); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestUsersTextStaysText(t *testing.T) {
	for format, want := range map[Format]string{
		Text: `a,b.yaml:12:4: deny: spec.size: 100% \x1b[2J\n::error:: [one]
  12 | é:    size: 5
     |       ^
kafka/zk: warn: spec: hm [two]
1 cluster checked: 1 denied, 1 warning
`,
		GitHub: `::error file=a%2Cb.yaml,line=12,col=4,title=one::spec.size: 100%25 \x1b[2J\n::error:: [one]
::warning title=two::kafka/zk: spec: hm [two]
1 cluster checked: 1 denied, 1 warning
`,
	} {
		if got := printed(t, format, inFile, stored); got != want {
			t.Errorf("%s: got\n%swant\n%s", format, got, want)
		}
	}
}

func TestJSONGivesTheFindingsBack(t *testing.T) {
	withoutSource := inFile
	withoutSource.Excerpt = check.Excerpt{}
	for _, findings := range [][]check.Finding{nil, {stored}, {withoutSource, stored}} {
		var parsed struct{ Findings []check.Finding }
		err := json.Unmarshal([]byte(printed(t, JSON, findings...)), &parsed)
		if err != nil || parsed.Findings == nil || !slices.Equal(parsed.Findings, findings) {
			t.Errorf("%v: got %+v, want %+v", err, parsed.Findings, findings)
		}
		if sarif := printed(t, SARIF, findings...); !json.Valid([]byte(sarif)) {
			t.Errorf("not JSON: %s", sarif)
		}
	}
}

func TestSummary(t *testing.T) {
	report := Report{Clusters: 3, Denied: 1, Warnings: 2, Unreadable: 1, Skipped: 2, WithoutOld: 1}
	const want = "3 clusters checked: 1 denied, 2 warnings; 1 document unreadable; 2 other objects skipped; " +
		"1 cluster not in --old, and so checked as new"
	if got := report.Summary(); got != want {
		t.Error(got)
	}
}
