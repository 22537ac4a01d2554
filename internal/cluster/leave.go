package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

// isRegistered is false once a later run has replaced this one's registration.
func (l *Local) isRegistered(ctx context.Context) (bool, error) {
	found, err := l.admission.MutatingWebhookConfigurations().Get(ctx, LocalName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	return err == nil && len(found.Webhooks) > 0 && bytes.Equal(found.Webhooks[0].ClientConfig.CABundle, l.CABundle), err
}

func (l *Local) leave(ctx context.Context) error {
	ours, err := l.isRegistered(ctx)
	if err == nil && !ours {
		slog.Info(`leaving the registration to the "serve --local" that replaced this one`)
		return nil
	}
	if err == nil {
		err = errors.Join(
			ignoreNotFound(l.admission.ValidatingWebhookConfigurations().Delete(ctx, LocalName, metav1.DeleteOptions{})),
			ignoreNotFound(l.admission.MutatingWebhookConfigurations().Delete(ctx, LocalName, metav1.DeleteOptions{})))
	}
	if err != nil {
		return fmt.Errorf("the webhook may still be registered (%w): run \"kubectl delete mutatingwebhookconfiguration,validatingwebhookconfiguration %s\"", err, LocalName)
	}
	const wayBack = `start "serve --local --manage-crd" again, and run "webhook migrate --to v1beta1 --retire"`
	switch left, err := l.restoreCRD(ctx); {
	case err != nil:
		return fmt.Errorf("v2alpha1 may still be in the CRD (%w): %s", err, wayBack)
	case left != "":
		slog.Warn("unregistered, but v2alpha1 and its conversion are left behind in the CRD", "because", left, "remedy", wayBack)
	default:
		slog.Info("unregistered: nothing is left behind")
	}
	return nil
}

// restoreCRD takes this run's v2alpha1 out again, or says why it must stay.
func (l *Local) restoreCRD(ctx context.Context) (left string, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		crd, err := l.CRD(ctx, api.CRDName)
		if err != nil || !bytes.Equal(conversion.WebhookOf(crd).CABundle, l.CABundle) {
			return ignoreNotFound(err)
		}
		if slices.Contains(crd.Status.StoredVersions, string(api.V2alpha1)) {
			left = "objects are stored as v2alpha1, and nobody can read them until the webhook is back"
			return nil
		}
		managed, err := l.countV2alpha1Managed(ctx)
		if managed > 0 {
			left = fmt.Sprintf("%d objects were written as v2alpha1, and server-side apply fails on them until the webhook is back", managed)
		} else if err == nil {
			_, err = l.crds.Update(ctx, oneVersionCRD(crd), metav1.UpdateOptions{FieldManager: fieldManager})
		}
		return err
	})
	return left, err
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
