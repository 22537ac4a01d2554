package node

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

const ledgerPath = "testdata/rules.yaml"

// ledger says what became of each rule. The file explains its fields.
type ledger struct {
	Trials          []ruleTrial
	Scenarios       map[string][]string
	Untried         map[string]string
	NotAboutMembers map[string][]string
}

type ruleTrial struct {
	Rule, Name, Only, With, Fails, Remedy string
	AfterRestart                          bool
}

func readLedger(t *testing.T) (all ledger) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(readFile(t, ledgerPath)), &all); err != nil {
		t.Fatal(err)
	}
	return all
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func (l ledger) ruleIDs() (ids []string) {
	for _, trial := range l.Trials {
		ids = append(ids, trial.Rule)
	}
	for id := range l.Scenarios {
		ids = append(ids, id)
	}
	for id := range l.Untried {
		ids = append(ids, id)
	}
	for _, group := range l.NotAboutMembers {
		ids = append(ids, group...)
	}
	return ids
}

// This needs no node, so that whoever adds a rule hears of it from "make test-e2e".
func TestEveryRuleIsTriedOrExcused(t *testing.T) {
	// The node tries the rules that check an object or an edit by itself.
	listed, registered := readLedger(t).ruleIDs(), validation.NewRegistry(slices.DeleteFunc(rules.All(), func(rule *validation.Rule) bool {
		return rule.Object == nil && rule.Change == nil
	})).IDs()
	for _, id := range registered {
		if !slices.Contains(listed, id) {
			t.Errorf("give the rule %s a trial in test/node/%s, or say there why it has none", id, ledgerPath)
		}
	}
	for _, id := range listed {
		if !slices.Contains(registered, id) {
			t.Errorf("%s names %s, which is no rule", ledgerPath, id)
		}
	}
}

func TestATrialIsLimitedOnlyToAStandInThatExists(t *testing.T) {
	for _, trial := range readLedger(t).Trials {
		if trial.Only != "" && !slices.ContainsFunc(standins.All, func(image standins.Image) bool { return image.Name == trial.Only }) {
			t.Errorf("%s would never be tried, since no stand-in is called %s", trial.Rule, trial.Only)
		}
	}
}

func TestDocsListTheUntriedRules(t *testing.T) {
	page := readFile(t, "../../docs/testing.md")
	for id, reason := range readLedger(t).Untried {
		if row := "| `" + id + "` | " + reason + " |"; !strings.Contains(page, row) {
			t.Errorf("docs/testing.md lacks the row %s", row)
		}
	}
}

func TestNamedScenariosExist(t *testing.T) {
	paths, err := filepath.Glob("*_test.go")
	if err != nil {
		t.Fatal(err)
	}
	var source strings.Builder
	for _, path := range paths {
		source.WriteString(readFile(t, path))
	}
	for id, scenarios := range readLedger(t).Scenarios {
		for _, scenario := range scenarios {
			if !strings.Contains(source.String(), "func "+scenario+"(") {
				t.Errorf("%s names %s, which is no test", id, scenario)
			}
		}
	}
}
