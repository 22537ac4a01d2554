package kube

import (
	"context"
	"fmt"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Permission is some verbs on one object, or on all if Name is empty.
type Permission struct {
	Group, Resource, Subresource string
	Namespace, Name              string
	Verbs                        []string
}

// OnCRD is a permission on one CRD.
func OnCRD(name string, verbs ...string) Permission {
	return Permission{Group: apiextensionsv1.GroupName, Resource: "customresourcedefinitions", Name: name, Verbs: verbs}
}

// OnConfigurations is a permission on the mutating and the validating webhook configuration of one name.
func OnConfigurations(name string, verbs ...string) []Permission {
	return []Permission{
		{Group: admissionregistrationv1.GroupName, Resource: "mutatingwebhookconfigurations", Name: name, Verbs: verbs},
		{Group: admissionregistrationv1.GroupName, Resource: "validatingwebhookconfigurations", Name: name, Verbs: verbs},
	}
}

// Require names every permission that is missing, so that one edit of the RBAC is enough.
func (c *Client) Require(ctx context.Context, remedy string, needed ...Permission) error {
	var missing []string
	for _, permission := range needed {
		refused, err := c.refusedVerbs(ctx, permission)
		if err != nil {
			return fmt.Errorf("cannot check permissions at %s: %w", c.Config.Host, err)
		}
		if len(refused) > 0 {
			missing = append(missing, strings.Join(refused, ", ")+" on "+permission.object())
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("missing permission to %s: %s", strings.Join(missing, "; "), remedy)
	}
	return nil
}

func (c *Client) refusedVerbs(ctx context.Context, p Permission) ([]string, error) {
	var refused []string
	for _, verb := range p.Verbs {
		var question authorizationv1.SelfSubjectAccessReview
		question.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Verb: verb, Group: p.Group, Resource: p.Resource, Subresource: p.Subresource, Namespace: p.Namespace, Name: p.Name,
		}
		answer, err := c.Authorization.SelfSubjectAccessReviews().Create(ctx, &question, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
		if !answer.Status.Allowed {
			refused = append(refused, verb)
		}
	}
	return refused, nil
}

func (p Permission) object() string {
	text := strings.TrimSuffix(p.Resource+"/"+p.Subresource, "/")
	if p.Name != "" {
		text += fmt.Sprintf(" %q", p.Name)
	}
	if p.Namespace != "" {
		text += " in namespace " + p.Namespace
	}
	return text
}
