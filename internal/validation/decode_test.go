package validation

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"
	"pgregory.net/rapid"
	kubejson "sigs.k8s.io/json"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// checkAgainstKubernetes uses the operator's own decoder as the oracle, and then runs every rule.
func checkAgainstKubernetes(t interface{ Fatalf(string, ...any) }, spec jsontext.Value) {
	object, err := rawjson.ParseResource(fixtures.WithSpec(spec))
	if err != nil {
		// It is nested too deep for any review.
		return
	}
	ours := decode(object)
	if findings := (Policy{}).Validate(object, nil); findings.Denied() != (findings.Denial("zk", false) != nil) {
		t.Fatalf("the denial does not match %q", brief(findings))
	}
	Policy{}.Validate(object, &rawjson.Resource{Metadata: object.Metadata})
	if strings.Contains(fmt.Sprint(brief(ours.faults)), tooLarge.ID) {
		// The oracle would hang.
		return
	}
	var theirs v1beta1.ZookeeperCluster
	err = kubejson.UnmarshalCaseSensitivePreserveInts(fixtures.WithSpec(spec), &theirs)
	if theirs.WithDefaults(); (err != nil) != (len(ours.faults) > 0) || err == nil && !equality.Semantic.DeepEqual(theirs.Spec, ours.Spec) {
		t.Fatalf("Kubernetes says %v, and we say %q", err, brief(ours.faults))
	}
}

func TestDecodingAgreesWithKubernetes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkAgainstKubernetes(t, fixtures.AnySpec().Draw(t, "spec")) })
}

func FuzzValidate(f *testing.F) {
	for _, c := range fixtures.ValidationCases(f) {
		f.Add([]byte(resourceOf(f, c.Object).Spec))
	}
	f.Fuzz(func(t *testing.T, spec []byte) {
		// The API server sends no duplicate names.
		if jsontext.Value(spec).IsValid() {
			checkAgainstKubernetes(t, spec)
		}
	})
}

func TestLimits(t *testing.T) {
	const over = "deny too-large spec"
	cpu := func(quantity string) string { return `spec: {pod: {resources: {requests: {cpu: "` + quantity + `"}}}}` }
	checkVerdicts(t, Policy{}, map[string]verdictCase{
		"an exponent":     {object: cpu("1E+0001000"), want: over + ".pod.resources.requests[cpu]"},
		"a long quantity": {object: cpu(strings.Repeat("1", 300)), want: over + ".pod.resources.requests[cpu]"},
		"exbibytes":       {object: cpu("1Ei")},
		"a long list":     {object: "spec: {pod: {env: [" + repeated(mostItems+1, "{name: A%d}") + "]}}", want: over + ".pod"},
		"the longest":     {object: "spec: {pod: {env: [" + repeated(mostItems, "{name: A%d}") + "]}}"},
		"many ports":      {object: "spec: {ports: [" + repeated(mostPorts, "{containerPort: 1%d}") + "]}", want: over},
	})
}

// BenchmarkGrowth shows that ten times the input costs about ten times as much.
func BenchmarkGrowth(b *testing.B) {
	large := resourceOf(b, rawjson.Members(fixtures.Payload("admission-large-create")).Get("request", "object"))
	spec := func(containers, variables int, name string) []byte {
		env := repeated(variables, `{"name":"`+name+`%d","value":"value"}`)
		return fixtures.WithSpec([]byte(`{"containers":[` + repeated(containers, `{"name":"c%d","image":"side:1","env":[`+env+`]}`) + `]}`))
	}
	for _, c := range []named[*rawjson.Resource]{
		{"large-payload", large},
		{"base", resourceOf(b, spec(20, 100, "V"))},
		{"containers-x10", resourceOf(b, spec(200, 100, "V"))},
		{"env-x10", resourceOf(b, spec(20, 1000, "V"))},
		{"findings-base", resourceOf(b, spec(20, 100, "="))},
		{"findings-x10", resourceOf(b, spec(200, 100, "="))},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if findings := (Policy{}).Validate(c.value, nil); findings.Denial("zk", false) != nil && findings[0].Rule != childRefused {
					b.Fatal(findings[0].Message)
				}
			}
		})
	}
}
