package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

// chartOf returns a function that installs or upgrades a release with one object, and returns what Helm says.
func (c *cluster) chartOf(t *testing.T, helm string) func(release, manifest string) outcome {
	chart := t.TempDir()
	check(t, os.CopyFS(chart, fstest.MapFS{
		"Chart.yaml": {Data: []byte("{apiVersion: v2, name: one, version: 1.0.0}")}, "templates/one.yaml": {Data: []byte("{{ .Values.manifest }}")},
	}))
	return func(release, manifest string) outcome {
		return runCommand(t, c.Command(helm, "upgrade", "--install", release, chart, "--set-file=manifest=-"), manifest)
	}
}

func TestARespellingIsWarnedOfExactlyWhereHelm4ThenFails(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	c.serve(t)
	upgrade := c.chartOf(t, "helm")
	for i, spec := range []struct {
		text   string
		fights bool
	}{
		{"pod: {resources: {requests: {cpu: 1}}}", true},
		{`pod: {resources: {requests: {cpu: "1"}}}`, false},
		{"pod: {resources: {limits: {memory: 2.5Gi}}}", true},
		{"pod: {resources: {limits: {memory: 2560Mi}}}", false},
		{"containers: [{name: side, image: a}]", true},
		{"containers: [{name: side, image: a, resources: {}}]", false},
		{`pod: {env: [{name: A, value: ""}]}`, true},
		{"pod: {env: [{name: A}]}", false},
		{`kubernetesClusterDomain: "", triggerRollingRestart: false`, false},
		{`pod: {serviceAccountName: ""}`, true},
		{"ports: [{name: client, containerPort: 2181}], config: {tickTime: 3000}", false},
		{"config: {maxClientCnxns: 0}", true},
	} {
		// The operator writes the spec back when it adds its finalizer.
		name := fmt.Sprint("spelt-", i)
		manifest := text(zk(name, "spec: {persistence: {reclaimPolicy: Delete}, "+spec.text+"}"))
		installed := upgrade(name, manifest).expect(t, 0)
		for range 2 {
			check(t, c.reconcile(t, name))
		}
		planned := runCommand(t, c.Command("webhook", "plan", "-"), manifest)
		isWarned := strings.Contains(installed, "[value-respelled]") || strings.Contains(installed, "[zero-replaced]")
		again := upgrade(name, manifest)
		if isWarned != spec.fights || strings.Contains(again.output, "conflict") != spec.fights || strings.Contains(planned.output, "[apply-conflict]") != spec.fights {
			t.Errorf("%s:\n%s%s%s", spec.text, installed, planned.output, again.output)
		}
	}
	// The remedy also mends a release whose upgrade has failed.
	upgrade("spelt-0", text(zk("spelt-0", `spec: {persistence: {reclaimPolicy: Delete}, pod: {resources: {requests: {cpu: "1"}}}}`))).expect(t, 0)
	if said := c.chartOf(t, controlplane.Helm3)("old", text(zk("old", "spec: {pod: {resources: {requests: {cpu: 1}}}}"))).expect(t, 0); strings.Contains(said, "respell") {
		t.Error(said)
	}
}

func TestALivePlanOfTheStockChart(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	c.serve(t)
	for release, helm := range map[string]string{"three": controlplane.Helm3, "four": "helm"} {
		runCommand(t, c.Command(helm, "install", release, stockChart("zookeeper"), "--no-hooks", "--set=replicas=5"), "").expect(t, 0)
		check(t, c.reconcile(t, release+"-zookeeper"))
		plan := func(values string, flags ...string) outcome {
			command := c.Command("webhook", append([]string{"plan", stockChart("zookeeper"), "--values=-", "--fail-on=delete-disks"}, flags...)...)
			command.Env = append(command.Env, "PATH="+filepath.Dir(controlplane.Tool(helm)))
			return runCommand(t, command, values)
		}
		plan("replicas: 5", "--release-name="+release).expect(t, 0, "1 unchanged, as applied by Helm")
		plan("{}", "--release-name="+release).expect(t, 1, "zookeeper-4 are deleted")
		plan("{}").expectStderr(t, 1, "pass --release-name")
	}
}

func TestFluxShowsADenialItselfSinceItsDryRunGetsNoEvent(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	c.serve(t)
	check(t, operators.ApplyAsFlux(t.Context(), c, zk("zk", "spec: {replicas: 3}")))
	err := operators.ApplyAsFlux(t.Context(), c, zk("zk", "spec: {replicas: 3, config: {initLimit: -1}}"))
	expectPhrases(t, fmt.Sprint(err), "dry-run failed", "[config-range]")

	// Events are written in order, so this one shows that the dry run has none.
	check(t, operators.ApplyAsFlux(t.Context(), c, zk("zk", "spec: {replicas: 4}")))
	eventually(t, "the warning has an Event", func() error {
		events := c.kubectl(t, "", "get", "events").output
		if strings.Contains(events, "config-range") {
			t.Fatal(events)
		}
		return unless(strings.Contains(events, "even-ensemble"), "%s", events)
	})
}

func TestTheDefaultsPreventAHelm4Conflict(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	helm := c.chartOf(t, "helm")
	upgradeOfEach := func(suffix string, status int, phrases ...string) {
		for name, specs := range map[string][2]string{
			"ports": {"{ports: [{name: client, containerPort: 2181}]}", "{ports: [{name: client, containerPort: 2181}], domainName: example.com}"},
			"tick":  {"{replicas: 3}", "{replicas: 3, config: {tickTime: 1500}}"},
		} {
			name += suffix
			helm(name, text(zk(name, "spec: "+specs[0]))).expect(t, 0)
			check(t, c.reconcile(t, name))
			helm(name, text(zk(name, "spec: "+specs[1]))).expectStderr(t, status, phrases...)
		}
	}
	upgradeOfEach("-without", 1, "conflict")
	c.serve(t)
	upgradeOfEach("-with", 0)
}
