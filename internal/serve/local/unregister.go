package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
)

func (r *registration) unregister(ctx context.Context) error {
	replaced, err := r.isReplaced(ctx)
	if err != nil {
		return stillRegistered(err)
	}
	if replaced {
		slog.Info(`leaving the registration to the "serve --local" that replaced this one`)
		return nil
	}
	err = r.deleteConfigurations(ctx)
	keepsProtection, protectionErr := r.removeProtection(ctx)
	if err := errors.Join(err, protectionErr); err != nil {
		return stillRegistered(err)
	}

	const remedy = `start "serve --local --manage-crd" again, and run "webhook migrate --to v1beta1 --retire"`
	whyLeft, err := r.restoreCRD(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("v2alpha1 may still be in the CRD (%w): %s", err, remedy)
	case whyLeft != "":
		slog.Warn("unregistered, but v2alpha1 and its conversion are left behind in the CRD",
			"because", whyLeft, "remedy", remedy)
	case !keepsProtection:
		slog.Info("unregistered: nothing is left behind")
	}
	return nil
}

func stillRegistered(err error) error {
	const kinds = "mutatingwebhookconfiguration,validatingwebhookconfiguration,validatingadmissionpolicy,validatingadmissionpolicybinding"
	return fmt.Errorf(`the webhook may still be registered (%w): run "kubectl delete %s -l app.kubernetes.io/name=%s"`,
		err, kinds, configurationName)
}

// deleteConfigurations tries to delete both, even after a failure.
func (r *registration) deleteConfigurations(ctx context.Context) error {
	validatingErr := r.client.Admission.ValidatingWebhookConfigurations().Delete(ctx, configurationName, metav1.DeleteOptions{})
	mutatingErr := r.client.Admission.MutatingWebhookConfigurations().Delete(ctx, configurationName, metav1.DeleteOptions{})
	return errors.Join(kube.IgnoreNotFound(validatingErr), kube.IgnoreNotFound(mutatingErr))
}

// removeProtection leaves the policies for as long as the CRD needs them.
func (r *registration) removeProtection(ctx context.Context) (isKept bool, _ error) {
	if r.protection == nil {
		return false, nil
	}
	definition, err := r.client.CRDs.Get(ctx, api.CRDName, metav1.GetOptions{})
	if kube.IgnoreNotFound(err) != nil {
		return true, err
	}
	if err == nil && storesV2alpha1(definition) {
		slog.Warn("leaving the protection from deletion in place, because the CRD stores v2alpha1")
		return true, nil
	}
	return false, r.protection.remove(ctx, r.client)
}

func storesV2alpha1(definition *conversion.CRD) bool {
	return slices.Contains(definition.Status.StoredVersions, string(api.V2alpha1))
}

// restoreCRD removes the v2alpha1 that this run added, or returns why the version must stay.
func (r *registration) restoreCRD(ctx context.Context) (whyLeft string, err error) {
	if !r.manageCRD {
		return "", nil
	}
	_, _, err = crd.Edit(ctx, r.client, api.CRDName, func(definition *conversion.CRD) error {
		if !bytes.Equal(conversion.WebhookOf(definition).CABundle, r.caBundle) {
			return nil
		}
		var err error
		whyLeft, err = r.whyV2alpha1IsNeeded(ctx, definition)
		if err == nil && whyLeft == "" {
			crd.RemoveV2alpha1(definition)
		}
		return err
	})
	return whyLeft, kube.IgnoreNotFound(err)
}

func (r *registration) whyV2alpha1IsNeeded(ctx context.Context, definition *conversion.CRD) (string, error) {
	if storesV2alpha1(definition) {
		return "objects are stored as v2alpha1, and nobody can read them until the webhook is back", nil
	}
	managed, err := crd.CountV2alpha1Managed(ctx, r.client)
	if managed == 0 {
		return "", err
	}
	return fmt.Sprintf("%d objects were written as v2alpha1, and server-side apply fails on them until the "+
		"webhook is back", managed), nil
}
