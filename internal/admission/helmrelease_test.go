package admission_test

import (
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

func TestNoDenialMakesFluxUninstall(t *testing.T) {
	const (
		labels   = "metadata: {labels: {helm.toolkit.fluxcd.io/name: zk, helm.toolkit.fluxcd.io/namespace: flux}}\n"
		deleted  = "spec: {persistence: {reclaimPolicy: Delete}}"
		smaller  = "spec: {persistence: {reclaimPolicy: Delete, spec: {resources: {requests: {storage: 5Gi}}}}}"
		fatal    = "spec: {persistence: {reclaimPolicy: Delete}, config: {initLimit: -1}}"
		poisoned = "spec: {persistence: {reclaimPolicy: Delete}, pod: {resources: {limits: {cpu: '1e1.5'}}}}"

		uninstalls, rollsBack = "{upgrade: {remediation: {strategy: uninstall}}}", "{upgrade: {remediation: {retries: 3}}}"
		retriesInstall        = "{install: {remediation: {retries: 3}}}"
	)
	for name, c := range map[string]struct {
		old, now, release string
		settings          []string
		isLifted          bool
	}{
		"unseen, a harmless edit":         {labels + deleted, labels + smaller, "", nil, true},
		"unseen, a manifest":              {labels + deleted, smaller, "", nil, true},
		"unseen, ephemeral data":          {labels + "spec: {storageType: ephemeral}", labels + "spec: {}", "", nil, true},
		"unseen, a harmful edit":          {labels + deleted, labels + fatal, "", nil, false},
		"unseen, retained disks":          {labels + "spec: {}", labels + "spec: {persistence: {spec: {storageClassName: a}}}", "", nil, false},
		"not Flux's":                      {deleted, smaller, uninstalls, nil, false},
		"it rolls back":                   {labels + deleted, labels + smaller, rollsBack, nil, false},
		"it uninstalls":                   {labels + deleted, labels + fatal, uninstalls, nil, true},
		"it uninstalls, on a create":      {"", labels + fatal, uninstalls, nil, false},
		"it stops the operator":           {labels + deleted, labels + poisoned, uninstalls, nil, false},
		"the administrator insists":       {labels + deleted, labels + smaller, uninstalls, []string{"disk-shrunk=deny"}, false},
		"an install takes a cluster over": {deleted, labels + fatal, retriesInstall, nil, true},
		"that install is long past":       {labels + deleted, labels + fatal, retriesInstall, nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			store := state.NewStore()
			if c.release != "" {
				release, err := yaml.YAMLToJSON([]byte("{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: zk}, spec: " + c.release + "}"))
				if err != nil || store.Add(release, "flux") != nil {
					t.Fatal("the HelmRelease is malformed")
				}
			}
			reviewer := admissiontest.WithState(admissiontest.Reviewer(t, rules.All(), c.settings...), store)
			findings := admissiontest.Case{Before: c.old, Object: c.now}.Review(t, reviewer)
			isLifted := slices.ContainsFunc(findings, func(f validation.Finding) bool { return f.LiftedBy == validation.LiftedByHelmRelease })
			if isLifted != c.isLifted || findings.Denied() == c.isLifted {
				t.Errorf("got %s", admissiontest.Brief(findings))
			}
		})
	}
}
