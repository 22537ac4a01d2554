package admission_test

import (
	"context"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/helm"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// uninstallingFlux adds to a state that every HelmRelease uninstalls.
type uninstallingFlux struct{ state.Source }

func (s uninstallingFlux) Read(ctx context.Context, q state.Query) *state.Snapshot {
	snapshot := s.Source.Read(ctx, q)
	snapshot.FluxMayUninstall = q.Helm != nil && q.Helm.HelmRelease.Name != ""
	return snapshot
}

func TestWhichUpdatesByHelmOnlyWarn(t *testing.T) {
	const (
		smaller  = "spec: {persistence: {spec: {resources: {requests: {storage: 5Gi}}}}}"
		class    = "spec: {persistence: {spec: {storageClassName: other}}}"
		noDisks  = "spec: {storageType: ephemeral}"
		fatal    = "spec: {config: {initLimit: -1}}"
		poisoned = "spec: {pod: {resources: {limits: {cpu: '1e1.5'}}}}"
		denied   = validation.Downgrade("")
	)
	upgrade, adoption, byFlux := &helm.Update{}, &helm.Update{Adopts: true}, &helm.Update{}
	byFlux.HelmRelease.Name = "zk"
	for name, c := range map[string]struct {
		by       *helm.Update
		edit     string
		settings []string
		want     validation.Downgrade
	}{
		"someone else shrinks a disk": {edit: smaller, want: denied},
		"a smaller disk":              {by: upgrade, edit: smaller, want: validation.DowngradedByHelmRollback},
		"another class":               {by: upgrade, edit: class, want: validation.DowngradedByHelmRollback},
		"another type":                {by: upgrade, edit: noDisks, want: validation.DowngradedByHelmRollback},
		"a harmful upgrade":           {by: upgrade, edit: fatal, want: denied},
		"a harmful adoption":          {by: adoption, edit: fatal, want: validation.DowngradedByHelmAdoption},
		"Flux would uninstall":        {by: byFlux, edit: fatal, want: validation.DowngradedByHelmRelease},
		"it stops the operator":       {by: adoption, edit: poisoned, want: denied},
		"the administrator insists":   {by: adoption, edit: smaller, settings: []string{"disk-shrunk=deny"}, want: denied},
	} {
		t.Run(name, func(t *testing.T) {
			reviewer := admissiontest.WithState(admissiontest.Reviewer(t, rules.All(), c.settings...), uninstallingFlux{state.NewStore()})
			findings := admissiontest.Verdict(t, reviewer, &admission.Write{
				Object: admissiontest.Resource(t, fixtures.Cluster(c.edit)), Old: admissiontest.Resource(t, fixtures.Cluster("spec: {}")),
				Request: cluster.Request{Helm: c.by},
			}).Findings
			if len(findings) == 0 || findings[0].DowngradedBy != c.want || findings.Denied() != (c.want == denied) {
				t.Errorf("got %s", admissiontest.Brief(findings))
			}
		})
	}
}

func TestHelmMayNotMoveMembersOffTheirData(t *testing.T) {
	store := state.NewStore()
	for _, object := range []string{
		`{"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "other"}}`,
		`{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data-zk-0"}, "status": {"phase": "Bound"}}`,
	} {
		if err := store.Add([]byte(object), "default"); err != nil {
			t.Fatal(err)
		}
	}
	findings := admissiontest.Verdict(t, admissiontest.WithState(admissiontest.Reviewer(t, rules.All()), store), &admission.Write{
		Object: admissiontest.Resource(t, fixtures.Cluster("spec: {storageType: ephemeral}")), Request: cluster.Request{Helm: &helm.Update{}},
		Old: admissiontest.Resource(t, fixtures.Cluster("{spec: {}, status: {replicas: 3, readyReplicas: 3, metaRootCreated: true}}")),
	}).Findings
	if got := admissiontest.Brief(findings.Denials()); got != "deny storage-type-changed spec.storageType" {
		t.Errorf("got %s", admissiontest.Brief(findings))
	}
}
