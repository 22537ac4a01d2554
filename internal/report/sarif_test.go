package report

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// sarifRun has what GitHub's code scanning requires.
type sarifRun struct {
	Results []struct {
		RuleID, Level       string
		Message             struct{ Text string }
		PartialFingerprints struct{ PrimaryLocationLineHash string }
		Locations           []struct {
			PhysicalLocation struct {
				ArtifactLocation struct{ URI string }
				Region           struct{ StartLine, StartColumn, EndLine, EndColumn int }
			}
		}
	}
	Tool struct {
		Driver struct {
			Rules []struct{ ShortDescription, FullDescription, Help struct{ Text string } }
		}
	}
}

func asSARIF(t *testing.T, findings ...check.Finding) (run sarifRun, notes []string) {
	t.Helper()
	var text strings.Builder
	rule := &validation.Rule{ID: "one", Consequence: "It breaks. " + strings.Repeat("Badly. ", 200), Remedy: "Fix it."}
	report := NewReport(&text, SARIF, []*validation.Rule{rule}, false)
	report.Add(check.Result{Findings: findings})
	if err := report.Finish(); err != nil {
		t.Fatal(err)
	}
	var parsed struct{ Runs []sarifRun }
	if err := json.Unmarshal([]byte(text.String()), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed.Runs[0], report.Notes()
}

func TestEverySARIFResultHasAPlace(t *testing.T) {
	here := t.TempDir()
	t.Chdir(here)
	for _, c := range []struct {
		finding check.Finding
		uri     string
		region  [4]int
	}{
		{inFile, "a,b.yaml", [4]int{12, 4, 12, 11}},
		{stored, "namespaces/kafka/zookeeperclusters/zk", [4]int{1, 1, 1, 2}},
		{check.Finding{File: "./a b/#1.yaml"}, "a%20b/%231.yaml", [4]int{1, 1, 1, 2}},
		{check.Finding{File: filepath.Join(here, "a", "b.yaml"), Line: 2, Column: 3}, "a/b.yaml", [4]int{2, 3, 2, 4}},
		{check.Finding{File: "/elsewhere/b.yaml"}, "file:///elsewhere/b.yaml", [4]int{1, 1, 1, 2}},
	} {
		run, _ := asSARIF(t, c.finding)
		place := run.Results[0].Locations[0].PhysicalLocation
		r := place.Region
		if place.ArtifactLocation.URI != c.uri || [4]int{r.StartLine, r.StartColumn, r.EndLine, r.EndColumn} != c.region {
			t.Errorf("got %+v, want %s at %v", place, c.uri, c.region)
		}
	}
}

func TestSARIFTextsAndFingerprints(t *testing.T) {
	moved := inFile
	moved.Line++
	run, _ := asSARIF(t, stored, inFile, inFile)
	later, _ := asSARIF(t, moved)
	first := run.Results[1].PartialFingerprints
	if first != later.Results[0].PartialFingerprints || first == run.Results[2].PartialFingerprints {
		t.Errorf("a fingerprint must outlast a move, and differ for a second finding: %+v, %+v", run.Results, later.Results)
	}
	if text := run.Results[0].Message.Text; text != "kafka/zk: spec: hm" {
		t.Error(text)
	}
	rule := run.Tool.Driver.Rules[0]
	if rule.ShortDescription.Text != "It breaks." || len(rule.FullDescription.Text) != 1024 || rule.Help.Text != "Fix it." {
		t.Errorf("%+v", rule)
	}
}

func TestSARIFDropsWarningsToStayWithinGitHubsLimit(t *testing.T) {
	run, notes := asSARIF(t, append(slices.Repeat([]check.Finding{stored}, 25_001), inFile)...)
	if len(run.Results) != 25_000 || run.Results[24_999].Level != "error" || !strings.Contains(strings.Join(notes, ""), "lacks 2 findings") {
		t.Errorf("%d results, and the notes %q", len(run.Results), notes)
	}
}
