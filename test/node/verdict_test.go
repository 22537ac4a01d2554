//go:build node

package node

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// Few trials have a memory limit.
const anyHeap = "heap-unbounded=off"

func reviewer(t *testing.T) *admission.Reviewer {
	return admissiontest.Reviewer(t, rules.All(), anyHeap)
}

// findingsOf is the webhook's verdict on a create.
func findingsOf(t *testing.T, manifest []byte) validation.Findings {
	t.Helper()
	return admissiontest.Review(t, reviewer(t), manifest, nil)
}

func hasFinding(findings validation.Findings, rule string) bool {
	return slices.ContainsFunc(findings, func(finding validation.Finding) bool { return finding.Rule.ID == rule })
}

// stored returns the JSON of the cluster, as the API server has it.
func (e *ensemble) stored() []byte {
	e.t.Helper()
	object := objectOf(e.t, namespace, e.name)
	check(e.t, kube.Get(e.t.Context(), client.ObjectKeyFromObject(object), object))
	encoded, err := object.MarshalJSON()
	check(e.t, err)
	return encoded
}

// findingsOfEdit is the webhook's verdict on an edit of the stored object, with the status that the operator really wrote.
func (e *ensemble) findingsOfEdit(fragment string) validation.Findings {
	e.t.Helper()
	old := e.stored()
	patch, err := yaml.YAMLToJSONStrict([]byte(fragment))
	check(e.t, err)
	edited, err := jsonpatch.MergePatch(old, patch)
	check(e.t, err)
	return admissiontest.Review(e.t, reviewer(e.t), edited, old)
}

// objection returns what the rule says against an edit.
func (e *ensemble) objection(rule, fragment string) string {
	e.t.Helper()
	for _, finding := range e.findingsOfEdit(fragment) {
		if finding.Rule.ID == rule {
			return finding.Message() + " [" + rule + "]"
		}
	}
	e.t.Errorf("%s has nothing against %s, with the status %+v", rule, fragment, e.cluster().Status)
	return ""
}

// editDespite makes an edit to which the rule must object.
func (e *ensemble) editDespite(rule, fragment string) {
	e.t.Helper()
	e.objection(rule, fragment)
	e.edit(fragment)
}

// editHeeding makes an edit that must be admitted, with no word from the rule.
func (e *ensemble) editHeeding(rule, fragment string) {
	e.t.Helper()
	if findings := e.findingsOfEdit(fragment); findings.Denied() || hasFinding(findings, rule) {
		e.t.Errorf("%s gets %s", fragment, admissiontest.Brief(findings))
	}
	e.edit(fragment)
}

// paste runs the kubectl command in a message, copied to the end of the line.
func (e *ensemble) paste(message string) (string, error) {
	e.t.Helper()
	_, arguments, found := strings.Cut(message, "kubectl ")
	if !found {
		e.t.Fatalf("there is no command in %q", message)
	}
	shell := exec.Command("sh", "-c", "kubectl "+arguments)
	shell.Env = shellEnv()
	output, err := shell.CombinedOutput()
	return string(output), err
}

// shellEnv lets a shell find kubectl, webhook and the node.
func shellEnv() []string {
	folders := []string{filepath.Dir(controlplane.Tool("kubectl")), filepath.Dir(controlplane.Tool("webhook")), os.Getenv("PATH")}
	return append(os.Environ(), "KUBECONFIG="+kubeconfig, "PATH="+strings.Join(folders, ":"))
}
