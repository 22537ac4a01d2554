package crd

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

const disownTimeout = 15 * time.Second

var (
	conflictBackoff = wait.Backoff{Steps: 9, Duration: 20 * time.Millisecond, Factor: 2, Jitter: 0.5}
	asOurselves     = metav1.UpdateOptions{FieldManager: kube.FieldManager}
)

// Change edits a CRD in place. It runs again if someone else writes first, so its checks still hold when the edit is
// stored. If it returns an error, nothing is stored.
type Change func(*conversion.CRD) error

// Edit writes a change, if it makes a difference, and returns the resulting CRD. Each edit ends by giving up our
// fields: server-side apply treats spec.versions as one field, so the operator's next "helm upgrade" would conflict if
// we still owned it.
func Edit(
	ctx context.Context, client *kube.Client, name string, change Change,
) (result *conversion.CRD, written bool, err error) {
	return edit(ctx, client, name, change, func(edited *conversion.CRD) (*conversion.CRD, error) {
		return client.CRDs.Update(ctx, edited, asOurselves)
	})
}

// EditStatus is Edit for the status.
func EditStatus(ctx context.Context, client *kube.Client, name string, change Change) error {
	_, _, err := edit(ctx, client, name, change, func(edited *conversion.CRD) (*conversion.CRD, error) {
		return client.CRDs.UpdateStatus(ctx, edited, asOurselves)
	})
	return err
}

func edit(
	ctx context.Context, client *kube.Client, name string, change Change, write func(*conversion.CRD) (*conversion.CRD, error),
) (result *conversion.CRD, written bool, err error) {
	err = retry.RetryOnConflict(conflictBackoff, func() error {
		current, err := client.CRD(ctx, name)
		if err != nil {
			return err
		}
		result = current
		edited := current.DeepCopy()
		if err := change(edited); err != nil {
			return err
		}
		if equality.Semantic.DeepEqual(current, edited) {
			return nil
		}
		stored, err := write(edited)
		if err != nil {
			return err
		}
		result, written = stored, true
		return nil
	})
	if result == nil {
		return nil, false, err
	}
	disownErr := disown(ctx, client, result)
	if err == nil && disownErr != nil {
		err = fmt.Errorf("cannot give up our fields of the CRD, so a server-side apply of it may conflict: %w", disownErr)
	}
	return result, written, err
}

// disown needs a separate write, since the API server makes the writer the owner of every changed field.
func disown(ctx context.Context, client *kube.Client, current *conversion.CRD) error {
	// A shutdown must not come between the two writes.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), disownTimeout)
	defer cancel()
	return retry.RetryOnConflict(conflictBackoff, func() error {
		others, changed := kube.Disowned(current.ManagedFields)
		if !changed {
			return nil
		}
		disowned := *current
		disowned.ManagedFields = others
		_, err := client.CRDs.Update(ctx, &disowned, asOurselves)
		if !apierrors.IsConflict(err) {
			return err
		}
		newer, readErr := client.CRD(ctx, current.Name)
		if readErr != nil {
			return readErr
		}
		current = newer
		return err
	})
}
