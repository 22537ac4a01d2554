package admission_test

import (
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

type cases = admissiontest.Cases

func reviewer(t testing.TB, settings ...string) *admission.Reviewer {
	return admissiontest.Reviewer(t, rules.All(), settings...)
}

func allowing(ids, spec string) string {
	return "{metadata: {annotations: {" + api.AllowAnnotation + ": '" + ids + "'}}, " + spec + "}"
}

func TestSeverities(t *testing.T) {
	const domain, finding = "spec: {kubernetesClusterDomain: a b}", " cluster-domain spec.kubernetesClusterDomain"
	cases{
		"the annotation softens":   {Object: allowing("disk-shrunk, cluster-domain", domain), Want: "warn" + finding},
		"only the rules it names":  {Object: allowing("disk-shrunk", domain), Want: "deny" + finding},
		"and never an undecodable": {Object: allowing("undecodable", "spec: {replicas: 2147483648}"), Want: "deny undecodable spec.replicas"},
		"a typo in it softens nought": {
			Object: allowing("clusterdomain", domain),
			Want:   "deny" + finding + "; warn unknown-rule metadata.annotations[" + api.AllowAnnotation + "]",
		},
	}.Check(t, reviewer(t))
	cases{
		"the administrator wins": {Object: allowing("cluster-domain", domain), Want: "deny" + finding},
		"a warning is raised":    {Object: "spec: {replicas: 4}", Want: "deny even-ensemble spec.replicas"},
		"a rule is off":          {Object: "spec: {replicas: 9}"},
	}.Check(t, reviewer(t, "cluster-domain=deny", "even-ensemble=deny", "large-ensemble=off"))
	cases{"warn-only beats all": {Object: domain, Want: "warn" + finding}}.Check(t, reviewer(t, "warn-only", "cluster-domain=deny"))
}

func TestWhenAChangeRuleOnlyWarns(t *testing.T) {
	const (
		owned, running = "metadata: {ownerReferences: [{controller: true}]}, ", "status: {readyReplicas: 3}, "
		refused        = "spec: {labels: {a: b c}}"
		edit, finding  = "spec: {storageType: ephemeral}", " storage-type-changed spec.storageType"
	)
	softened := cases{
		"a controller owns it":          {Before: "{" + owned + "spec: {}}", Object: "{" + owned + edit + "}", Want: "warn" + finding},
		"its StatefulSet was refused":   {Before: refused, Object: edit, Want: "warn" + finding},
		"the operator never decoded it": {Before: `spec: {pod: {resources: {limits: {cpu: "1e1.5"}}}}`, Object: edit, Want: "warn" + finding},
	}
	softened.Check(t, reviewer(t))
	for name, c := range softened {
		c.Want = "deny" + finding
		cases{name + ", but the administrator denies": c}.Check(t, reviewer(t, "storage-type-changed=deny"))
	}
	cases{
		"the owner comes with the edit": {Before: "spec: {}", Object: "{" + owned + edit + "}", Want: "deny" + finding},
		"an owner that is no controller": {
			Before: "{metadata: {ownerReferences: [{controller: false}]}, spec: {}}", Object: edit, Want: "deny" + finding,
		},
		"members ran before the fault": {Before: "{" + running + refused + "}", Object: edit, Want: "deny" + finding},
		"only a Service was refused":   {Before: "spec: {clientService: {annotations: {a b: c}}}", Object: edit, Want: "deny" + finding},
		"the old spec is too large": {
			Before: "spec: {pod: {env: [" + fixtures.Repeated(2001, "{name: A%d}") + "]}}", Object: edit, Want: "deny" + finding,
		},
		"a state rule is not softened": {
			Before: "{" + owned + "spec: {}}", Object: "{" + owned + "spec: {config: {initLimit: -1}, triggerRollingRestart: true}}",
			Want: "deny config-range spec.config.initLimit",
		},
	}.Check(t, reviewer(t))
}
