package cli

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

// The errors of Helm are tested in test/e2e.

func expectNoPassword(t *testing.T, what string, commands ...string) (last result) {
	t.Helper()
	for _, command := range commands {
		if last = webhook(t, "", strings.Fields(command)...); fixtures.ShowsAPassword(last.stdout + last.stderr) {
			t.Errorf("%s on %s:\n%s%s", command, what, last.stdout, last.stderr)
		}
	}
	return last
}

func TestNoErrorOfKustomizeShowsAPassword(t *testing.T) {
	const command = "To see it, run: kubectl kustomize --load-restrictor=LoadRestrictionsNone new"
	for name, c := range map[string]struct{ lines, file, says string }{
		"variables as a mapping": {"patches: [{path: p.yaml}]", head + "spec: {pod: {env: {PASSWORD: SECRET}}}", "fails"},
		"a bad literal":          {"secretGenerator: [{name: s, literals: [a=SECRET, b]}]", "", "not KEY=VALUE"},
		"only a password":        {"secretGenerator: [{name: s, literals: [SECRET]}]", "", "not KEY=VALUE"},
		"a repeated key":         {"secretGenerator: [{name: s, literals: [a=SECRET, a=SECRET]}]", "", "fails"},
		"an alias":               {"resources: [p.yaml]", "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: *SECRET}", "at new/p.yaml"},
		"an inline alias":        {"patches: [{" + toOurKind + ", patch: '- {op: add, path: /spec/a, value: *SECRET}'}]", "", "fails"},
		"an object with no name": {"resources: [p.yaml]", "apiVersion: v1\nkind: Secret\nstringData: {a: SECRET}", "at new/p.yaml"},
		"a failed test":          {"patches: [{path: p.yaml, " + toOurKind + "}]", "[{op: test, path: /spec/replicas, value: SECRET}]", "fails"},
		"an unknown field":       {"SECRET: a", "", "an unknown field"},
	} {
		t.Run(name, func(t *testing.T) {
			fill := strings.NewReplacer("SECRET", fixtures.Passwords[0]).Replace
			lines := fill(c.lines)
			if !strings.HasPrefix(lines, "resources: [") {
				lines = onBase + lines
			}
			enterRepository(t, withBase("  replicas: 3\n  pod: {env: [{name: A, value: b}]}", map[string]string{
				"old/kustomization.yaml": onBase, "new/p.yaml": fill(c.file),
				"new/kustomization.yaml": strings.Replace(lines, "resources: [p.yaml]", "resources: [../base, p.yaml]", 1),
			}))
			expectNoPassword(t, name, "check -o=json new", "plan --old=new old", "plan -o=markdown --old=old new").expect(t, exitFailed).stdoutHas(t, c.says, command).
				stderrHas(t, c.says, command)
		})
	}
}

func TestShowErrorsKeepsThemOutOfTheReport(t *testing.T) {
	enterRepository(t, withBase("  replicas: 3", map[string]string{"new/kustomization.yaml": onBase + "secretGenerator: [{name: s, literals: [hunter2]}]"}))
	if r := webhook(t, "", "plan", "-o=markdown", "--old=base", "--show-errors", "new").expect(t, exitFailed).
		stderrHas(t, "hunter2"); strings.Contains(r.stdout, "hunter2") {
		t.Error(r.stdout)
	}
}

// Each place for a password gets each way in which YAML misreads one that is not quoted.
func TestNoPartOfAValueIsShownAsAKey(t *testing.T) {
	const cloud = "apiVersion: solr.apache.org/v1beta1\nkind: SolrCloud\nmetadata: {name: zk}\n"
	for _, place := range []string{
		head + "spec: {pod: {env: [{name: A, value: VALUE}]}}",
		head + "spec:\n  pod:\n    env:\n    - name: A\n      value: VALUE",
		head + "spec: {containers: [{name: a, image: a, args: [VALUE], env: [{name: A, value: VALUE}]}]}",
		head + "spec: {config: {additionalConfig: {ssl.keyStore.password: VALUE, ssl.trustStore.password: VALUE}}}",
		head + "spec: {config: {password: VALUE}}",
		head + "spec: {pod: {annotations: {token: VALUE}}}",
		head + "  annotations: {token: VALUE}",
		cloud + "spec: {zookeeperRef: {provided: {zookeeperPodPolicy: {env: [{name: A, value: VALUE}]}}}}",
		cloud + "spec: {zookeeperRef: {provided: {config: {additionalConfig: {password: VALUE}}}}}",
	} {
		for _, value := range []string{"{SECRET}", "a,SECRET", "a, SECRET!", "a,x.SECRET", "[SECRET]", "{a: {SECRET}}"} {
			manifest := strings.ReplaceAll(place, "VALUE", strings.ReplaceAll(value, "SECRET", fixtures.Passwords[0]))
			enterRepository(t, map[string]string{
				".git/HEAD": "", "old.yaml": head, "zk.yaml": manifest, "o/zk.yaml": manifest, "o/kustomization.yaml": "resources: [zk.yaml]",
			})
			expectNoPassword(t, manifest, "check zk.yaml", "plan --diff --validate=warn -o=markdown --old=old.yaml zk.yaml",
				"plan --diff --old=old.yaml o", "plan --diff -o=json --old=o old.yaml", "check --fix zk.yaml")
		}
	}
	webhook(t, head+"spec: {pod: {env: [{name: A, value: a,hunter2}]}}", "check", "-").
		expect(t, exitDenied).stdoutHas(t, "-:5:39: deny: spec.pod.env[0]: this has an unknown field", "[unknown-field]")
	webhook(t, head+`spec: {config: {additionalConfig: {tickTime: ""}}}`, "check", "-").expect(t, 0).
		stdoutHas(t, "additionalConfig[tickTime]")
	webhook(t, head+"spec: {pod: {env: [{name: A, vaule: a}]}}", "check", "-").expect(t, exitDenied).
		stdoutHas(t, "spec.pod.env[0].vaule")
}
