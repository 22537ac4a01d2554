package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
)

// writeCRD writes Pravega's CRD, with more fields below its spec.
func writeCRD(t *testing.T, added ...string) string {
	definition, err := schema.BuiltinCRD()
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range added {
		parent, names := definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"], strings.Split(path, ".")
		for _, name := range names[:len(names)-1] {
			if child := parent.Properties[name]; child.Properties == nil && child.Items == nil {
				child.Properties = map[string]apiextensionsv1.JSONSchemaProps{}
				parent.Properties[name] = child
			}
			if parent = parent.Properties[name]; parent.Items != nil {
				parent = *parent.Items.Schema
			}
		}
		parent.Properties[names[len(names)-1]] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	}
	encoded, err := json.Marshal(definition)
	if err != nil {
		t.Fatal(err)
	}
	return writeFile(t, t.TempDir(), "crd.json", string(encoded))
}

func TestTheImageIsLeftToAFork(t *testing.T) {
	type image = defaulting.Image
	pravega, fork := "--crd="+writeCRD(t), "--crd="+writeCRD(t, "forksOwn")
	for name, c := range map[string]struct {
		flags, spec string
		want        image
		notes       int
	}{
		"no CRD":    {want: image{Repository: "pravega/zookeeper", Tag: "0.2.14"}},
		"Pravega's": {flags: pravega, want: image{Repository: "pravega/zookeeper", Tag: "0.2.14"}},
		"a fork's":  {flags: fork, notes: 1},
		"its own repository": {
			flags: fork + " --warn-only", spec: "{image: {repository: fork/zk}}", want: image{Repository: "fork/zk"}, notes: 1,
		},
		"one flag": {flags: fork + " --default-image-repository=fork/zk", want: image{Repository: "fork/zk"}, notes: 1},
		"both set to Pravega's": {
			flags: fork + " --default-image-repository=pravega/zookeeper --default-image-tag=0.2.14", want: defaulting.OperatorImage,
		},
	} {
		t.Run(name, func(t *testing.T) {
			manifest := head + "spec: " + c.spec + "\n"
			r := webhook(t, manifest+"---\n"+manifest, strings.Fields("default - -o json "+c.flags)...).expect(t, 0)
			var first struct{ Spec struct{ Image image } }
			if err := json.NewDecoder(strings.NewReader(r.stdout)).Decode(&first); err != nil || first.Spec.Image != c.want {
				t.Errorf("got %+v (%v), want %+v", first.Spec.Image, err, c.want)
			}
			if strings.Count(r.stderr, "a fork's") != c.notes {
				t.Errorf("want %d notes: %s", c.notes, r.stderr)
			}
		})
	}
}

func TestAPolicyOnImagesIsNotHeldAgainstAForksDefault(t *testing.T) {
	state := "--state=" + writeFile(t, t.TempDir(), "state.yaml", `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: registry}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}
  validations: [{expression: "object.spec.containers.all(c, c.image.startsWith('fork/'))"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: registry}
spec: {policyName: registry, validationActions: [Deny]}
`)
	webhook(t, head, "check", "-", state).expect(t, 0).stdoutHas(t, "policy-refuses-child")
	webhook(t, head, "check", "-", state, "--crd="+writeCRD(t, "forksOwn")).expect(t, 0).stdoutHas(t, "0 warnings")
}

func TestADenialOnAnOlderReleaseSaysHowToDowngradeIt(t *testing.T) {
	const spec, doubt = "spec: {volumeMounts: [{name: injected, mountPath: /a}]}\n", "if 1.30 accepts it"
	const annotation = "webhook.zookeeper.pravega.io/allow: child-refused"
	webhook(t, head+spec, "check", "-", "--kubernetes-version=1.30").expect(t, 1).
		stdoutHas(t, doubt, annotation, "--rule child-refused=warn")
	webhook(t, head+spec, "check", "-", "--kubernetes-version=1.30", "--rule=child-refused=warn").expect(t, 0)
	for _, r := range []result{
		webhook(t, head+"  annotations: {"+annotation+"}\n"+spec, "check", "-", "--kubernetes-version=1.30").expect(t, 0),
		webhook(t, head+"spec: {config: {initLimit: -1}}", "check", "-", "--kubernetes-version=1.30").expect(t, 1),
		webhook(t, head+spec, "check", "-", "--kubernetes-version=1.34").expect(t, 1),
	} {
		if strings.Contains(r.stdout, "was checked against Kubernetes") {
			t.Errorf("there is no doubt here: %s", r.stdout)
		}
	}
}

func TestAnUpdateThatLeavesOutTheTag(t *testing.T) {
	const (
		stored  = "  resourceVersion: '1'\n  annotations: {kubectl.kubernetes.io/last-applied-configuration: '%s'}\nspec: {image: {tag: 0.2.13}}"
		pinned  = `{"spec":{"image":{"tag":"0.2.13"}}}`
		unnamed = `{"spec":{}}`
	)
	for name, c := range map[string]struct{ applied, flag, says string }{
		"the operator's default":      {pinned, "--warn-only=false", `becomes the default "0.2.14"`},
		"the administrator's default": {pinned, "--default-image-tag=9.9", `becomes the default "9.9"`},
		"the one that runs":           {pinned, "--default-image-tag=0.2.13", "0 warnings"},
		"an unknown default":          {pinned, "--default-image-tag=", `unless that is "0.2.13"`},
		"no manifest ever named it":   {unnamed, "--warn-only=false", "0 warnings"},
	} {
		t.Run(name, func(t *testing.T) {
			old := writeFile(t, t.TempDir(), "old.yaml", head+fmt.Sprintf(stored, c.applied))
			webhook(t, head+"spec: {replicas: 5}", "check", "--old", old, c.flag, "-").expect(t, 0).stdoutHas(t, c.says)
		})
	}
}
