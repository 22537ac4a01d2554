package rules

import (
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func storeOfCase(t *testing.T, c fixtures.StateCase) *state.Store {
	store := state.NewStore()
	for _, object := range c.State {
		if err := store.Add(object, "default"); err != nil {
			t.Fatal(err)
		}
	}
	return store
}

func TestCasesWithAStateGetTheirVerdicts(t *testing.T) {
	for _, c := range fixtures.StateCases(t) {
		t.Run(c.ID, func(t *testing.T) {
			findings := admissiontest.Review(t, reviewerIn(t, storeOfCase(t, c)), c.Object, c.Old)
			var said []fixtures.Reported
			for _, f := range findings {
				denies := f.Severity == validation.Deny
				said = append(said, fixtures.Reported{Denies: denies, Rule: f.Rule.ID, Field: f.Field.String(), Message: f.Message()})
			}
			if mismatch := c.Mismatch(said); mismatch != "" {
				t.Error(mismatch)
			}
			expectWhole(t, findings)
		})
	}
}

// A fact that is lost may lose a finding or bring back the verdict without a state, but it raises no alarm of its own.
func TestAFailedReadRaisesNoAlarm(t *testing.T) {
	for _, c := range fixtures.StateCases(t) {
		store, expected := storeOfCase(t, c), map[*validation.Rule]bool{}
		for _, source := range []state.Source{store, nil} {
			for _, f := range admissiontest.Review(t, reviewerIn(t, source), c.Object, c.Old) {
				expected[f.Rule] = true
			}
		}
		for _, kind := range state.Kinds() {
			for _, f := range admissiontest.Review(t, reviewerIn(t, failing(store, kind)), c.Object, c.Old) {
				if !expected[f.Rule] {
					t.Errorf("%s without %s: %s [%s]", c.ID, kind.Resource.Resource, f.Message(), f.Rule.ID)
				}
			}
		}
	}
}
