package cluster

import (
	"context"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/certs"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

// Permission is some verbs on one object.
type Permission struct {
	group, resource, subresource, namespace, name string
	verbs                                         []string
}

const admissionGroup = "admissionregistration.k8s.io"

func onCRD(name string, verbs ...string) Permission {
	return Permission{group: "apiextensions.k8s.io", resource: "customresourcedefinitions", name: name, verbs: verbs}
}

func onConfigurations(name string, verbs ...string) []Permission {
	return []Permission{
		{group: admissionGroup, resource: "mutatingwebhookconfigurations", name: name, verbs: verbs},
		{group: admissionGroup, resource: "validatingwebhookconfigurations", name: name, verbs: verbs},
	}
}

// ForSelfManagedCA lists what the self-managed certificates need.
func ForSelfManagedCA(o certs.Options) []Permission {
	needed := append(onConfigurations(o.WebhookConfiguration, "get", "list", "watch", "patch"),
		Permission{resource: "secrets", namespace: o.Namespace, name: o.Secret, verbs: []string{"get", "list", "watch", "create", "update", "patch"}})
	if o.CRD != "" {
		needed = append(needed, onCRD(o.CRD, "get", "list", "watch", "patch"))
	}
	return needed
}

// ForKeeper lists what a Keeper needs.
func ForKeeper() []Permission {
	return []Permission{onCRD(api.CRDName, "get", "list", "watch", "update")}
}

// Require names every permission that is missing, so that one edit of the RBAC is enough.
func (c *Client) Require(ctx context.Context, remedy string, needed ...Permission) error {
	var missing []string
	for _, p := range needed {
		var refused []string
		for _, verb := range p.verbs {
			review, err := c.authorization.SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
				Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb: verb, Group: p.group, Resource: p.resource, Subresource: p.subresource, Namespace: p.namespace, Name: p.name,
				}},
			}, metav1.CreateOptions{})
			if err != nil {
				return fmt.Errorf("cannot check permissions at %s: %w", c.Config.Host, err)
			}
			if !review.Status.Allowed {
				refused = append(refused, verb)
			}
		}
		if len(refused) > 0 {
			missing = append(missing, strings.Join(refused, ", ")+" on "+p.String())
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("missing permission to %s: %s", strings.Join(missing, "; "), remedy)
	}
	return nil
}

func (p Permission) String() string {
	text := strings.TrimSuffix(p.resource+"/"+p.subresource, "/")
	if p.name != "" {
		text += fmt.Sprintf(" %q", p.name)
	}
	if p.namespace != "" {
		text += " in namespace " + p.namespace
	}
	return text
}
