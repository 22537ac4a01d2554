package policies

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	corelisters "k8s.io/client-go/listers/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// namespace serves the request's Namespace to the matcher. An unknown Namespace has only its name.
type namespace struct {
	corelisters.NamespaceLister
	object *corev1.Namespace
	// hasLabels is set if its labels are known, and isWhole if its annotations are too.
	hasLabels, isWhole bool
}

func namespaceOf(snapshot *state.Snapshot, name string) namespace {
	if whole := snapshot.Policies.Namespaces[name]; whole != nil {
		return namespace{object: whole, hasLabels: true, isWhole: true}
	}
	if trimmed, _ := state.Namespaces.Get(snapshot, name); trimmed != nil {
		return namespace{object: trimmed, hasLabels: true}
	}
	return namespace{object: &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name,
		Labels: labels.Set{corev1.LabelMetadataName: name}}}}
}

func (n namespace) Get(string) (*corev1.Namespace, error) { return n.object, nil }

func (n namespace) canAnswer(selector *metav1.LabelSelector) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return false
	}
	requirements, _ := parsed.Requirements()
	return n.hasLabels ||
		!slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
}

// criteria is what a policy or a binding applies to.
type criteria struct {
	*admissionregistrationv1.MatchResources
}

func (c criteria) GetMatchResources() admissionregistrationv1.MatchResources {
	return *c.MatchResources
}

func (c criteria) GetParsedNamespaceSelector() (labels.Selector, error) {
	return metav1.LabelSelectorAsSelector(c.NamespaceSelector)
}

func (c criteria) GetParsedObjectSelector() (labels.Selector, error) {
	return metav1.LabelSelectorAsSelector(c.ObjectSelector)
}

// match returns the form in which a policy or a binding takes a request, or nil if it does not or may not apply.
func (e *evaluation) match(resources *admissionregistrationv1.MatchResources) *Form {
	if resources == nil || !e.namespace.canAnswer(resources.NamespaceSelector) {
		return nil
	}
	equivalents := runtime.NewEquivalentResourceRegistry()
	for _, form := range e.Forms {
		equivalents.RegisterKindFor(form.Resource, "", form.Object.GroupVersionKind())
	}
	interfaces := &admission.RuntimeObjectInterfaces{EquivalentResourceMapper: equivalents}
	matches, resource, _, err := matching.NewMatcher(e.namespace, nil).Matches(e.attributes(nil), interfaces, criteria{resources})
	if err != nil || !matches {
		return nil
	}
	return &e.Forms[slices.IndexFunc(e.Forms, func(form Form) bool { return form.Resource == resource })]
}

// paramsOf returns each object that a policy is evaluated with. A policy without parameters has one, which is nil.
func (e *evaluation) paramsOf(policy *definition, ref *admissionregistrationv1.ParamRef) (params []runtime.Object, known bool) {
	if policy.Spec.ParamKind == nil || ref == nil {
		return []runtime.Object{nil}, true
	}
	candidates := e.policies.Params[*policy.Spec.ParamKind]
	selector, err := metav1.LabelSelectorAsSelector(ref.Selector)
	if candidates == nil || err != nil {
		return nil, false
	}
	wanted := cmp.Or(ref.Namespace, e.namespace.object.Name)
	for _, param := range candidates {
		isInScope := param.GetNamespace() == "" || param.GetNamespace() == wanted
		if isInScope && (param.GetName() == ref.Name || selector.Matches(labels.Set(param.GetLabels()))) {
			params = append(params, param)
		}
	}
	return params, true
}

// Sender is who makes a request.
type Sender int

const (
	// Anyone is the unknown user who applies the manifest.
	Anyone Sender = iota
	// Operator has a ServiceAccount whose name and namespace are its installer's choice.
	Operator
	// StatefulSetController creates pods and their PVCs.
	StatefulSetController
)

const operatorAccount = "zookeeper-operator"

var accountLiteral = regexp.MustCompile(`system:serviceaccounts?:([\w-]+)(?::([\w.-]*))?`)

// identities returns the users who might send the request. A refusal is reported only if all of them get it.
func (s Sender) identities(policy *definition) []user.Info {
	switch s {
	case StatefulSetController:
		return []user.Info{account("kube-system", "statefulset-controller")}
	case Operator:
		identities := []user.Info{account(operatorAccount, operatorAccount)}
		// The operator may be any account that the policy names, except one of Kubernetes' own.
		for _, literal := range accountLiteral.FindAllStringSubmatch(strings.Join(state.Expressions(policy), "\n"), -1) {
			namespace, name := literal[1], cmp.Or(literal[2], operatorAccount)
			if namespace != "kube-system" {
				identities = append(identities, account(namespace, name))
			}
		}
		return identities
	default:
		return []user.Info{&user.DefaultInfo{Name: "unknown", Groups: []string{user.AllAuthenticated}}}
	}
}

func account(namespace, name string) user.Info {
	return &user.DefaultInfo{
		Name:   serviceaccount.MakeUsername(namespace, name),
		Groups: append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated),
	}
}
