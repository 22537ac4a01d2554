package cluster

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

const pageSize = 200

// eachPage holds one page at a time. client-go's pager would answer an expired
// token by listing everything at once.
func eachPage(ctx context.Context, size int64, list func(metav1.ListOptions) (next string, err error)) error {
	for options := (metav1.ListOptions{Limit: size}); ctx.Err() == nil; {
		next, err := list(options)
		if expired, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsResourceExpired(err) && expired.ErrStatus.Continue != "" {
			// This token goes on from the same key, in a newer snapshot.
			next, err = expired.ErrStatus.Continue, nil
		}
		if err != nil || next == "" {
			return err
		}
		options.Continue = next
	}
	return ctx.Err()
}

func (c *Client) eachMetadataPage(ctx context.Context, resource schema.GroupVersionResource, visit func([]metav1.PartialObjectMetadata) error) error {
	return eachPage(ctx, pageSize, func(options metav1.ListOptions) (string, error) {
		page, err := c.metadata.Resource(resource).List(ctx, options)
		if err != nil {
			return "", err
		}
		return page.Continue, visit(page.Items)
	})
}

// EachCluster visits the JSON of every ZookeeperCluster in a namespace, or in all if that is empty.
func (c *Client) EachCluster(ctx context.Context, namespace string, visit func(object []byte) error) error {
	err := eachPage(ctx, pageSize, func(options metav1.ListOptions) (string, error) {
		page, err := c.objects.Resource(clusters(api.V1beta1)).Namespace(namespace).List(ctx, options)
		if err != nil {
			return "", err
		}
		for i := range page.Items {
			object, err := page.Items[i].MarshalJSON()
			if err == nil {
				err = visit(object)
			}
			if err != nil {
				return "", err
			}
		}
		return page.GetContinue(), nil
	})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("this cluster has no CRD %s: %w", api.CRDName, err)
	}
	return err
}
