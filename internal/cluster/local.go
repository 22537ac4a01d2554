package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

const (
	probeLabel   = "webhook.zookeeper.pravega.io/probe"
	probeTimeout = 8 * time.Second
	// Leaving must work after the context has ended.
	leaveTimeout = 30 * time.Second
)

// Local registers a webhook that runs outside the cluster, for as long as it runs.
type Local struct {
	*Client
	// URL is where the API server finds the hooks, without a final slash.
	URL       string
	CABundle  []byte
	ManageCRD bool
	// Admissions counts the requests that have reached each admission hook.
	Admissions func() (mutated, validated int64)

	registered atomic.Bool
}

// Ready returns nil once the API server uses the webhook.
func (l *Local) Ready() error {
	if !l.registered.Load() {
		return errors.New("not registered yet")
	}
	return nil
}

// Check refuses, before anything is written, what cannot work.
func (l *Local) Check(ctx context.Context) error {
	crd, err := l.CRD(ctx, api.CRDName)
	if err != nil {
		return err
	}
	needed := append(onConfigurations(LocalName, "get", "update", "delete"), onConfigurations("", "create")...)
	needed = append(needed, Permission{group: api.Group, resource: api.Resource, namespace: l.Namespace, verbs: []string{"create"}})
	if l.ManageCRD {
		if service := conversion.WebhookOf(crd).Service; service != nil {
			return fmt.Errorf("the install behind the Service %s/%s converts this CRD: leave out --manage-crd", service.Namespace, service.Name)
		}
		if _, err := conversion.WithV2alpha1(crd, Route{}); err != nil {
			return err
		}
		needed = append(needed, ForKeeper()...)
	}
	return l.Require(ctx, "use a kubeconfig with an administrator's rights", needed...)
}

// Run registers the webhook, which must be serving, and unregisters it when ctx ends or a step fails.
func (l *Local) Run(ctx context.Context) error {
	err := l.stay(ctx)
	if ctx.Err() != nil {
		err = nil
	}
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	return errors.Join(err, l.leave(leaving))
}

func (l *Local) stay(ctx context.Context) error {
	// Until the API server has got through, nobody's writes may depend on it.
	for _, labels := range []map[string]string{{probeLabel: "true"}, nil} {
		if err := l.register(ctx, labels); err != nil {
			return fmt.Errorf("cannot register the webhook: %w", err)
		}
		if err := l.awaitAdmission(ctx, labels); err != nil {
			return fmt.Errorf("the API server cannot reach this webhook at %s (%w): if it runs in a container or a VM, listen with --host and name an address that it can reach with --url", l.URL, err)
		}
	}
	if !l.ManageCRD {
		l.registered.Store(true)
		slog.Info("registered", "url", l.URL, "configurations", LocalName)
		<-ctx.Done()
		return nil
	}
	keeper := &Keeper{client: l.Client, route: l.route}
	if err := keeper.sync(ctx); err != nil {
		return fmt.Errorf("cannot add v2alpha1 to the CRD: %w", err)
	}
	if err := l.awaitConversion(ctx); err != nil {
		return fmt.Errorf("conversion through %s does not work: %w", l.URL, err)
	}
	l.registered.Store(true)
	slog.Info("registered", "url", l.URL, "configurations", LocalName, "crd", api.CRDName)
	return keeper.Run(ctx)
}

func (l *Local) route(ctx context.Context, current Route) (Route, error) {
	if current.Service != nil {
		return current, errors.New("an install in the cluster has taken over the conversion")
	}
	if current.URL != nil && !bytes.Equal(current.CABundle, l.CABundle) {
		if ours, err := l.isRegistered(ctx); err != nil || !ours {
			return current, cmp.Or(err, errors.New("another \"serve --local\" has taken over the conversion"))
		}
	}
	return Route{URL: new(l.URL + "/convert"), CABundle: l.CABundle}, nil
}

func (l *Local) register(ctx context.Context, onlyLabels map[string]string) error {
	var selector *metav1.LabelSelector
	if onlyLabels != nil {
		selector = &metav1.LabelSelector{MatchLabels: onlyLabels}
	}
	mutating, validating := localConfigurations(l.URL, l.CABundle, selector)
	if err := replace(ctx, l.admission.MutatingWebhookConfigurations(), mutating); err != nil {
		return err
	}
	return replace(ctx, l.admission.ValidatingWebhookConfigurations(), validating)
}

type typedClient[T metav1.Object] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
}

func replace[T metav1.Object](ctx context.Context, client typedClient[T], object T) error {
	present, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = client.Create(ctx, object, metav1.CreateOptions{})
	} else if err == nil {
		object.SetResourceVersion(present.GetResourceVersion())
		_, err = client.Update(ctx, object, metav1.UpdateOptions{})
	}
	return err
}

func (l *Local) awaitAdmission(ctx context.Context, labels map[string]string) error {
	mutatedBefore, validatedBefore := l.Admissions()
	return eventually(ctx, probeTimeout, func(ctx context.Context) error {
		err := l.dryRunCreate(ctx, clusters(api.V1beta1), api.Kind, l.Namespace, labels)
		if mutated, validated := l.Admissions(); mutated > mutatedBefore && validated > validatedBefore {
			return nil
		}
		return cmp.Or(err, errors.New("no request arrived"))
	})
}

func (l *Local) awaitConversion(ctx context.Context) error {
	return eventually(ctx, 2*probeTimeout, func(ctx context.Context) error {
		crd, err := l.CRD(ctx, api.CRDName)
		if err != nil {
			return err
		}
		if isRetired(crd) {
			slog.Info("v2alpha1 is retired: remove the annotation from the CRD to bring it back", "annotation", RetiredAnnotation)
			return nil
		}
		return ignoreRefusal(l.dryRunCreate(ctx, clusters(api.V2alpha1), api.Kind, l.Namespace, nil))
	})
}

// dryRunCreate sends the smallest object through admission and conversion, and stores nothing.
func (c *Client) dryRunCreate(ctx context.Context, resource schema.GroupVersionResource, kind, namespace string, labels map[string]string) error {
	var probe unstructured.Unstructured
	probe.SetGroupVersionKind(resource.GroupVersion().WithKind(kind))
	probe.SetGenerateName("probe-")
	probe.SetLabels(labels)
	_, err := c.objects.Resource(resource).Namespace(namespace).Create(ctx, &probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

// A schema or a policy may turn the probe down, which says nothing against conversion.
func ignoreRefusal(err error) error {
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) {
		return nil
	}
	return err
}

// eventually retries until attempt succeeds, and otherwise returns its last error.
func eventually(ctx context.Context, timeout time.Duration, attempt func(context.Context) error) (last error) {
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(ctx context.Context) (bool, error) {
		err := attempt(ctx)
		if ctx.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	if err == nil {
		return nil
	}
	return cmp.Or(last, err)
}
