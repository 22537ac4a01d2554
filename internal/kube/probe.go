package kube

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
)

const pollInterval = 100 * time.Millisecond

// Probe is the smallest object of a kind.
type Probe struct {
	Resource        schema.GroupVersionResource
	Kind, Namespace string
	Labels          map[string]string
}

// Send passes a probe through admission and conversion as a dry run, which stores nothing.
func (c *Client) Send(ctx context.Context, probe Probe) error {
	var object unstructured.Unstructured
	object.SetGroupVersionKind(probe.Resource.GroupVersion().WithKind(probe.Kind))
	object.SetGenerateName("probe-")
	object.SetLabels(probe.Labels)
	dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	_, err := c.Objects.Resource(probe.Resource).Namespace(probe.Namespace).Create(ctx, &object, dryRun)
	return err
}

// IgnoreRefusal drops a probe's rejection by a schema or a policy, which does not mean that the webhook is broken.
func IgnoreRefusal(err error) error {
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) {
		return nil
	}
	return err
}

// Eventually retries until attempt succeeds, and otherwise returns the last error that the timeout did not cause.
func Eventually(ctx context.Context, timeout time.Duration, attempt func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(ctx context.Context) (bool, error) {
		err := attempt(ctx)
		if ctx.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	if err != nil && last != nil {
		return last
	}
	return err
}
