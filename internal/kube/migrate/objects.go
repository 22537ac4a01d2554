package migrate

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

const workers = 4

var (
	retryBackoff = wait.Backoff{Steps: 9, Duration: 20 * time.Millisecond, Factor: 2, Jitter: 0.5}
	asOurselves  = metav1.PatchOptions{FieldManager: kube.FieldManager}
)

// An objectTask works on one object, and reports whether it had anything to do.
type objectTask func(context.Context, *metav1.PartialObjectMetadata) (bool, error)

// eachObject runs task on every object, and counts those that needed it. verb describes the task in messages.
func (m *Migration) eachObject(
	ctx context.Context, resource schema.GroupVersionResource, verb string, task objectTask,
) (int64, error) {
	var total int64
	err := m.Client.EachMetadataPage(ctx, resource, metav1.NamespaceAll, func(page []metav1.PartialObjectMetadata) error {
		done, err := task.onPage(ctx, page)
		if done > 0 {
			total += done
			m.printf("%s %d objects.", verb, total)
		}
		return err
	})
	return total, err
}

func (task objectTask) onPage(ctx context.Context, page []metav1.PartialObjectMetadata) (int64, error) {
	var done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := range page {
		object := &page[i]
		group.Go(func() error {
			err := retry.OnError(retryBackoff, isTransient, func() error {
				did, err := task(ctx, object)
				if did && err == nil {
					done.Add(1)
				}
				return err
			})
			if err != nil && !isGone(err, object.Name) {
				return fmt.Errorf("%s/%s: %w", object.Namespace, object.Name, err)
			}
			return nil
		})
	}
	err := group.Wait()
	return done.Load(), err
}

func isTransient(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsTooManyRequests(err) || apierrors.IsInternalError(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err)
}

// isGone distinguishes a deleted object from a resource that is no longer served, which is a 404 too.
func isGone(err error, name string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	return status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name
}
