package local

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

// protectionManifests is a ValidatingAdmissionPolicy, and then its bindings. "make generate" copies it into config/webhook.
//
//go:embed protection.yaml
var protectionManifests string

// protection is what enforces the label that refuses a deletion.
type protection struct {
	policy   *registrationv1.ValidatingAdmissionPolicy
	bindings []*registrationv1.ValidatingAdmissionPolicyBinding
}

// newProtection gives the objects names that no install from config/webhook has.
func newProtection() (*protection, error) {
	documents := strings.Split(strings.ReplaceAll(protectionManifests, "zookeeper-webhook", configurationName), "\n---\n")
	p := &protection{bindings: make([]*registrationv1.ValidatingAdmissionPolicyBinding, len(documents)-1)}
	err := yaml.UnmarshalStrict([]byte(documents[0]), &p.policy)
	for i, document := range documents[1:] {
		err = errors.Join(err, yaml.UnmarshalStrict([]byte(document), &p.bindings[i]))
	}
	return p, err
}

// permittedProtection returns nil if the user may not install it, since the webhook is of use without it.
func permittedProtection(ctx context.Context, client *kube.Client) (*protection, error) {
	p, err := newProtection()
	if err != nil {
		return nil, err
	}
	if err := client.Require(ctx, "use a kubeconfig with an administrator's rights", p.permissions()...); err != nil {
		slog.Warn("this run does not protect from deletion", "because", err.Error())
		return nil, nil
	}
	return p, nil
}

func (p *protection) install(ctx context.Context, client *kube.Client) error {
	err := replace(ctx, client.Admission.ValidatingAdmissionPolicies(), p.policy)
	for _, binding := range p.bindings {
		err = errors.Join(err, replace(ctx, client.Admission.ValidatingAdmissionPolicyBindings(), binding))
	}
	if err != nil {
		return fmt.Errorf("cannot install the protection from deletion: %w", err)
	}
	return nil
}

// remove tries every object, whatever becomes of the others.
func (p *protection) remove(ctx context.Context, client *kube.Client) error {
	err := kube.IgnoreNotFound(client.Admission.ValidatingAdmissionPolicies().Delete(ctx, p.policy.Name, metav1.DeleteOptions{}))
	for _, binding := range p.bindings {
		deleted := client.Admission.ValidatingAdmissionPolicyBindings().Delete(ctx, binding.Name, metav1.DeleteOptions{})
		err = errors.Join(err, kube.IgnoreNotFound(deleted))
	}
	return err
}

func (p *protection) permissions() []kube.Permission {
	on := func(resource, name string, verbs ...string) kube.Permission {
		return kube.Permission{Group: registrationv1.GroupName, Resource: resource, Name: name, Verbs: verbs}
	}
	const policies, bindings = "validatingadmissionpolicies", "validatingadmissionpolicybindings"
	needed := []kube.Permission{on(policies, "", "create"), on(bindings, "", "create"), on(policies, p.policy.Name, "get", "update", "delete")}
	for _, binding := range p.bindings {
		needed = append(needed, on(bindings, binding.Name, "get", "update", "delete"))
	}
	return needed
}
