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

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

// protectionManifests has ValidatingAdmissionPolicies and their bindings. "make generate" copies it into config/webhook.
//
//go:embed protection.yaml
var protectionManifests string

// protection holds the policies that deny a deletion.
type protection struct {
	policies []*registrationv1.ValidatingAdmissionPolicy
	bindings []*registrationv1.ValidatingAdmissionPolicyBinding
}

// newProtection gives the objects names that no install from config/webhook has.
func newProtection() (p *protection, err error) {
	p = &protection{}
	for document := range strings.SplitSeq(strings.ReplaceAll(protectionManifests, "zookeeper-webhook", configurationName), "\n---\n") {
		if strings.Contains(document, "\nkind: ValidatingAdmissionPolicyBinding\n") {
			p.bindings = append(p.bindings, nil)
			err = errors.Join(err, yaml.UnmarshalStrict([]byte(document), &p.bindings[len(p.bindings)-1]))
		} else {
			p.policies = append(p.policies, nil)
			err = errors.Join(err, yaml.UnmarshalStrict([]byte(document), &p.policies[len(p.policies)-1]))
		}
	}
	return p, err
}

// permittedProtection returns nil if the user may not install the policies, since the webhook is useful without them.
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

func (p *protection) install(ctx context.Context, client *kube.Client) (err error) {
	for _, policy := range p.policies {
		err = errors.Join(err, replace(ctx, client.Admission.ValidatingAdmissionPolicies(), policy))
	}
	for _, binding := range p.bindings {
		err = errors.Join(err, replace(ctx, client.Admission.ValidatingAdmissionPolicyBindings(), binding))
	}
	if err != nil {
		return fmt.Errorf("cannot install the protection from deletion: %w", err)
	}
	return nil
}

// remove tries to delete every object, even after a failure.
func (p *protection) remove(ctx context.Context, client *kube.Client) (err error) {
	for _, policy := range p.policies {
		deleted := client.Admission.ValidatingAdmissionPolicies().Delete(ctx, policy.Name, metav1.DeleteOptions{})
		err = errors.Join(err, kube.IgnoreNotFound(deleted))
	}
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
	// The API server lets only those who may read a policy's parameters create that policy.
	readClusters := kube.Permission{Group: api.Group, Resource: api.Resource, Verbs: []string{"get"}}
	needed := []kube.Permission{on(policies, "", "create"), on(bindings, "", "create"), readClusters}
	for _, policy := range p.policies {
		needed = append(needed, on(policies, policy.Name, "get", "update", "delete"))
	}
	for _, binding := range p.bindings {
		needed = append(needed, on(bindings, binding.Name, "get", "update", "delete"))
	}
	return needed
}
