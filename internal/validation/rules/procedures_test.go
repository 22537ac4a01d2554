package rules

import (
	"os"
	"strings"
	"testing"
)

func TestEachProcedureIsASectionOfItsPage(t *testing.T) {
	page, err := os.ReadFile("../../../docs/procedures.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range All() {
		heading := "\n## " + strings.ReplaceAll(string(rule.Procedure), "-", " ") + "\n"
		if rule.Procedure != "" && !strings.Contains(strings.ToLower(string(page)), heading) {
			t.Errorf("%s names %s, which does not exist", rule.ID, rule.Procedure)
		}
	}
}
