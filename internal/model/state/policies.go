package state

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	policydefaults "k8s.io/kubernetes/pkg/apis/admissionregistration/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Policies is the ValidatingAdmissionPolicies, and what their expressions can look at.
type Policies struct {
	Definitions []*admissionregistrationv1.ValidatingAdmissionPolicy
	Bindings    []*admissionregistrationv1.ValidatingAdmissionPolicyBinding
	// Params has the objects of each kind that a policy takes its parameters from. A kind that is missing is unknown.
	Params map[admissionregistrationv1.ParamKind][]*unstructured.Unstructured
	// Namespaces are whole, with their annotations.
	Namespaces map[string]*corev1.Namespace
	// HasEveryBinding is set if they come from an API server. Files may hold only some.
	HasEveryBinding bool

	// onDeletions has the policies that are only about deletions. No command evaluates those.
	onDeletions []*admissionregistrationv1.ValidatingAdmissionPolicy
}

// NewPolicies returns an empty set.
func NewPolicies() *Policies {
	return &Policies{
		Params:     map[admissionregistrationv1.ParamKind][]*unstructured.Unstructured{},
		Namespaces: map[string]*corev1.Namespace{},
	}
}

// AddDefinition applies the defaults that a manifest lacks, and replaces a policy of the same name.
func (p *Policies) AddDefinition(added *admissionregistrationv1.ValidatingAdmissionPolicy) {
	if _, isForMonitor := added.Labels[api.ProbeLabel]; isForMonitor {
		// It applies only to the monitor's ServiceAccount, which stores nothing.
		return
	}
	judgesWrites := func(rule admissionregistrationv1.NamedRuleWithOperations) bool {
		return !slices.Equal(rule.Operations, []admissionregistrationv1.OperationType{admissionregistrationv1.Delete})
	}
	if match := added.Spec.MatchConstraints; match != nil && !slices.ContainsFunc(match.ResourceRules, judgesWrites) {
		p.onDeletions = append(p.onDeletions, added)
		return
	}
	policydefaults.SetObjectDefaults_ValidatingAdmissionPolicy(added)
	isSame := func(other *admissionregistrationv1.ValidatingAdmissionPolicy) bool { return other.Name == added.Name }
	p.Definitions = append(slices.DeleteFunc(p.Definitions, isSame), added)
}

// AddBinding is AddDefinition for a binding.
func (p *Policies) AddBinding(added *admissionregistrationv1.ValidatingAdmissionPolicyBinding) {
	policydefaults.SetObjectDefaults_ValidatingAdmissionPolicyBinding(added)
	isSame := func(other *admissionregistrationv1.ValidatingAdmissionPolicyBinding) bool {
		return other.Name == added.Name
	}
	p.Bindings = append(slices.DeleteFunc(p.Bindings, isSame), added)
}

// LacksProtection reports whether it is known that no policy enforces api.ProtectLabel.
func (s *Snapshot) LacksProtection() bool {
	return s != nil && s.Policies != nil && s.Policies.HasEveryBinding && !s.Policies.refusesDeletionsBy(api.ProtectLabel)
}

// ProtectsStoredVersion reports whether a policy refuses to delete the CRD while that stores v2alpha1.
func (p *Policies) ProtectsStoredVersion() bool {
	return p.refusesDeletionsBy(api.CRDName, "storedVersions", string(api.V2alpha1))
}

// refusesDeletionsBy recognises our policy by some words in one of its expressions, since each install names it differently.
func (p *Policies) refusesDeletionsBy(words ...string) bool {
	hasTheWords := func(expression string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(expression, word) })
	}
	return slices.ContainsFunc(p.onDeletions, func(policy *admissionregistrationv1.ValidatingAdmissionPolicy) bool {
		enforces := func(binding *admissionregistrationv1.ValidatingAdmissionPolicyBinding) bool {
			return binding.Spec.PolicyName == policy.Name && slices.Contains(binding.Spec.ValidationActions, admissionregistrationv1.Deny)
		}
		// The policy with parameters covers only SolrClouds.
		return policy.Spec.ParamKind == nil && slices.ContainsFunc(Expressions(policy), hasTheWords) &&
			slices.ContainsFunc(p.Bindings, enforces)
	})
}

// IsSecret reports whether parameters would come from Secrets, whose values are never kept.
func IsSecret(kind admissionregistrationv1.ParamKind) bool {
	return kind.APIVersion == "v1" && kind.Kind == Secrets.Name
}

// Expressions returns the CEL of a policy that can decide a request.
func Expressions(policy *admissionregistrationv1.ValidatingAdmissionPolicy) (expressions []string) {
	for _, condition := range policy.Spec.MatchConditions {
		expressions = append(expressions, condition.Expression)
	}
	for _, variable := range policy.Spec.Variables {
		expressions = append(expressions, variable.Expression)
	}
	for _, validation := range policy.Spec.Validations {
		expressions = append(expressions, validation.Expression)
	}
	return expressions
}

// AsksForCaller matches CEL that depends on who sends a request.
var AsksForCaller = regexp.MustCompile(`\b(?:userInfo|authorizer)\b`)

// Unseen says which policies cannot be evaluated in full. The receiver may be nil.
func (p *Policies) Unseen() (notes []string) {
	if p == nil {
		return nil
	}
	for _, policy := range p.Definitions {
		name := plaintext.Quote(policy.Name)
		isBinding := func(b *admissionregistrationv1.ValidatingAdmissionPolicyBinding) bool {
			return b.Spec.PolicyName == policy.Name
		}
		kind := policy.Spec.ParamKind
		switch {
		case !slices.ContainsFunc(p.Bindings, isBinding):
			notes = append(notes, fmt.Sprintf("a binding of the policy %s, which does nothing without one", name))
		case kind != nil && p.Params[*kind] == nil:
			notes = append(notes, fmt.Sprintf("the parameters of the policy %s, of kind %s", name, plaintext.Quote(kind.Kind)))
		case slices.ContainsFunc(Expressions(policy), AsksForCaller.MatchString):
			notes = append(notes, fmt.Sprintf("who sends each request, which the policy %s asks", name))
		}
	}
	return notes
}

// AsksForNamespace matches CEL that looks at the Namespace object.
var AsksForNamespace = regexp.MustCompile(`\bnamespaceObject\b`)
