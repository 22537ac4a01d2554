package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
)

const unregisterTimeout = 30 * time.Second

// registration is what one run adds to the webhook configurations and to the CRD.
type registration struct {
	client *kube.Client
	// url is where the API server finds the hooks, without a final slash.
	url string
	// caBundle also distinguishes this run's webhooks from those of another run.
	caBundle                []byte
	manageCRD, writesEvents bool
	arrivals                func() arrivals
	// protection is nil if it is turned off, or not permitted.
	protection *protection

	inUse atomic.Bool
}

// ready returns nil once the API server uses the webhook.
func (r *registration) ready() error {
	if !r.inUse.Load() {
		return errors.New("not registered yet")
	}
	return nil
}

// check fails, before anything is written, if the registration cannot work.
func (r *registration) check(ctx context.Context) error {
	definition, err := r.client.CRD(ctx, api.CRDName)
	if err != nil {
		return err
	}
	needed := slices.Concat(
		kube.OnConfigurations(configurationName, "get", "update", "delete"),
		kube.OnConfigurations("", "create"),
		[]kube.Permission{{Group: api.Group, Resource: api.Resource, Namespace: r.client.Namespace, Verbs: []string{"create"}}},
	)
	if r.manageCRD {
		if err := checkNoInstallConverts(definition); err != nil {
			return err
		}
		if _, err := conversion.WithV2alpha1(definition, crd.Route{}); err != nil {
			return err
		}
		needed = append(needed, crd.KeeperPermission())
	}
	return r.client.Require(ctx, "use a kubeconfig with an administrator's rights", needed...)
}

// run registers the webhook, which must be serving, and unregisters it when ctx ends or a step fails.
func (r *registration) run(ctx context.Context) error {
	runErr := r.keepRegistered(ctx)
	if ctx.Err() != nil {
		runErr = nil
	}
	// Unregistering must work after the context has ended.
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), unregisterTimeout)
	defer cancel()
	unregisterErr := r.unregister(cleanup)
	return errors.Join(runErr, unregisterErr)
}

func (r *registration) keepRegistered(ctx context.Context) error {
	// Register for probes only at first, so that no real write depends on a webhook that cannot be reached.
	trial := newConfigurations(r.url, r.caBundle, r.writesEvents)
	trial.narrowToProbe()
	if err := r.register(ctx, trial, r.trialIsInForce); err != nil {
		return err
	}
	if r.protection != nil {
		if err := r.protection.install(ctx, r.client); err != nil {
			return err
		}
	}
	if err := r.register(ctx, newConfigurations(r.url, r.caBundle, r.writesEvents), r.trialIsReplaced); err != nil {
		return err
	}
	if !r.manageCRD {
		r.inUse.Store(true)
		slog.Info("registered", "url", r.url, "configurations", configurationName)
		<-ctx.Done()
		return nil
	}

	keeper := &crd.Keeper{Client: r.client, Change: r.addV2alpha1}
	if err := keeper.Sync(ctx); err != nil {
		return fmt.Errorf("cannot add v2alpha1 to the CRD: %w", err)
	}
	if err := kube.Eventually(ctx, 2*probeTimeout, r.conversionWorks); err != nil {
		return fmt.Errorf("conversion through %s does not work: %w", r.url, err)
	}
	r.inUse.Store(true)
	slog.Info("registered", "url", r.url, "configurations", configurationName, "crd", api.CRDName)
	return keeper.Run(ctx)
}

// register writes the configurations, and waits until inForce shows that the API server uses them.
func (r *registration) register(ctx context.Context, wanted configurations, inForce func(context.Context) error) error {
	if err := replace(ctx, r.client.Admission.MutatingWebhookConfigurations(), wanted.mutating); err != nil {
		return fmt.Errorf("cannot register the webhook: %w", err)
	}
	if err := replace(ctx, r.client.Admission.ValidatingWebhookConfigurations(), wanted.validating); err != nil {
		return fmt.Errorf("cannot register the webhook: %w", err)
	}
	if err := kube.Eventually(ctx, probeTimeout, inForce); err != nil {
		return fmt.Errorf("the API server cannot reach this webhook at %s (%w): if it runs in a container or a VM, "+
			"listen with --host and name an address that it can reach with --url", r.url, err)
	}
	return nil
}

// addV2alpha1 adds the version to the CRD, unless an install behind a Service or a later run converts it.
func (r *registration) addV2alpha1(ctx context.Context, definition *conversion.CRD) error {
	if err := checkNoInstallConverts(definition); err != nil {
		return err
	}
	current := conversion.WebhookOf(definition)
	if current.URL != nil && !bytes.Equal(current.CABundle, r.caBundle) {
		replaced, err := r.isReplaced(ctx)
		if err != nil {
			return err
		}
		if replaced {
			return &crd.TakenError{By: `another "serve --local"`, Remedy: "stop this one"}
		}
	}
	return crd.AddV2alpha1(definition, crd.Route{URL: new(r.url + "/convert"), CABundle: r.caBundle}, "")
}

func checkNoInstallConverts(definition *conversion.CRD) error {
	service := conversion.WebhookOf(definition).Service
	if service == nil {
		return nil
	}
	return &crd.TakenError{
		By:     fmt.Sprintf("the install behind the Service %s/%s", service.Namespace, service.Name),
		Remedy: "leave out --manage-crd",
	}
}

// isReplaced reports whether a later run has registered itself in place of this one.
func (r *registration) isReplaced(ctx context.Context) (bool, error) {
	found, err := r.client.Admission.MutatingWebhookConfigurations().Get(ctx, configurationName, metav1.GetOptions{})
	if err != nil {
		return false, kube.IgnoreNotFound(err)
	}
	return len(found.Webhooks) == 0 || !bytes.Equal(found.Webhooks[0].ClientConfig.CABundle, r.caBundle), nil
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
		return err
	}
	if err != nil {
		return err
	}
	object.SetResourceVersion(present.GetResourceVersion())
	_, err = client.Update(ctx, object, metav1.UpdateOptions{})
	return err
}
