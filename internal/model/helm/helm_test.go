package helm

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

func toJSON(t *testing.T, text string) []byte {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// object is the cluster team/zk, in a release that is given as NAMESPACE/NAME, or in none.
func object(t *testing.T, release string, managers ...string) *rawjson.Resource {
	t.Helper()
	annotations := ""
	if namespace, name, has := strings.Cut(release, "/"); has {
		annotations = fmt.Sprintf("%s: %s, %s: %s", tools.HelmReleaseNamespace, namespace, tools.HelmReleaseName, name)
	}
	parsed, err := rawjson.ParseResource(toJSON(t, fmt.Sprintf(
		"metadata: {namespace: team, name: zk, labels: {%s: flux, %s: zk}, annotations: {%s}, managedFields: [%s]}",
		tools.FluxReleaseNamespace, tools.FluxReleaseName, annotations, strings.Join(managers, ", "))))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func wrote(manager string, second int, annotations ...string) string {
	var keys []string
	for _, key := range annotations {
		keys = append(keys, "'f:"+key+"': {}")
	}
	return fmt.Sprintf("{manager: %s, time: '2030-01-01T00:00:%02dZ', fieldsV1: {'f:metadata': {'f:annotations': {%s}}}}",
		manager, second, strings.Join(keys, ", "))
}

func TestWhoIsHelmAndWhenItAdopts(t *testing.T) {
	annotated := func(manager string, second int) string {
		return wrote(manager, second, tools.HelmReleaseName, tools.HelmReleaseNamespace)
	}
	const other, upgrades, adopts = "is not Helm", "upgrades", "adopts"
	for name, c := range map[string]struct {
		manager, oldRelease string
		// before and after are the managedFields of the old and the new object.
		before, after []string
		want          string
	}{
		"an upgrade":                  {"helm", "team/a", []string{annotated("helm", 1)}, nil, upgrades},
		"no managedFields":            {"terraform-provider-helm.exe", "team/a", nil, nil, upgrades},
		"Flux takes a release over":   {"helm-controller", "team/a", []string{annotated("helm", 1)}, nil, upgrades},
		"from kubectl":                {"helm", "", nil, nil, adopts},
		"from another release":        {"terraform-provider-helm_v3", "team/b", []string{annotated("helm", 1)}, nil, adopts},
		"from another namespace":      {"helm", "other/a", []string{annotated("helm", 1)}, nil, adopts},
		"annotated by hand":           {"helm", "team/a", []string{annotated("kubectl-annotate", 1)}, nil, adopts},
		"moved by hand":               {"helm", "team/a", []string{wrote("helm", 1, tools.HelmReleaseNamespace), wrote("kubectl-annotate", 2, tools.HelmReleaseName)}, nil, adopts},
		"Helm 3 has written since":    {"helm", "team/a", []string{annotated("kubectl-annotate", 1), wrote("helm", 2)}, nil, upgrades},
		"Helm 4 shares the marks":     {"helm", "team/a", []string{annotated("kubectl-annotate", 1), annotated("helm", 1)}, nil, upgrades},
		"a program that embeds Helm":  {"fleetagent", "", nil, []string{annotated("fleetagent", 1)}, adopts},
		"that program's upgrade":      {"fleetagent", "team/a", []string{annotated("fleetagent", 1)}, []string{annotated("fleetagent", 2)}, upgrades},
		"another program":             {"scaler", "team/a", nil, []string{annotated("helm", 1), wrote("scaler", 2)}, other},
		"kubectl sets the marks":      {"kubectl-patch", "", nil, []string{annotated("kubectl-patch", 1)}, other},
		"a Kustomization copies them": {"kustomize-controller", "", nil, []string{annotated("kustomize-controller", 1)}, other},
		"a client with no manager":    {"", "", nil, nil, other},
	} {
		got := other
		if u := UpdateBy(c.manager, object(t, "team/a", c.after...), object(t, c.oldRelease, c.before...)); u != nil {
			got = map[bool]string{true: adopts, false: upgrades}[u.Adopts]
			if (u.HelmRelease.String() == "flux/zk") != (c.manager == tools.FluxHelmManager) {
				t.Errorf("%s: the HelmRelease is %s", name, u.HelmRelease)
			}
		}
		if got != c.want {
			t.Errorf("%s: it %s, want: it %s", name, got, c.want)
		}
	}
	if UpdateBy("helm", object(t, "team/a"), nil) != nil {
		t.Error("a create is no update")
	}
}

func TestWhenFluxUninstalls(t *testing.T) {
	const (
		uninstall = "upgrade: {remediation: {strategy: uninstall, retries: 1}}"
		here      = "targetNamespace: team, "
		deployed  = "lastAttemptedGeneration: 1, history: [{name: a, namespace: flux, version: 1}]"
	)
	update := UpdateBy(tools.FluxHelmManager, object(t, "flux/a"), object(t, "flux/a"))
	for name, c := range map[string]struct {
		spec, status string
		want         bool
	}{
		"the defaults":           {here, deployed, false},
		"a rollback":             {here + "upgrade: {remediation: {retries: 3}}", deployed, false},
		"the strategy alone":     {here + "upgrade: {remediation: {strategy: uninstall}}", deployed, false},
		"with retries":           {here + uninstall, deployed, true},
		"with endless retries":   {here + "upgrade: {remediation: {strategy: uninstall, retries: -1}}", deployed, true},
		"after the last failure": {here + "upgrade: {remediation: {strategy: uninstall, remediateLastFailure: true}}", deployed, true},
		"RetryOnFailure":         {here + "upgrade: {strategy: {name: RetryOnFailure}, remediation: {strategy: uninstall, retries: 1}}", deployed, false},
		"during the install":     {here + "install: {remediation: {retries: 1}}", "lastAttemptedGeneration: 1", true},
		"an install that stays":  {here + "install: {strategy: {name: RetryOnFailure}, remediation: {retries: 1}}", "lastAttemptedGeneration: 1", false},
		"after the install":      {here + "install: {remediation: {retries: 1}}", deployed, false},

		"another namespace's":      {uninstall, "", false},
		"another release there":    {uninstall, "history: [{name: b, namespace: flux}]", false},
		"its history has it":       {uninstall, deployed, true},
		"its inventory has it":     {uninstall, "inventory: {entries: [{id: team_zk_zookeeper.pravega.io_ZookeeperCluster}]}", true},
		"its inventory has others": {uninstall, deployed + ", inventory: {entries: [{id: flux_zk_zookeeper.pravega.io_ZookeeperCluster}]}", false},
	} {
		got, err := update.FluxUninstalls(toJSON(t, "{kind: HelmRelease, metadata: {name: zk, namespace: flux}, spec: {"+c.spec+"}, status: {"+c.status+"}}"))
		if got != c.want || err != nil {
			t.Errorf("%s: got %t and %v", name, got, err)
		}
	}
	if _, err := update.FluxUninstalls([]byte(`{"kind": "HelmRelease", "spec": {"timeout": "hunter2"}}`)); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
