package rules

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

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
