package migrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
)

const unretireCommand = "kubectl annotate crd " + api.CRDName + " " + crd.RetiredAnnotation + "-"

const gitReminder = "Manifests that still printf v2alpha1 cannot be applied once it is retired, so Argo CD and Flux " +
	"would stop syncing them. " +
	"Convert those in git back:\n  webhook convert --to v1beta1 -w PATH"

// retire first stops serving v2alpha1, so that no new field manager can start to use it.
func (m *Migration) retire(ctx context.Context) error {
	if m.DryRun {
		return m.describeRetirement(ctx)
	}
	definition, _, err := crd.Edit(ctx, m.Client, m.CRDName, stopServingV2alpha1)
	if err != nil {
		return err
	}
	if err := m.drainV2alpha1(ctx, definition); err != nil {
		return fmt.Errorf("%w: run this again to finish", err)
	}
	if _, _, err := crd.Edit(ctx, m.Client, m.CRDName, removeUnservedV2alpha1); err != nil {
		return err
	}
	m.printf("Done: the CRD has only v1beta1, and no conversion webhook. To bring v2alpha1 back:\n  %s", unretireCommand)
	m.printf(gitReminder)
	return nil
}

func (m *Migration) describeRetirement(ctx context.Context) error {
	managed, err := crd.CountV2alpha1Managed(ctx, m.Client)
	if err != nil {
		return err
	}
	m.printf("Dry run: would translate the managedFields of %d objects, and remove v2alpha1 and the conversion webhook "+
		"from the CRD.", managed)
	m.printf(gitReminder)
	return nil
}

// stopServingV2alpha1 and makeStorageVersion each fail on a CRD that the other has changed, so if two commands race, the
// later write fails.
func stopServingV2alpha1(definition *conversion.CRD) error {
	if !storesOnly(definition, string(api.V1beta1)) {
		return errors.New("another migration has begun to store objects as v2alpha1, so it was not retired: " +
			"run this again once that has ended")
	}
	metav1.SetMetaDataAnnotation(&definition.ObjectMeta, crd.RetiredAnnotation, "true")
	if version := conversion.VersionOf(definition, api.V2alpha1); version != nil {
		version.Served = false
	}
	return nil
}

func removeUnservedV2alpha1(definition *conversion.CRD) error {
	if version := conversion.VersionOf(definition, api.V2alpha1); version != nil && version.Served {
		return errors.New("someone has brought v2alpha1 back meanwhile, so it stays: run this again to retire it")
	}
	crd.RemoveV2alpha1(definition)
	return nil
}

// drainV2alpha1 rewrites managedFields until no object names that version.
func (m *Migration) drainV2alpha1(ctx context.Context, definition *conversion.CRD) error {
	if conversion.VersionOf(definition, api.V2alpha1) != nil {
		m.printf("v2alpha1 is no longer served. Waiting for the last writes to it.")
		if err := m.settle(ctx); err != nil {
			return err
		}
	}
	// Repeat until a pass finds nothing, which shows that no late write added an entry.
	for {
		translated, err := m.eachObject(ctx, kube.Clusters(api.V1beta1),
			"Translated the managedFields of", m.translateManagers)
		if err != nil || translated == 0 {
			return err
		}
	}
}

// The status subresource ignores managedFields, so translateManagers patches the object itself. The spec stays the same, so
// our own admission webhooks are not called.
func (m *Migration) translateManagers(ctx context.Context, listed *metav1.PartialObjectMetadata) (bool, error) {
	if !conversion.HasV2alpha1Manager(listed.ManagedFields) {
		return false, nil
	}
	objects := m.Client.Metadata.Resource(kube.Clusters(api.V1beta1)).Namespace(listed.Namespace)
	current, err := objects.Get(ctx, listed.Name, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	translated, err := conversion.ManagedFieldsInV1beta1(current.ManagedFields)
	if err != nil {
		return false, err
	}
	patch, err := json.Marshal(&metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: current.ResourceVersion, ManagedFields: translated},
	})
	if err != nil {
		return false, err
	}
	patched, err := objects.Patch(ctx, listed.Name, types.MergePatchType, patch, asOurselves)
	if err != nil {
		return false, err
	}
	if conversion.HasV2alpha1Manager(patched.ManagedFields) {
		return false, errors.New("the API server did not take the translated managedFields")
	}
	return true, nil
}
