//go:build promtool

package alerts

import (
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

func TestWithPromtool(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	rules := filepath.Join(dir, "rules.json")
	if err := os.WriteFile(rules, read[struct{ Spec json.RawMessage }](t, shippedFile).Spec, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"check", "rules", rules}, {"test", "rules", filepath.Join(dir, filepath.Base(casesFile))}} {
		if output, err := exec.Command("promtool", args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args[0], err, output)
		}
	}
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
	page, err := pages.Read(filepath.Join(controlplane.Root(), "docs/rollout.md"))
	if err != nil {
		t.Fatal(err)
	}
	at := slices.IndexFunc(page.Blocks, func(b pages.Block) bool { return b.Language == "promql" })
	if at < 0 {
		t.Fatal("the page has no query")
	}
	cases := filepath.Join(t.TempDir(), "cases.yaml")
	if err := os.WriteFile(cases, fmt.Appendf(nil, whoWouldBeBlocked, page.Blocks[at].Text), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command("promtool", "test", "rules", cases).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
