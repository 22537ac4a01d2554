//go:build unix

package cli

import (
	"regexp"
	"strings"
	"testing"
)

var ciCommand = regexp.MustCompile(`(?m)^\s*::.*|##(?:vso)?\[|\x1b`)

func TestAFilesNameIsNoCommandOfATerminalOrOfCI(t *testing.T) {
	for _, name := range []string{"::notice::a", "  ::notice::a", "a\n::notice::a", "a\x1b[2J", "a##[error]", "##vso[task.complete]"} {
		enterRepository(t, map[string]string{"old/a.yaml": head, name + ".yaml": head + "spec: {size: 4}", name + "-2.yaml": ordersWith("spec: {replicas: 4}")})
		for _, command := range []string{"check -o=github", "check", "plan --old=old", "plan --old=old -o=markdown", "check --fix"} {
			r := webhook(t, "", append(strings.Fields(command), "--", name+".yaml", name+"-2.yaml")...)
			for _, found := range ciCommand.FindAllString(r.stdout+r.stderr, -1) {
				isOurs := strings.HasPrefix(found, "::error file=") || strings.HasPrefix(found, "::warning file=")
				if !isOurs || strings.Contains(found, "\x1b") {
					t.Errorf("%s on %q prints %q", command, name, found)
				}
			}
			if !strings.Contains(r.stdout, "even-ensemble") {
				t.Errorf("%s on %q prints %s%s", command, name, r.stdout, r.stderr)
			}
		}
	}
}

func TestAChartsNameIsQuotedInAdvice(t *testing.T) {
	enterRepository(t, map[string]string{
		"a.yaml":       gitOps("HelmRelease", "{chart: {spec: {chart: 'zookeeper;touch a'}}}"),
		"c/Chart.yaml": "{name: c, dependencies: [{name: 'solr$(id)'}]}",
	})
	webhook(t, "", "check", ".").expect(t, exitFailed).stderrHas(t, "--chart 'zookeeper;touch a'=DIR", "--chart 'solr$(id)'=DIR")
}

func TestANamedArchiveMustBeAChart(t *testing.T) {
	enterRepository(t, map[string]string{"zk.yaml": head, "text.tgz": "this is no archive"})
	webhook(t, "", "check", "zk.yaml", "absent.tgz").expect(t, exitFailed).stdoutHas(t, "absent.tgz", "no such file")
	webhook(t, "", "check", "zk.yaml", "text.tgz").expect(t, exitFailed).
		stderrHas(t, "text.tgz: it is not the archive of a chart")
}
