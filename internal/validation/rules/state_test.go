package rules

import (
	"context"
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/response"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func reviewerIn(t testing.TB, source state.Source) *admission.Reviewer {
	return admissiontest.WithState(admissiontest.Reviewer(t, All()), source)
}

// storeOf takes YAML documents.
func storeOf(t testing.TB, objects ...string) *state.Store {
	t.Helper()
	store := state.NewStore()
	for _, object := range objects {
		encoded, err := yaml.YAMLToJSON([]byte(object))
		if err == nil {
			err = store.Add(encoded, "default")
		}
		if err != nil {
			t.Fatalf("%v in %s", err, object)
		}
	}
	return store
}

// changed is a source with some change to each of its snapshots.
type changed struct {
	state.Source
	change func(*state.Snapshot)
}

func (c changed) Read(ctx context.Context, q state.Query) *state.Snapshot {
	snapshot := c.Source.Read(ctx, q)
	c.change(snapshot)
	return snapshot
}

func inDomain(source state.Source, domain string) state.Source {
	return changed{source, func(s *state.Snapshot) { s.Domain = domain }}
}

func atAdmission(source state.Source) state.Source {
	return changed{source, func(s *state.Snapshot) { s.AtAdmission = true }}
}

func failing(source state.Source, kinds ...*state.Kind) state.Source {
	return changed{source, func(s *state.Snapshot) {
		for _, kind := range kinds {
			s.Sets[kind] = state.Set{Failed: true}
		}
	}}
}

func exampleOf(t *testing.T, rule *validation.Rule) (admissiontest.Case, state.Source) {
	object, around, _ := strings.Cut(rule.Example, stateHeading)
	if rule == checksIncomplete {
		return admissiontest.Case{Object: object}, atAdmission(failing(state.NewStore(), state.StatefulSets.Kind))
	}
	var source state.Source = storeOf(t, strings.Split(around, "\n---\n")...)
	if rule == wrongClusterDomain {
		source = inDomain(source, "corp.example")
	}
	return admissiontest.Case{Before: rule.Before, Object: object}, source
}

func TestEveryStateRuleFiresOnItsExampleAlone(t *testing.T) {
	var wording strings.Builder
	for _, rule := range rulesWith(hasState) {
		t.Run(rule.ID, func(t *testing.T) {
			example, source := exampleOf(t, rule)
			findings := example.Review(t, reviewerIn(t, source))
			if len(findings) != 1 || findings[0].Rule != rule || findings[0].Severity != rule.Severity {
				t.Fatalf("got %q", admissiontest.Brief(findings))
			}
			expectWhole(t, findings)
			fmt.Fprintln(&wording, response.Warning(findings[0]))
			if rule.Consequence == "" || rule.Remedy == "" {
				t.Error("it lacks a consequence or a remedy")
			}
			if findings := example.Review(t, reviewerIn(t, state.NewStore())); len(findings) > 0 {
				t.Errorf("with nothing known it gets %q", admissiontest.Brief(findings))
			}
			if findings := example.Review(t, reviewerIn(t, failing(state.NewStore(), state.Kinds()...))); len(findings) > 0 {
				t.Errorf("with every read failed it gets %q", admissiontest.Brief(findings))
			}
		})
	}
	fixtures.Golden(t, "testdata/wording_state.txt", wording.String())
}

func TestAnEditThatCreatesNothingIsQuiet(t *testing.T) {
	for _, rule := range rulesWith(hasState) {
		if rule == namespaceAnnotation || rule == statefulSetAhead {
			// These concern every edit.
			continue
		}
		example, source := exampleOf(t, rule)
		stored := fixtures.Cluster(example.Object)
		edited, err := jsonpatch.MergePatch(stored, []byte(`{"spec":{"clientService":{"annotations":{"unrelated":"edit"}}}}`))
		if err != nil {
			t.Fatal(err)
		}
		if findings := admissiontest.Review(t, reviewerIn(t, source), edited, stored); len(findings) > 0 {
			t.Errorf("%s: got %q", rule.ID, admissiontest.Brief(findings))
		}
	}
}

// isWhole reports whether a warning has room for the problem, at least in its short form, and for the remedy.
func isWhole(f validation.Finding) bool {
	warning := response.Warning(f)
	hasProblem := strings.Contains(warning, f.Problem.String()) || !f.ShortProblem.IsZero() && strings.Contains(warning, f.ShortProblem.String())
	return hasProblem && strings.Contains(warning, f.Remedy.String())
}

func expectWhole(t *testing.T, findings validation.Findings) {
	t.Helper()
	for _, f := range findings {
		if f.Severity == validation.Warn && !isWhole(f) {
			t.Errorf("the warning is cut: %s", response.Warning(f))
		}
	}
}

func TestAMissedReadIsNamedIfItCouldHaveDenied(t *testing.T) {
	create, update := admissiontest.Case{Object: "spec: {}"}, admissiontest.Case{Before: "spec: {}", Object: "spec: {replicas: 5}"}
	for name, c := range map[string]struct {
		admissiontest.Case
		failed   *state.Kind
		settings []string
		isNamed  bool
	}{
		"a Service on a create":            {create, state.Services.Kind, nil, true},
		"the ConfigMap on a create":        {create, state.ConfigMaps.Kind, nil, true},
		"the Namespace on an update":       {update, state.Namespaces.Kind, nil, true},
		"a StatefulSet on an update":       {update, state.StatefulSets.Kind, nil, false},
		"a Service, with its rule lowered": {create, state.Services.Kind, []string{"name-taken=warn"}, false},
		"quotas":                           {create, state.Quotas.Kind, nil, false},
		"quotas, with their rule raised":   {create, state.Quotas.Kind, []string{"quota-exceeded=deny"}, true},
		"policies, with their rule raised": {create, state.NetworkPolicies.Kind, []string{"members-cut-off=deny"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			reviewer := admissiontest.Reviewer(t, All(), c.settings...)
			findings := c.Review(t, admissiontest.WithState(reviewer, atAdmission(failing(state.NewStore(), c.failed))))
			isNamed := len(findings) == 1 && strings.Contains(findings[0].Message(), "could not read "+c.failed.Resource.Resource+",")
			if isNamed != c.isNamed || !isNamed && len(findings) > 0 {
				t.Errorf("got %+v", findings)
			}
		})
	}
}
