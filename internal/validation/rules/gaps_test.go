package rules

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

func TestLimits(t *testing.T) {
	const over = "deny too-large spec"
	cpu := func(quantity string) string { return `spec: {pod: {resources: {requests: {cpu: "` + quantity + `"}}}}` }
	variables := func(count int) string {
		return "env: [" + fixtures.Repeated(count, "{name: A%d, value: some value}") + "]"
	}
	cases{
		"an exponent":       {Object: cpu("1E+0001000"), Want: over + ".pod.resources.requests[cpu]"},
		"a long quantity":   {Object: cpu(strings.Repeat("1", 300)), Want: over + ".pod.resources.requests[cpu]"},
		"exbibytes":         {Object: cpu("1Ei")},
		"a long list":       {Object: inSpec("pod: {" + variables(2001) + "}"), Want: over + ".pod.env"},
		"the longest":       {Object: inSpec("pod: {" + variables(2000) + "}")},
		"many ports":        {Object: inSpec("ports: [" + fixtures.Repeated(501, "{containerPort: 1%d}") + "]"), Want: over + ".ports"},
		"the largest valid": {Object: inSpec("containers: [" + strings.Join(sidecars(12, variables(2000)), ",") + "]")},
		"twice that": {
			Object: inSpec("containers: [" + strings.Join(sidecars(24, variables(2000)), ",") + "]"), Want: over + ".containers",
		},
		"a long script": {Object: inSpec("containers: [{name: a, image: a, args: [" + strings.Repeat("x", 1<<20) + "]}]")},
	}.Check(t, reviewer(t))
}

func sidecars(count int, fields string) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprintf("{name: c%d, image: side, %s}", i, fields))
	}
	return all
}

func TestEveryUndecodableValueIsNamed(t *testing.T) {
	const at = "deny undecodable spec."
	cases{"three": {
		Object: `spec: {replicas: 2147483648, containers: [{name: a, image: a, resources: {limits: {cpu: "1e1.5"}, requests: {cpu: 1}},` +
			` livenessProbe: {httpGet: {port: 4294967296}}}]}`,
		Want: at + "containers[0].livenessProbe.httpGet.port; " + at + "containers[0].resources.limits[cpu]; " + at + "replicas",
	}}.Check(t, reviewer(t))
}

func TestTheRestIsJudgedBesideAGap(t *testing.T) {
	const domain, denied = "kubernetesClusterDomain: a b, ", "deny cluster-domain spec.kubernetesClusterDomain; "
	long := "pod: {env: [" + fixtures.Repeated(2001, "{name: A%d}") + "]}"
	unreadable := `pod: {resources: {limits: {memory: "1e1.5"}}}`
	volumes := "volumes: [" + fixtures.Repeated(2001, "{name: v%d}") + "], volumeMounts: [{name: v2000, mountPath: /v}]"
	for setting, speaker := range map[string][2]string{"warn": {"too-large", "undecodable"}, "off": {"not-judged", "not-judged"}} {
		softened := reviewer(t, "too-large="+setting, "undecodable="+setting)
		tooLarge, undecodable := "warn "+speaker[0], "warn "+speaker[1]
		all := cases{
			"a long list":          {Object: inSpec(domain + long), Want: denied + tooLarge + " spec.pod.env"},
			"an undecodable value": {Object: inSpec(domain + unreadable), Want: denied + undecodable + " spec.pod.resources.limits[memory]"},
			"a fault at the list's start": {
				Object: inSpec(strings.Replace(long, "A0", "A=", 1)),
				Want:   "deny child-refused spec.pod.env[0].name; " + tooLarge + " spec.pod.env",
			},
			"no guess at what was left out": {Object: inSpec(volumes), Want: tooLarge + " spec.volumes"},
			"a change beside it": {
				Before: stored("", healthy), Object: inSpec("storageType: ephemeral, " + long),
				Want: "deny storage-type-changed spec.storageType; " + tooLarge + " spec.pod.env",
			},
		}
		all.Check(t, softened)
		for name, c := range all {
			if findings := c.Review(t, softened); !strings.Contains(findings[len(findings)-1].Message(), "not checked") {
				t.Errorf("%s does not say what was not checked: %s", name, findings[len(findings)-1].Message())
			}
		}
	}
}

func FuzzRules(f *testing.F) {
	for _, c := range fixtures.ValidationCases(f) {
		f.Add([]byte(rawjson.Lookup(c.Object, "spec")))
	}
	all := reviewer(f)
	f.Fuzz(func(t *testing.T, spec []byte) {
		object := fixtures.WithSpec(spec)
		if !bytes.HasPrefix(spec, []byte("{")) || !jsontext.Value(spec).IsValid() || !jsontext.Value(object).IsValid() {
			return
		}
		// Padding makes the update differ in its bytes, and in nothing else.
		padded := fixtures.WithSpec(slices.Concat([]byte("{ "), spec[1:]))
		request := &admission.Write{Object: admissiontest.Resource(t, padded), Old: admissiontest.Resource(t, object)}
		verdict, err := all.Validate(t.Context(), request)
		findings := verdict.Findings
		if err != nil || findings.Denied() {
			t.Errorf("sending it again gets %q, %v", admissiontest.Brief(findings), err)
		}
	})
}
