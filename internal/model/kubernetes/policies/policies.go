// Package policies applies ValidatingAdmissionPolicies with the API server's own matcher and CEL validator.
// A verdict that depends on something unknown, such as who sends a manifest, is left out.
package policies

import (
	"context"
	"regexp"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// Request is the create or the update of one object.
type Request struct {
	Sender Sender
	// Forms has the object in each version that is served, first as it is sent.
	Forms []Form
}

// Form is an object in one version. Old is nil on a create.
type Form struct {
	Resource    schema.GroupVersionResource
	Object, Old *unstructured.Unstructured
}

// Objection is one validation that a request fails.
type Objection struct {
	Policy, Message, Expression string
	// Denies is false if the API server would only warn, or the policy cannot be compiled here.
	Denies bool
}

type evaluation struct {
	Request
	policies  *state.Policies
	namespace namespace
}

// Evaluate returns the validations that a request fails. The snapshot must include the policies.
func Evaluate(snapshot *state.Snapshot, request Request) (objections []Objection) {
	e := &evaluation{request, snapshot.Policies, namespaceOf(snapshot, request.Forms[0].Object.GetNamespace())}
	for _, policy := range e.policies.Definitions {
		form := e.match(policy.Spec.MatchConstraints)
		if form == nil {
			continue
		}
		for _, binding := range e.policies.Bindings {
			if binding.Spec.PolicyName != policy.Name ||
				binding.Spec.MatchResources != nil && e.match(binding.Spec.MatchResources) == nil {
				continue
			}
			for _, objection := range e.apply(policy, binding, form) {
				if !slices.Contains(objections, objection) {
					objections = append(objections, objection)
				}
			}
		}
	}
	return objections
}

func (e *evaluation) apply(
	policy *definition, binding *admissionregistrationv1.ValidatingAdmissionPolicyBinding, form *Form,
) []Objection {
	ref := binding.Spec.ParamRef
	params, known := e.paramsOf(policy, ref)
	if !known {
		return nil
	}
	if len(params) == 0 {
		needsParams := ptr.Deref(ref.ParameterNotFoundAction, "") == admissionregistrationv1.DenyAction
		if needsParams && *policy.Spec.FailurePolicy == admissionregistrationv1.Fail {
			return []Objection{{Policy: policy.Name, Message: "its binding finds no parameters", Denies: true}}
		}
		return nil
	}
	denies := slices.Contains(binding.Spec.ValidationActions, admissionregistrationv1.Deny)
	if !denies && !slices.Contains(binding.Spec.ValidationActions, admissionregistrationv1.Warn) {
		return nil
	}
	var objections []Objection
	for _, param := range params {
		for _, objection := range e.refusalsOfAll(policy, form, param) {
			objection.Denies = objection.Denies && denies
			objections = append(objections, objection)
		}
	}
	return objections
}

// refusalsOfAll returns the refusals that every identity of the sender gets.
func (e *evaluation) refusalsOfAll(policy *definition, form *Form, param runtime.Object) []Objection {
	identities := e.Sender.identities(policy)
	shared := e.refusals(policy, form, param, identities[0])
	for _, identity := range identities[1:] {
		own := e.refusals(policy, form, param, identity)
		shared = slices.DeleteFunc(shared, func(o Objection) bool {
			return !slices.ContainsFunc(own, func(other Objection) bool { return other.Expression == o.Expression })
		})
	}
	return shared
}

var noOpinion = authorizer.AuthorizerFunc(func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
	return authorizer.DecisionNoOpinion, "", nil
})

func (e *evaluation) refusals(policy *definition, form *Form, param runtime.Object, identity user.Info) (objections []Objection) {
	versioned := &admission.VersionedAttributes{Attributes: e.attributes(identity), VersionedKind: form.Object.GroupVersionKind()}
	versioned.VersionedObject.Set(form.Object)
	if form.Old != nil {
		versioned.VersionedOldObject.Set(form.Old)
	}
	decisions := validatorOf(policy).
		Validate(context.Background(), form.Resource, versioned, param, e.namespace.object,
			celconfig.RuntimeCELCostBudget, noOpinion).Decisions
	for i, decision := range decisions {
		// If a policy fails as a whole, there is only one decision, and any of its expressions may be the cause.
		expression := strings.Join(state.Expressions(policy), "\n")
		if len(decisions) == len(policy.Spec.Validations) {
			expression = policy.Spec.Validations[i].Expression
		}
		if decision.Action != validating.ActionDeny || e.dependsOnUnknown(policy, expression) {
			continue
		}
		// The API server may have a newer CEL than this build.
		isUncompiled := decision.Evaluation == validating.EvalError && strings.Contains(decision.Message, "compilation")
		objections = append(objections, Objection{policy.Name, decision.Message, expression, !isUncompiled})
	}
	return objections
}

var asksAuthorizer = regexp.MustCompile(`\bauthorizer\b`)

func (e *evaluation) dependsOnUnknown(policy *definition, expression string) bool {
	// The parameters may name the operator's account.
	knowsSender := e.Sender == StatefulSetController || e.Sender == Operator && policy.Spec.ParamKind == nil
	return dependsOn(policy, expression, asksAuthorizer) ||
		!knowsSender && dependsOn(policy, expression, state.AsksForCaller) ||
		!e.namespace.isWhole && dependsOn(policy, expression, state.AsksForNamespace)
}

func (e *evaluation) attributes(identity user.Info) admission.Attributes {
	sent := e.Forms[0]
	var old, options runtime.Object = nil, &metav1.CreateOptions{}
	operation := admission.Create
	if sent.Old != nil {
		old, options, operation = sent.Old, &metav1.UpdateOptions{}, admission.Update
	}
	return admission.NewAttributesRecord(sent.Object, old, sent.Object.GroupVersionKind(),
		sent.Object.GetNamespace(), sent.Object.GetName(),
		sent.Resource, "", operation, options, false, identity)
}
