package crd

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

// CountV2alpha1Managed counts the clusters whose managedFields name v2alpha1. Server-side apply would fail on them without that version.
func CountV2alpha1Managed(ctx context.Context, client *kube.Client) (int, error) {
	count := 0
	err := client.EachMetadataPage(ctx, kube.Clusters(api.V1beta1), func(page []metav1.PartialObjectMetadata) error {
		for i := range page {
			if conversion.HasV2alpha1Manager(page[i].ManagedFields) {
				count++
			}
		}
		return nil
	})
	return count, err
}
