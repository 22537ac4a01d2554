package certs

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

func (o Options) targets() []kube.Object {
	registration := admissionregistrationv1.SchemeGroupVersion
	targets := []kube.Object{
		{Resource: registration.WithResource("mutatingwebhookconfigurations"), Name: o.WebhookConfiguration},
		{Resource: registration.WithResource("validatingwebhookconfigurations"), Name: o.WebhookConfiguration},
	}
	if o.CRD != "" {
		crds := apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
		targets = append(targets, kube.Object{Resource: crds, Name: o.CRD})
	}
	return targets
}

// target is an object that calls our Service.
type target struct {
	kube.Object
	// bundles maps the JSON pointer of each caBundle to the value that was read.
	bundles map[string][]byte
	// Each of our own writes updates these fields.
	resourceVersion string
	managedFields   []metav1.ManagedFieldsEntry
}

// caller holds the fields that webhook configurations and CRDs have in common.
type caller struct {
	ClientConfig admissionregistrationv1.WebhookClientConfig `json:"clientConfig"`
}

func readTargets(ctx context.Context, client dynamic.Interface, o Options) (targets []*target, err error) {
	for _, object := range o.targets() {
		found, err := client.Resource(object.Resource).Get(ctx, object.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			// People delete a webhook configuration in an emergency, so a missing one is no error.
			continue
		}
		if err != nil {
			return nil, err
		}
		encoded, err := found.MarshalJSON()
		if err != nil {
			return nil, err
		}
		bundles, err := bundlesFor(o, encoded)
		if err != nil {
			return nil, err
		}
		if len(bundles) > 0 {
			targets = append(targets, &target{
				Object: object, bundles: bundles, resourceVersion: found.GetResourceVersion(), managedFields: found.GetManagedFields(),
			})
		}
	}
	return targets, nil
}

// bundlesFor skips the webhooks that call another Service.
func bundlesFor(o Options, encoded []byte) (map[string][]byte, error) {
	var object struct {
		Webhooks []caller `json:"webhooks"`
		Spec     struct {
			Conversion struct {
				Webhook caller `json:"webhook"`
			} `json:"conversion"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(encoded, &object); err != nil {
		return nil, err
	}
	bundles := map[string][]byte{}
	add := func(pointer string, hook caller) {
		service := hook.ClientConfig.Service
		if service != nil && service.Name == o.Service && service.Namespace == o.Namespace {
			bundles[pointer+"/clientConfig/caBundle"] = hook.ClientConfig.CABundle
		}
	}
	for i, hook := range object.Webhooks {
		add(fmt.Sprintf("/webhooks/%d", i), hook)
	}
	add("/spec/conversion/webhook", object.Spec.Conversion.Webhook)
	return bundles, nil
}

func injectedRoots(targets []*target) (all roots) {
	for _, t := range targets {
		for _, bundle := range t.bundles {
			all = all.with(parseRoots(bundle)...)
		}
	}
	return all
}

func (t *target) carries(bundle []byte) bool {
	for _, present := range t.bundles {
		if !bytes.Equal(present, bundle) {
			return false
		}
	}
	return true
}

func (t *target) inject(ctx context.Context, client dynamic.Interface, bundle []byte) error {
	if err := t.set(ctx, client, bundle, slices.Collect(maps.Keys(t.bundles))...); err != nil {
		return err
	}
	slog.Info("caBundle injected", "resource", t.Resource.Resource, "name", t.Name)
	return nil
}

// disown removes our entries from managedFields, so that the target's next server-side apply cannot conflict.
func (t *target) disown(ctx context.Context, client dynamic.Interface) error {
	others, changed := kube.Disowned(t.managedFields)
	if !changed {
		return nil
	}
	return t.set(ctx, client, others, "/metadata/managedFields")
}

// set writes a value at each JSON pointer. It fails with a conflict if the target has changed since it was read.
func (t *target) set(ctx context.Context, client dynamic.Interface, value any, pointers ...string) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/metadata/resourceVersion","value":%q}`, t.resourceVersion)
	for _, pointer := range pointers {
		patch = fmt.Appendf(patch, `,{"op":"add","path":%q,"value":%s}`, pointer, encoded)
	}
	patch = append(patch, ']')
	options := metav1.PatchOptions{FieldManager: kube.FieldManager}
	patched, err := client.Resource(t.Resource).Patch(ctx, t.Name, types.JSONPatchType, patch, options)
	if err != nil {
		return err
	}
	t.resourceVersion, t.managedFields = patched.GetResourceVersion(), patched.GetManagedFields()
	return nil
}
