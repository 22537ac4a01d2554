package tools

import (
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestKeeps(t *testing.T) {
	helmKeep, argo := Marks{"helm.sh/resource-policy": " Keep"}, Deployer{Tool: ArgoCD}
	for name, c := range map[string]struct {
		deployer                 Deployer
		marks                    Marks
		whenRemoved, whenDeleted bool
	}{
		"no marks":                   {Deployer{Tool: Helm}, nil, false, false},
		"Helm's policy":              {Deployer{Tool: Helm}, helmKeep, true, true},
		"an unknown tool":            {Deployer{}, helmKeep, false, false},
		"Flux ignores Helm's policy": {Deployer{Tool: FluxKustomize}, helmKeep, false, false},
		"Flux without pruning":       {Deployer{Tool: FluxKustomize}, Marks{"kustomize.toolkit.fluxcd.io/prune": "disabled"}, true, true},
		"Argo CD and Helm's policy":  {argo, helmKeep, false, true},
		"Argo CD without pruning":    {argo, Marks{argoSyncOptions: "Validate=false, Prune=false"}, true, false},
		"an Application's option":    {Deployer{Tool: ArgoCD, SyncOptions: []string{"Delete=false"}}, nil, false, true},
		"a suspended HelmRelease":    {HelmRelease(map[string]any{"spec": map[string]any{"suspend": true}}), nil, false, true},
	} {
		if removed, deleted := c.deployer.Keeps(c.marks, false), c.deployer.Keeps(c.marks, true); removed != c.whenRemoved || deleted != c.whenDeleted {
			t.Errorf("%s: kept when removed: %t, and when the deployer is deleted: %t", name, removed, deleted)
		}
	}
}

func TestRecreates(t *testing.T) {
	forced := Marks{argoSyncOptions: "Force=true,Replace=true"}
	for _, c := range []struct {
		tool  Tool
		marks Marks
		want  string
	}{
		{ArgoCD, forced, "Force=true"},
		{"", forced, "Force=true"},
		{Helm, forced, ""},
		{ArgoCD, Marks{argoSyncOptions: "Replace=true"}, ""},
		{ArgoCD, Marks{"argocd.argoproj.io/hook": "PreSync"}, "hook"},
		{Helm, Marks{helmHook: "pre-upgrade"}, helmHook},
		{FluxKustomize, Marks{helmHook: "pre-upgrade"}, ""},
	} {
		if got := (Deployer{Tool: c.tool}).Recreates(c.marks); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%q with %v: got %q, want %q", c.tool, c.marks, got, c.want)
		}
	}
}

func TestMarksAreOnlyTheToolsOwnKeys(t *testing.T) {
	got := MarksIn(map[string]string{"app": "zk", helmHook: "test"}, map[string]string{"nothelm.sh/hook": "a", argoSyncOptions: "b"})
	if want := (Marks{helmHook: "test", argoSyncOptions: "b"}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheClosestOwnerWins(t *testing.T) {
	helm := map[string]string{HelmReleaseNamespace: "team", HelmReleaseName: "zk"}
	flux := map[string]string{FluxReleaseNamespace: "flux", FluxReleaseName: "zk"}
	owners := []metav1.OwnerReference{{Kind: "ConfigMap", Name: "a"}, {Kind: "SolrCloud", Name: "search", Controller: new(true)}}
	for want, stored := range map[string]metav1.ObjectMeta{
		"":                         {Labels: map[string]string{instance: "zk"}},
		"Helm release team/zk":     {Annotations: helm, OwnerReferences: owners[:1]},
		"Flux HelmRelease flux/zk": {Annotations: helm, Labels: flux},
		"SolrCloud search":         {Annotations: helm, Labels: flux, OwnerReferences: owners},
		"Argo CD Application shop": {Annotations: map[string]string{argoTrackingID: "shop:group/Kind:team/zk"}},
		"Argo CD Application zk":   {Labels: map[string]string{instance: "zk"}, ManagedFields: []metav1.ManagedFieldsEntry{{Manager: ArgoManager}}},
	} {
		if got := Owner(&stored); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestHelmAddedItsLabelOnlyToItsOwnObjects(t *testing.T) {
	stored := &metav1.ObjectMeta{Labels: map[string]string{ManagedBy: "Helm"}}
	if labels, _ := Added(stored, false); slices.Contains(labels, ManagedBy) {
		t.Errorf("without a release: %q", labels)
	}
	stored.Annotations = map[string]string{HelmReleaseName: "zk"}
	if labels, _ := Added(stored, false); !slices.Contains(labels, ManagedBy) {
		t.Errorf("in a release: %q", labels)
	}
}
