//go:build promtool

package alerts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/pages"
)

func promtool(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.Command("promtool", args...).CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", args, err, output)
	}
}

func writeFile(t *testing.T, dir, name string, content []byte) (path string) {
	path = filepath.Join(dir, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAlerts(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	promtool(t, "check", "rules", writeFile(t, dir, "rules.json", must(json.Marshal(must(Shipped())))))
	for _, file := range casesFiles {
		promtool(t, "test", "rules", filepath.Join(dir, file))
	}
}

func TestEveryQueryOfTheDashboard(t *testing.T) {
	queries, cases := must(DashboardQueries()), must(os.ReadFile("testdata/dashboard.yaml"))
	for name, query := range queries {
		placeholder := []byte("expr: " + name + ",")
		if !bytes.Contains(cases, placeholder) {
			t.Errorf("%s has no case", name)
		}
		cases = bytes.ReplaceAll(cases, placeholder, fmt.Appendf(nil, "expr: %q,", query))
	}
	promtool(t, "test", "rules", writeFile(t, t.TempDir(), "cases.yaml", cases))
}

// The first series has only its first write, and its pod is gone. An exempted team is not blocked.
const whoWouldBeBlocked = `
tests:
  - interval: 1d
    input_series:
      - {series: 'zookeeper_webhook_would_deny_total{pod="a",resource_namespace="kafka",rule="r",lifted_by="warn-only"}', values: 1 1 stale}
      - {series: 'zookeeper_webhook_would_deny_total{pod="b",resource_namespace="kafka",rule="r",lifted_by="warn-only"}', values: _ _ 1 2 2}
      - {series: 'zookeeper_webhook_would_deny_total{pod="b",resource_namespace="search",rule="r",lifted_by="namespace"}', values: 1 2 3 4 5}
    promql_expr_test:
      - {expr: %q, eval_time: 4d, exp_samples: [{labels: '{resource_namespace="kafka",rule="r"}', value: 3}]}
`

func TestTheQueryOfTheRollOut(t *testing.T) {
	page, err := pages.Read(filepath.Join(controlplane.Root(), "docs/install.md"))
	if err != nil {
		t.Fatal(err)
	}
	at := slices.IndexFunc(page.Blocks, func(b pages.Block) bool { return b.Language == "promql" })
	if at < 0 {
		t.Fatal("the page has no query")
	}
	promtool(t, "test", "rules", writeFile(t, t.TempDir(), "cases.yaml", fmt.Appendf(nil, whoWouldBeBlocked, page.Blocks[at].Text)))
}
