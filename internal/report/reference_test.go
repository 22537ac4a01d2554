package report

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func TestExplainRuleUnfoldsItsExample(t *testing.T) {
	rule := &validation.Rule{
		ID: "shrunk", Severity: validation.Deny, Consequence: "It breaks.", Remedy: "Grow.",
		Before: `spec: {size: 2}`, Example: `spec: {size: "1"}`,
	}
	const want = `shrunk (deny)

It breaks.

Example:
  # before
  spec:
    size: 2
  ---
  # after
  spec:
    size: "1"

Remedy: Grow.
`
	var got strings.Builder
	if err := ExplainRule(&got, rule); err != nil || got.String() != want {
		t.Errorf("%v:\n%s", err, &got)
	}
}
