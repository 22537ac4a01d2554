package cli

import (
	"encoding/json"
	"strings"
	"testing"
)

// The printed example is what a user would copy, so it must fail as it is printed.
func TestRulesPrintExamplesThatFail(t *testing.T) {
	var listed struct {
		Rules []struct{ ID, Example string }
	}
	if err := json.Unmarshal([]byte(webhook(t, "", "rules", "-o=json").expect(t, 0).stdout), &listed); err != nil {
		t.Fatal(err)
	}
	if len(listed.Rules) != len(registry.Rules()) {
		t.Fatalf("%d of %d rules are listed", len(listed.Rules), len(registry.Rules()))
	}
	for _, rule := range listed.Rules {
		if rule.ID == "wrong-cluster-domain" || rule.ID == "checks-incomplete" {
			// Only a webhook can apply these. Their own package tests their examples.
			continue
		}
		if known, _ := registry.Lookup(rule.ID); known.Audit != nil && known.Object == nil && known.Change == nil ||
			rule.ID == "edit-takes-quorum" || rule.ID == "webhook-not-called" ||
			rule.ID == "apply-conflict" || rule.ID == "unread-value" || strings.HasPrefix(rule.ID, "deletion-") {
			// These need a running cluster, a chart, or a deletion. Other tests have those.
			continue
		}
		t.Run(rule.ID, func(t *testing.T) {
			args, example := []string{"check", "-"}, rule.Example
			if rule.ID == "not-judged" {
				// This rule reports only when another rule is off.
				args = append(args, "--rule=undecodable=off")
			}
			if cluster, around, hasState := strings.Cut(example, "---\n# around it\n"); hasState {
				args = append(args, "--state", writeFile(t, t.TempDir(), "state.yaml", around))
				example = cluster
			}
			if before, after, isUpdate := strings.Cut(example, "---\n"); isUpdate {
				args = append(args, "--old", writeFile(t, t.TempDir(), "old.yaml", withHead(before)))
				example = after
			}
			checked := webhook(t, withHead(example), args...)
			if !strings.Contains(checked.stdout, "["+rule.ID+"]") {
				t.Errorf("the rule does not report:\n%s%s", checked.stdout, checked.stderr)
			}
		})
	}
}

func withHead(fragment string) string { return head + strings.TrimPrefix(fragment, "metadata:\n") }
