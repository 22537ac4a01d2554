package rules

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/policies"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Only commands have policies in their state. At admission the API server applies them itself.

func policyExample(manifest, group, version, resource, validation, action string) string {
	return example(manifest, `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: company}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: ["`+group+`"], apiVersions: [`+version+`], resources: [`+resource+`], operations: [CREATE]}]
  validations: [`+validation+`]`, `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: company}
spec: {policyName: company, validationActions: [`+action+`]}`)
}

const atLeastThreeMembers = `{expression: "object.spec.replicas >= 3", message: run at least three members}`

var policyDenies = &validation.Rule{
	ID: "policy-denies", Severity: validation.Deny, ProtectsOthers: true, BeyondSpec: true, QuotesAnyField: true,
	Consequence: "A ValidatingAdmissionPolicy refuses the ZookeeperCluster, so the API server would. Only commands " +
		"apply this rule.",
	Remedy:  "Do as the policy's message says, or ask its owner for an exception.",
	Example: policyExample(`spec: {replicas: 1}`, "zookeeper.pravega.io", "v1beta1", "zookeeperclusters", atLeastThreeMembers, "Deny"),
	State: func(u cluster.Update, found *validation.Collector) {
		for _, objection := range objectionsToCluster(u) {
			if objection.Denies {
				reportPolicy(found, fieldIn(u, objection.Expression), objection, "refuses this")
			}
		}
	},
}

var policyWarns = &validation.Rule{
	ID: "policy-warns", Severity: validation.Warn, BeyondSpec: true, QuotesAnyField: true,
	Consequence: "A ValidatingAdmissionPolicy warns about the ZookeeperCluster, or cannot be compiled. Only commands " +
		"apply this rule.",
	Remedy:  "Do as the policy's message says.",
	Example: policyExample(`spec: {replicas: 1}`, "zookeeper.pravega.io", "v1beta1", "zookeeperclusters", atLeastThreeMembers, "Warn"),
	State: func(u cluster.Update, found *validation.Collector) {
		for _, objection := range objectionsToCluster(u) {
			if !objection.Denies {
				reportPolicy(found, fieldIn(u, objection.Expression), objection, "warns")
			}
		}
	},
}

var policyRefusesChild = &validation.Rule{
	ID: "policy-refuses-child", Severity: validation.Warn, QuotesAnyField: true,
	Consequence: "A ValidatingAdmissionPolicy refuses something that the operator or the StatefulSet controller would " +
		"create. That shows only in a log or an event. Only commands apply this rule.",
	Remedy: "Do as the policy's message says. If a mutating webhook or policy fixes the child first, ignore this.",
	Example: policyExample(`spec: {}`, "", "v1", "pods",
		`{expression: "'team' in object.metadata.labels", message: pods need a team label}`, "Deny"),
	State: func(u cluster.Update, found *validation.Collector) {
		if !hasPolicies(u) || u.Problems().NoPods {
			return
		}
		reported := map[policies.Objection]bool{}
		for _, child := range childRequests(u) {
			for _, objection := range policies.Evaluate(u.State, child.Request) {
				if objection.Denies && !reported[objection] && !dependsOnPlaceholderImage(u, objection) {
					reported[objection] = true
					object := child.Forms[0].Object
					reportPolicy(found, child.field, objection, "refuses the "+object.GetKind()+" "+object.GetName())
				}
			}
		}
	},
}

// If the image is left to a fork's operator, it is unknown. The children have Pravega's only as a placeholder.
func dependsOnPlaceholderImage(u cluster.Update, objection policies.Objection) bool {
	isNamed := u.Has("image", "repository") && u.Has("image", "tag")
	return !isNamed && strings.Contains(strings.ToLower(objection.Expression), "image")
}

func hasPolicies(u cluster.Update) bool {
	return u.State.Policies != nil && len(u.State.Policies.Definitions) > 0
}

func objectionsToCluster(u cluster.Update) []policies.Objection {
	if !hasPolicies(u) {
		return nil
	}
	return policies.Evaluate(u.State, clusterRequest(u))
}

func reportPolicy(found *validation.Collector, at fieldpath.Path, objection policies.Objection, verb string) {
	const maxMessage = 1000
	found.Add(at, "the policy %s %s: %s", quote(objection.Policy), verb, plaintext.Clip(objection.Message, maxMessage))
}

var objectField = regexp.MustCompile(`\bobject((?:\.\??\w+)+)`)

// fieldIn returns the deepest field of the cluster that an expression names, since a policy gives no path.
func fieldIn(u cluster.Update, expression string) fieldpath.Path {
	deepest := specField
	for _, match := range objectField.FindAllStringSubmatch(expression, -1) {
		path := fieldpath.Parse(strings.ReplaceAll(match[1][1:], "?", ""))
		if _, steps := fieldpath.Reach(reflect.ValueOf(&u.ZookeeperCluster), path); steps > len(deepest) {
			deepest = path[:steps]
		}
	}
	return deepest
}
