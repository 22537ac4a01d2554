package live

import (
	"context"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// listPolicies returns nil if they cannot be read.
func (r *Reader) listPolicies(ctx context.Context) *state.Policies {
	ctx, cancel := r.limit(ctx, queryTimeout)
	defer cancel()
	policies := state.NewPolicies()
	policies.HasEveryBinding = true
	isEmpty := true
	add := func(object metav1.Object) error {
		switch typed := object.(type) {
		case *admissionregistrationv1.ValidatingAdmissionPolicy:
			policies.AddDefinition(typed)
			isEmpty = false
		case *admissionregistrationv1.ValidatingAdmissionPolicyBinding:
			policies.AddBinding(typed)
		}
		return nil
	}
	for _, resource := range []string{"validatingadmissionpolicies", "validatingadmissionpolicybindings"} {
		_, err := r.client.eachObject(ctx, admissionregistrationv1.SchemeGroupVersion.WithResource(resource), "", "", add)
		r.note(resource, err)
		if err != nil {
			return nil
		}
		if isEmpty {
			break
		}
	}
	for _, policy := range policies.Definitions {
		kind := policy.Spec.ParamKind
		if kind == nil || state.IsSecret(*kind) || policies.Params[*kind] != nil {
			continue
		}
		params, err := r.listParams(ctx, *kind)
		r.note("objects of kind "+plaintext.Quote(kind.Kind), err)
		if err == nil {
			policies.Params[*kind] = params
		}
	}
	return policies
}

func (r *Reader) listParams(ctx context.Context, kind admissionregistrationv1.ParamKind) ([]*unstructured.Unstructured, error) {
	served, err := r.api.Discovery.ServerResourcesForGroupVersionWithContext(ctx, kind.APIVersion)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(served.APIResources, func(r metav1.APIResource) bool {
		return r.Kind == kind.Kind && !strings.Contains(r.Name, "/")
	})
	if at < 0 {
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: "kind"}, kind.Kind)
	}
	resource := schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind).GroupVersion().WithResource(served.APIResources[at].Name)
	params := []*unstructured.Unstructured{}
	err = kube.EachPage(ctx, pageSize, func(options metav1.ListOptions) (string, error) {
		page, err := r.api.Objects.Resource(resource).List(ctx, options)
		if err != nil {
			return "", err
		}
		for i := range page.Items {
			params = append(params, &page.Items[i])
		}
		return page.GetContinue(), nil
	})
	return params, err
}

// policiesIn adds a namespace with its annotations, if a policy looks at more than the labels that a snapshot has.
func (r *Reader) policiesIn(ctx context.Context, name string) *state.Policies {
	if r.policies == nil || !slices.ContainsFunc(r.policies.Definitions, readsNamespace) {
		return r.policies
	}
	ctx, cancel := r.limit(ctx, queryTimeout)
	defer cancel()
	var namespace corev1.Namespace
	err := r.client.request(state.Namespaces.Resource, "").Name(name).Do(ctx).Into(&namespace)
	r.note(state.Namespaces.Resource.Resource, kube.IgnoreNotFound(err))
	if err != nil {
		return r.policies
	}
	policies := *r.policies
	policies.Namespaces = map[string]*corev1.Namespace{name: &namespace}
	return &policies
}

func readsNamespace(policy *admissionregistrationv1.ValidatingAdmissionPolicy) bool {
	return slices.ContainsFunc(state.Expressions(policy), state.AsksForNamespace.MatchString)
}
