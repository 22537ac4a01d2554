package cli

import (
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func TestEditsImagesAndReportsGetTheirVerdicts(t *testing.T) {
	for _, c := range fixtures.CheckCases(t) {
		t.Run(c.ID, func(t *testing.T) {
			dir, args := t.TempDir(), []string{"check", "-o=json", "--kubernetes-version=1.34", "-"}
			if c.Old != nil {
				args = append(args, "--old", writeFile(t, dir, "old.json", string(c.Old)))
			}
			if c.CRD != "" {
				args = append(args, adobesCRD(t))
			}
			state := ""
			for _, object := range c.State {
				state += string(object) + "\n"
			}
			if state != "" {
				args = append(args, "--state", writeFile(t, dir, "state.json", state))
			}
			var said []fixtures.Reported
			for _, f := range webhook(t, string(c.Object), args...).findings(t) {
				said = append(said, fixtures.Reported{Denies: f.Severity == validation.Deny, Rule: f.Rule, Field: f.Field, Message: f.Message})
			}
			if mismatch := c.Mismatch(said); mismatch != "" {
				t.Error(mismatch)
			}
		})
	}
}
