package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

// retire stops serving v2alpha1 first, so that no new manager can come to need it.
func (m *Migration) retire(ctx context.Context) error {
	if m.DryRun {
		managed, err := m.countV2alpha1Managed(ctx)
		if err == nil {
			m.say("Dry run: would translate the managedFields of %d objects, and remove v2alpha1 and the conversion webhook from the CRD.", managed)
		}
		return err
	}
	crd, err := m.editCRD(ctx, func(crd *conversion.CRD) {
		metav1.SetMetaDataAnnotation(&crd.ObjectMeta, RetiredAnnotation, "true")
		if version := conversion.VersionOf(crd, api.V2alpha1); version != nil {
			version.Served = false
		}
	})
	if err == nil && conversion.VersionOf(crd, api.V2alpha1) != nil {
		m.say("v2alpha1 is no longer served. Waiting for the last writes to it.")
		err = m.settle(ctx)
	}
	// A pass that finds nothing shows that no late write slipped in.
	for translated := int64(1); err == nil && translated > 0; {
		translated, err = m.eachObject(ctx, clusters(api.V1beta1), "Translated the managedFields of", m.translateManagers)
	}
	if err != nil {
		return fmt.Errorf("%w: run this again to finish", err)
	}
	if _, err = m.editCRD(ctx, func(crd *conversion.CRD) { *crd = *oneVersionCRD(crd) }); err != nil {
		return err
	}
	m.say("Done: the CRD has only v1beta1, and no conversion webhook. To bring v2alpha1 back:\n  kubectl annotate crd %s %s-", api.CRDName, RetiredAnnotation)
	return nil
}

// The status subresource ignores managedFields, so this patches the object itself. Its spec
// stays the same, which keeps our own admission out of it.
func (m *Migration) translateManagers(ctx context.Context, listed *metav1.PartialObjectMetadata) (bool, error) {
	if !conversion.HasV2alpha1Manager(listed.ManagedFields) {
		return false, nil
	}
	objects := m.metadata.Resource(clusters(api.V1beta1)).Namespace(listed.Namespace)
	current, err := objects.Get(ctx, listed.Name, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	var patch metav1.PartialObjectMetadata
	patch.ResourceVersion = current.ResourceVersion
	if patch.ManagedFields, err = conversion.ManagedFieldsInV1beta1(current.ManagedFields); err != nil {
		return false, err
	}
	encoded, err := json.Marshal(&patch)
	if err != nil {
		return false, err
	}
	patched, err := objects.Patch(ctx, listed.Name, types.MergePatchType, encoded, metav1.PatchOptions{FieldManager: fieldManager})
	if err == nil && conversion.HasV2alpha1Manager(patched.ManagedFields) {
		err = errors.New("the API server did not take the translated managedFields")
	}
	return true, err
}

func (c *Client) countV2alpha1Managed(ctx context.Context) (count int, err error) {
	err = c.eachMetadataPage(ctx, clusters(api.V1beta1), func(page []metav1.PartialObjectMetadata) error {
		for i := range page {
			if conversion.HasV2alpha1Manager(page[i].ManagedFields) {
				count++
			}
		}
		return nil
	})
	return count, err
}
