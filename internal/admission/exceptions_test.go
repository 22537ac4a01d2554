package admission_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/response"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

type entries = map[string]string

// reviewerIn knows the namespace "default". The keys of its annotations and labels get our prefix.
func reviewerIn(t *testing.T, annotations, labels entries, flags ...string) *admission.Reviewer {
	t.Helper()
	prefixed := func(all entries) []byte {
		result := entries{"other.example/rules": "not ours"}
		for key, value := range all {
			result[api.AnnotationPrefix+key] = value
		}
		encoded, _ := json.Marshal(result)
		return encoded
	}
	store := state.NewStore()
	namespace := fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"default","annotations":%s,"labels":%s}}`,
		prefixed(annotations), prefixed(labels))
	if err := store.Add(namespace, ""); err != nil {
		t.Fatal(err)
	}

	return admissiontest.WithState(admissiontest.Reviewer(t, rules.All(), flags...), store)
}

// fates gives each finding's rule, with its lifter or else its severity.
func fates(t *testing.T, findings validation.Findings) string {
	t.Helper()
	var all []string
	for _, f := range findings {
		fate := string(f.Severity)
		if f.DowngradedBy != "" {
			fate = "lifted by " + string(f.DowngradedBy)
			if f.Severity != validation.Warn || !strings.Contains(response.Warning(f), ": "+validation.Finding{DowngradedBy: f.DowngradedBy}.Message()) {
				t.Errorf("%s, it is a %s that reads %q", fate, f.Severity, response.Warning(f))
			}
		}
		all = append(all, f.Rule.ID+" "+fate)
	}
	return strings.Join(all, "; ")
}

func TestWhoDecidesASeverity(t *testing.T) {
	const (
		domain, even, poison = "spec: {kubernetesClusterDomain: a b}", "spec: {replicas: 4}", "spec: {replicas: 2147483648}"
		owned, deleted       = "metadata: {ownerReferences: [{controller: true}]}", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}"
	)
	allowed := allowing("cluster-domain", domain)
	for _, c := range []struct{ flags, rules, mode, before, object, want string }{
		{object: domain, want: "cluster-domain deny"},
		{flags: "warn-only", object: domain, want: "cluster-domain lifted by warn-only"},
		{flags: "warn-only", object: even, want: "even-ensemble warn"},
		{flags: "warn-only even-ensemble=deny", object: even, want: "even-ensemble lifted by warn-only"},
		{flags: "warn-only cluster-domain=warn", object: domain, want: "cluster-domain warn"},
		{flags: "warn-only", object: allowed, want: "cluster-domain lifted by annotation"},
		{flags: "warn-only cluster-domain=deny", object: allowed, want: "cluster-domain lifted by warn-only"},
		{
			flags: "warn-only", before: "{" + owned + ", spec: {}}", object: "spec: {storageType: ephemeral}",
			want: "storage-type-changed warn",
		},

		{rules: "cluster-domain=warn", object: domain, want: "cluster-domain lifted by namespace"},
		{rules: "cluster-domain=warn", flags: "cluster-domain=deny", object: domain, want: "cluster-domain lifted by namespace"},
		{rules: "cluster-domain=warn", flags: "warn-only", object: domain, want: "cluster-domain lifted by namespace"},
		{rules: "cluster-domain=warn", flags: "cluster-domain=off", object: domain, want: "cluster-domain warn"},
		{rules: "cluster-domain=warn", object: "{metadata: {namespace: other}, " + domain + "}", want: "cluster-domain deny"},
		{rules: "cluster-domain=off", flags: "cluster-domain=deny", object: domain},
		{rules: "cluster-domain=deny", flags: "warn-only", object: domain, want: "cluster-domain deny"},
		{rules: "cluster-domain=deny", object: allowed, want: "cluster-domain deny"},
		{rules: "even-ensemble=deny", flags: "even-ensemble=off", object: even, want: "even-ensemble deny"},
		{
			rules: " disk-shrunk=off,\r\n\tcluster-domain = warn even-ensemble=off,\n", object: domain,
			want: "cluster-domain lifted by namespace",
		},
		{rules: "child-refused=off", object: "{metadata: {name: a.b}, spec: {}}"},
		{rules: "budget-below-one=deny", object: "spec: {maxUnavailableReplicas: 0}", want: "budget-below-one deny"},
		{rules: "budget-below-one=off", object: "spec: {maxUnavailableReplicas: 0}"},

		{mode: "warn-only", object: domain, want: "cluster-domain lifted by namespace"},
		{mode: "warn-only", flags: "warn-only", object: domain, want: "cluster-domain lifted by namespace"},
		{mode: "warn-only", rules: "cluster-domain=deny", object: domain, want: "cluster-domain deny"},
		{mode: "enforce", flags: "warn-only", object: domain, want: "cluster-domain deny"},
		{mode: "enforce", flags: "warn-only", object: allowed, want: "cluster-domain lifted by annotation"},
		{mode: "enforce", flags: "warn-only cluster-domain=warn", object: domain, want: "cluster-domain warn"},
		{mode: "enforce", rules: "cluster-domain=warn", object: domain, want: "cluster-domain lifted by namespace"},

		{mode: "warn-only", object: poison, want: "undecodable deny"},
		{mode: "warn-only", flags: "warn-only", object: poison, want: "undecodable lifted by warn-only"},
		{rules: "undecodable=warn", object: poison, want: "undecodable deny"},
		{rules: "undecodable=off", object: poison, want: "undecodable deny"},
		{rules: "undecodable=off", flags: "undecodable=warn", object: poison, want: "undecodable warn"},
		{rules: "undecodable=deny", flags: "undecodable=off", object: poison, want: "undecodable deny"},
		{mode: "enforce", flags: "warn-only", before: "{" + deleted + ", spec: {}}", object: poison, want: "undecodable deny"},
	} {
		annotations := entries{"rules": c.rules}
		if c.mode != "" {
			annotations["mode"] = c.mode
		}
		inNamespace := reviewerIn(t, annotations, nil, strings.Fields(c.flags)...)
		findings := admissiontest.Case{Before: c.before, Object: c.object}.Review(t, inNamespace)
		if got := fates(t, findings); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestASettingWithoutEffectIsNamed(t *testing.T) {
	for _, c := range []struct {
		annotations, labels entries
		want                string
	}{
		{annotations: entries{"rules": "disk-shrank=warn"}, want: `the nearest is "disk-shrunk"`},
		{annotations: entries{"rules": "disk-shrunk=warning"}, want: `"disk-shrunk=warning" must be disk-shrunk=deny, =warn or =off`},
		{annotations: entries{"rules": "disk-shrunk"}, want: "=deny, =warn or =off"},
		{annotations: entries{"rules": "disk-shrunk=off,disk-shrunk=deny"}, want: "set to both off and deny"},
		{annotations: entries{"rules": "too-large=warn"}, want: "too-large protects other tenants"},
		{annotations: entries{"rules": "unknown-field=off"}, want: "is about files"},
		{annotations: entries{"rules": "\u202eé" + strings.Repeat("x", 100_000)}, want: `"\u202eéxxx`},
		{annotations: entries{"mode": "warn"}, want: "write warn-only or enforce"},
		{annotations: entries{"allow": "disk-shrunk"}, want: "a namespace takes /rules and /mode"},
		{labels: entries{"mode": "warn-only"}, want: "make it an annotation"},
	} {
		annotations := entries{}
		maps.Copy(annotations, c.annotations)
		annotations["rules"] += ",cluster-domain=warn"
		findings := admissiontest.Case{Object: "spec: {kubernetesClusterDomain: a b}"}.Review(t, reviewerIn(t, annotations, c.labels))
		if got := fates(t, findings); got != "cluster-domain lifted by namespace; namespace-annotation warn" {
			t.Errorf("%s: got %q", c.want, got)
		} else if warning := response.Warning(findings[1]); !strings.Contains(warning, c.want) {
			t.Errorf("%q lacks %q", warning, c.want)
		}
	}
}

func TestManySlipsHideNoSetting(t *testing.T) {
	annotations := entries{"rules": strings.Repeat("slip=warn,", 20_000) + "even-ensemble=deny"}
	findings := admissiontest.Case{Object: "spec: {replicas: 4}"}.Review(t, reviewerIn(t, annotations, nil))
	if got, want := fates(t, findings), "even-ensemble deny; namespace-annotation warn"; got != want {
		t.Errorf("got %.300q, want %q", got, want)
	}
}

func TestLiftedDenialsComeBeforeOtherWarnings(t *testing.T) {
	const object = "spec: {replicas: 4, maxUnavailableReplicas: 3}"
	findings := admissiontest.Case{Object: object}.Review(t, reviewer(t, "warn-only", "even-ensemble=deny"))
	if got := fates(t, findings); got != "even-ensemble lifted by warn-only; budget-risks-quorum warn" {
		t.Errorf("got %q", got)
	}
}
