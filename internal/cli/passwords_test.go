package cli

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

const echoingPolicy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: echo}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [zookeeper.pravega.io], apiVersions: [v1beta1], resources: ["*"], operations: [CREATE]}]
  validations:
    - expression: "!has(object.spec.pod.env)"
      messageExpression: "'no variables, such as ' + object.spec.pod.env[0].value"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: echo}
spec: {policyName: echo, validationActions: [Deny]}
`

const appliedServerSide = head + `  resourceVersion: "1"
  managedFields:
    - {manager: kubectl, operation: Apply, apiVersion: zookeeper.pravega.io/v1beta1, fieldsType: FieldsV1, fieldsV1: {"f:spec": {}}}
spec: {}
`

func TestNoReportShowsAPassword(t *testing.T) {
	dir := t.TempDir()
	clean, policy := writeFile(t, dir, "clean.yaml", appliedServerSide), writeFile(t, dir, "policy.yaml", echoingPolicy)
	for i, spec := range fixtures.SpecsWithPasswords {
		hasFindings := false
		for j, password := range fixtures.Passwords {
			file := writeFile(t, dir, "zk.yaml", head+"spec: "+strings.ReplaceAll(spec, "SECRET", password)+"\n")
			commands := [][]string{{"check", "--state", policy, file}, {"plan", "--diff", "--server-side", "--old", clean, file}}
			// Each run reads the schema again, so the other commands get one password each.
			switch (i + j) % len(fixtures.Passwords) {
			case 0:
				commands = append(commands, []string{"plan", "--diff", "-o=markdown", "--old", file, clean})
			case 1:
				commands = append(commands, []string{"plan", "--diff", "-o=json", "--old", clean, file})
			default:
				commands = append(commands, []string{"check", "--fix", "-o=sarif", file})
			}
			for k, args := range commands {
				r := webhook(t, "", args...)
				hasFindings = hasFindings || k == 0 && strings.Contains(r.stdout, "zk.yaml:")
				if fixtures.ShowsAPassword(r.stdout + r.stderr) {
					t.Errorf("%s on %s:\n%s%s", args[0], spec, r.stdout, r.stderr)
				}
			}
		}
		if !hasFindings {
			t.Errorf("nothing is said about %s", spec)
		}
	}
}

func TestAReportStillShowsWhatIsWrong(t *testing.T) {
	for spec, want := range map[string]string{
		"\n  image:\n    tag: 3.10 # newest":                       "7 |     tag: 3.10\n",
		"\n  pod:\n    env:\n    - name: PASSWORD=hunter2":         `invalid value "PASSWORD=..."`,
		"\n  pod:\n    env:\n    - {name: PIN, value: 86753091}":   "8 | ... value: ...\n",
		" {config: {additionalConfig: {a.password=hunter2: b}}}":   `additionalConfig[a.password=...]: ZooKeeper reads this as setting the key "a.password"`,
		" {image: {repository: 'me:hunter2@registry.example/zk'}}": `"...@registry.example/zk:0.2.14"`,
		"\n  a: [b": "did not find expected ',' or ']'",
	} {
		if r := webhook(t, head+"spec:"+spec, "check", "-"); !strings.Contains(r.stdout, want) {
			t.Errorf("%q is missing from:\n%s", want, r.stdout)
		}
	}
}

func TestADiffShowsWhichHiddenValuesChange(t *testing.T) {
	withValues := func(second string) string {
		return ordersWith("spec: {pod: {env: [{name: SAME, value: hunter1}, {name: NEW, value: " + second + "}]}}")
	}
	diff := planOf(t, withValues("hunter2"), withValues("hunter3"), "--diff").stdout
	if strings.Count(diff, "\n-          value: (hidden ") != 1 || strings.Count(diff, "\n+          value: (hidden ") != 1 {
		t.Error(diff)
	}
}
