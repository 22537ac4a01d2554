package kube

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

const pageSize = 200

// EachPage holds one page at a time. client-go's pager would answer an expired
// token by listing everything at once.
func EachPage(ctx context.Context, size int64, list func(metav1.ListOptions) (next string, err error)) error {
	options := metav1.ListOptions{Limit: size}
	for ctx.Err() == nil {
		next, err := list(options)
		if err != nil {
			next = freshToken(err)
		}
		if next == "" {
			return err
		}
		options.Continue = next
	}
	return ctx.Err()
}

// freshToken returns the continue token that the API server offers in place of an expired one.
func freshToken(err error) string {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsResourceExpired(err) {
		return ""
	}
	return status.ErrStatus.Continue
}

// EachMetadataPage visits the metadata of a resource's objects in a namespace, or in all if that is empty.
func (c *Client) EachMetadataPage(
	ctx context.Context, resource schema.GroupVersionResource, namespace string, visit func([]metav1.PartialObjectMetadata) error,
) error {
	return EachPage(ctx, pageSize, func(options metav1.ListOptions) (string, error) {
		page, err := c.Metadata.Resource(resource).Namespace(namespace).List(ctx, options)
		if err != nil {
			return "", err
		}
		return page.Continue, visit(page.Items)
	})
}

// Cluster returns the JSON of one ZookeeperCluster.
func (c *Client) Cluster(ctx context.Context, namespace, name string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, max(connectTimeout, c.Config.Timeout))
	defer cancel()
	cluster, err := c.Objects.Resource(Clusters(api.V1beta1)).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("in the namespace %s: %w", namespace, err)
	}
	return cluster.MarshalJSON()
}

// UnknownCount stands for a number that the API server does not give, as for a list with a selector.
const UnknownCount = -1

// EachCluster visits the JSON of every ZookeeperCluster that a label selector matches in a namespace, or in
// all if that is empty. remaining counts the clusters that follow.
func (c *Client) EachCluster(
	ctx context.Context, namespace, selector string, visit func(object []byte, remaining int) error,
) error {
	err := EachPage(ctx, pageSize, func(options metav1.ListOptions) (string, error) {
		options.LabelSelector = selector
		page, err := c.Objects.Resource(Clusters(api.V1beta1)).Namespace(namespace).List(ctx, options)
		if err != nil {
			return "", err
		}
		for i := range page.Items {
			object, err := page.Items[i].MarshalJSON()
			if err != nil {
				return "", err
			}
			if err := visit(object, remainingAfter(page, i)); err != nil {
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

func remainingAfter(page *unstructured.UnstructuredList, index int) int {
	inPage := len(page.Items) - index - 1
	switch later := page.GetRemainingItemCount(); {
	case later != nil:
		return inPage + int(*later)
	case page.GetContinue() == "":
		return inPage
	}
	return UnknownCount
}
