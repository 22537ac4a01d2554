package policies

import (
	"slices"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// Whole policies are tested through the rules, in package rules.

func TestAnExpressionDependsOnWhatItsVariablesAndConditionsRead(t *testing.T) {
	policy := &definition{}
	policy.Spec.Variables = []admissionregistrationv1.Variable{
		{Name: "user", Expression: "request.userInfo.username"},
		{Name: "isFlux", Expression: "variables.user == 'flux'"},
		{Name: "userCount", Expression: "3"},
	}
	for expression, want := range map[string]bool{"variables.isFlux": true, "variables.userCount > 1": false} {
		if got := dependsOn(policy, expression, state.AsksForCaller); got != want {
			t.Errorf("%s: got %t", expression, got)
		}
	}
	policy.Spec.MatchConditions = []admissionregistrationv1.MatchCondition{{Expression: "!('admins' in request.userInfo.groups)"}}
	if !dependsOn(policy, "true", state.AsksForCaller) {
		t.Error("the match condition does not count")
	}
}

func TestTheOperatorMayBeAnyNamedAccountOutsideKubeSystem(t *testing.T) {
	policy := &definition{}
	policy.Spec.Validations = []admissionregistrationv1.Validation{{
		Expression: `request.userInfo.username in ['system:serviceaccount:kube-system:a', 'system:serviceaccount:data:zk'] ||
			'system:serviceaccounts:ops' in request.userInfo.groups`,
	}}
	var got []string
	for _, identity := range Operator.identities(policy)[1:] {
		got = append(got, identity.GetName())
	}
	if want := []string{"system:serviceaccount:data:zk", "system:serviceaccount:ops:zookeeper-operator"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
