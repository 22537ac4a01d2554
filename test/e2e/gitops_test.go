package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// appliers are the ways in which tools apply a cluster's manifest again and again.
func (c *cluster) appliers(t *testing.T) map[string]func(name, fragment string) outcome {
	chart := t.TempDir()
	check(t, os.Mkdir(filepath.Join(chart, "templates"), 0o700))
	check(t, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: zk, version: 1.0.0}"), 0o600))
	kubectl := func(flags ...string) func(string, string) outcome {
		return func(name, fragment string) outcome {
			return c.kubectl(t, text(zk(name, fragment)), append([]string{"apply", "-f", "-"}, flags...)...)
		}
	}
	return map[string]func(string, string) outcome{
		"kubectl":     kubectl(),
		"server-side": kubectl("--server-side", "--force-conflicts", "--field-manager=kustomize-controller"),
		"helm-update": func(name, fragment string) outcome {
			check(t, os.WriteFile(filepath.Join(chart, "templates", "zk.yaml"), []byte(text(zk(name, fragment))), 0o600))
			return runCommand(t, c.Command("helm", "upgrade", "--install", "--server-side=false", name, chart), "")
		},
	}
}

func TestRevertingAnImagePinTakesEffect(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	c.serve(t)
	for name, apply := range c.appliers(t) {
		apply(name, "spec: {replicas: 3, image: {pullPolicy: Always, repository: example/hotfix, tag: rc1}}").expect(t, 0)
		apply(name, "spec: {replicas: 3, image: {pullPolicy: Always}}").expectStderr(t, 0, "[image-reset]", "rc1", "example/hotfix")
		for range 2 {
			check(t, c.reconcile(t, name))
		}
		c.kubectl(t, "", "get", "sts", name, "-o=jsonpath={..image}").expect(t, 0, "pravega/zookeeper:0.2.14")
	}
}

func TestTheChangelogsCommandFindsAKeptPin(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	// This fills the omitted tag with the old one, as release 0.3.0 did.
	c.serve(t, "--default-image-tag=rc1")
	for name, apply := range c.appliers(t) {
		for _, suffix := range []string{"-pinned", "-reverted"} {
			apply(name+suffix, "spec: {image: {pullPolicy: Always, tag: rc1}}").expect(t, 0)
		}
		apply(name+"-reverted", "spec: {image: {pullPolicy: Always}}").expect(t, 0)
	}
	changelog := string(must(os.ReadFile(filepath.Join(controlplane.Root(), "CHANGELOG.md"))))
	command := regexp.MustCompile("(?s)kubectl get zk -A [^`]*").FindString(changelog)
	rows := strings.Split(strings.TrimSpace(runCommand(t, c.newShell(t, t.TempDir()).command(command), "").expect(t, 0)), "\n")[1:]
	for _, row := range rows {
		if strings.Contains(row, "-reverted") != strings.HasSuffix(row, "<none>") {
			t.Error(row)
		}
	}
	if len(rows) != 6 {
		t.Errorf("got %q", rows)
	}
}

func TestOnlyAnAppliedRestartFlagIsWarnedOf(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	c.serve(t)
	for name, apply := range c.appliers(t) {
		apply(name, "spec: {replicas: 3}").expect(t, 0)
		if said := c.mergePatch(t, name, `"spec":{"triggerRollingRestart":true}`).expect(t, 0); strings.Contains(said, "Warning") {
			t.Errorf("a patch after %s got %s", name, said)
		}
		check(t, c.reconcile(t, name))
		apply(name, "spec: {replicas: 3, triggerRollingRestart: true}").expectStderr(t, 0, "[restart-flag-in-manifest]")
	}
}
