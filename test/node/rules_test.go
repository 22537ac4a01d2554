//go:build node

package node

import (
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

func TestRule(t *testing.T) {
	t.Parallel()
	for _, trial := range readLedger(t).Trials {
		if trial.Only != "" && trial.Only != image.Name {
			continue
		}
		t.Run(strings.TrimSpace(trial.Rule+" "+trial.Name), func(t *testing.T) {
			t.Parallel()
			example := trial.example(t)
			mended := append(slices.Clone(example), strings.ReplaceAll(trial.Remedy, "STAND-IN", image.Fragment()))
			if !hasFinding(findingsOf(t, manifestOf(t, example...)), trial.Rule) {
				t.Fatalf("the rule has nothing against %s", manifestOf(t, example...))
			}
			if findings := findingsOf(t, manifestOf(t, mended...)); findings.Denied() || hasFinding(findings, trial.Rule) {
				t.Fatalf("the remedy gets %s", admissiontest.Brief(findings))
			}
			t.Run("example", func(t *testing.T) {
				t.Parallel()
				trial.start(t, example).mustFail(trial.Fails)
			})
			t.Run("remedy", func(t *testing.T) {
				t.Parallel()
				trial.start(t, mended).mustWork()
			})
		})
	}
}

// example is the registry's, with one member and quick probes unless it says otherwise.
func (trial ruleTrial) example(t *testing.T) []string {
	rule, err := validation.NewRegistry(rules.All()).Lookup(trial.Rule)
	check(t, err)
	if strings.Contains(rule.Example, "probes") {
		return []string{replicas(1), rule.Example, trial.With}
	}
	return []string{replicas(1), quickProbes, rule.Example, trial.With}
}

func (trial ruleTrial) start(t *testing.T, fragments []string) *ensemble {
	e := create(t, fragments...)
	if trial.AfterRestart {
		e.mustWork()
		e.restart(0)
	}
	return e
}
