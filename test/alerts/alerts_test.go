package alerts

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

var casesFiles = []string{"webhook.yaml", "monitor.yaml"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func testdata[T any](t *testing.T, name string) (document T) {
	t.Helper()
	if err := readFile("test/alerts/testdata/"+name, &document); err != nil {
		t.Fatal(err)
	}
	return document
}

func TestEachAlertHasACaseThatFiresAndOneThatDoesNot(t *testing.T) {
	type cases struct {
		Tests []struct {
			Checks []struct {
				AlertName string
				Expected  []struct{} `json:"exp_alerts"`
			} `json:"alert_rule_test"`
		}
	}
	fires, rests := map[string]bool{}, map[string]bool{}
	for _, file := range casesFiles {
		for _, test := range testdata[cases](t, file).Tests {
			for _, check := range test.Checks {
				if len(check.Expected) > 0 {
					fires[check.AlertName] = true
				} else {
					rests[check.AlertName] = true
				}
			}
		}
	}
	shipped := must(Shipped()).All()
	for _, rule := range shipped {
		if !fires[rule.Alert] || !rests[rule.Alert] {
			t.Errorf("%s lacks a case in %s", rule.Alert, casesFiles)
		}
	}
	if len(shipped) != len(fires) || len(shipped) != len(rests) {
		t.Errorf("%d alerts are shipped, but the cases name %v and %v", len(shipped), fires, rests)
	}
}

func TestEachAlertLinksToASection(t *testing.T) {
	for _, rule := range must(Shipped()).All() {
		path, anchor, _ := strings.Cut(strings.ReplaceAll(rule.Annotations["runbook_url"], "{{ $labels.rule }}", "data-differs"), "#")
		page, _ := os.ReadFile(filepath.Join(controlplane.Root(), path))
		isLinked := func(heading string) bool {
			return strings.NewReplacer("#", "", "'", "", "`", "", " ", "-").Replace(strings.ToLower(heading)) == "-"+anchor
		}
		if !slices.ContainsFunc(regexp.MustCompile(`(?m)^#+ .*`).FindAllString(string(page), -1), isLinked) {
			t.Errorf("%s links to %s#%s, which does not exist", rule.Alert, path, anchor)
		}
	}
}

func TestQueriesUseOnlyWhatTheMonitorExports(t *testing.T) {
	exported := string(must(os.ReadFile(filepath.Join(controlplane.Root(), "internal/fleet/monitor/testdata/metrics.txt"))))
	queries := must(DashboardQueries())
	for _, rule := range must(Shipped()).All() {
		queries[rule.Alert] = rule.Expr
	}
	for name, query := range queries {
		for _, metric := range regexp.MustCompile(`zookeeper_webhook_(cluster|audit|called)\w*`).FindAllString(query, -1) {
			if !strings.Contains(exported, metric+"{") && !strings.Contains(exported, metric+" ") {
				t.Errorf("%s uses %s", name, metric)
			}
		}
	}
}
