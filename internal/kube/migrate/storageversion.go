package migrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apiserver/pkg/endpoints/discovery"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
)

const switchTimeout = time.Minute

// switchStorageVersion waits until the API server stores objects in the new version, and returns the CRD.
func (m *Migration) switchStorageVersion(ctx context.Context) (*conversion.CRD, error) {
	definition, _, err := crd.Edit(ctx, m.Client, m.CRDName, m.makeStorageVersion)
	if err != nil {
		return nil, err
	}
	m.printf("The storage version of %s is %s. Waiting for the API server to use it.", definition.Name, m.To)
	if err := m.awaitStorageVersion(ctx, definition); err != nil {
		return nil, err
	}
	return definition, m.settle(ctx)
}

func (m *Migration) makeStorageVersion(definition *conversion.CRD) error {
	// A --retire may have come between the first check and this write.
	if err := m.checkServed(definition); err != nil {
		return err
	}
	for i := range definition.Spec.Versions {
		version := &definition.Spec.Versions[i]
		version.Storage = version.Name == m.To
	}
	return nil
}

func (m *Migration) awaitStorageVersion(ctx context.Context, definition *conversion.CRD) error {
	var overtaken error
	err := kube.Eventually(ctx, switchTimeout, func(ctx context.Context) error {
		pending := m.checkDiscovery(ctx, definition)
		if pending == nil {
			return nil
		}
		current, err := m.Client.CRD(ctx, m.CRDName)
		if err == nil && crd.StorageVersion(current) != m.To {
			overtaken = fmt.Errorf("someone else has made %s the storage version meanwhile, so this migration has stopped",
				crd.StorageVersion(current))
			return nil
		}
		return pending
	})
	if overtaken != nil {
		return overtaken
	}
	return err
}

func (m *Migration) checkDiscovery(ctx context.Context, definition *conversion.CRD) error {
	resources, err := m.Client.Discovery.ServerResourcesForGroupVersionWithContext(ctx, definition.Spec.Group+"/"+m.To)
	if err != nil {
		return err
	}
	wanted := discovery.StorageVersionHash(definition.Spec.Group, m.To, definition.Spec.Names.Kind)
	for _, resource := range resources.APIResources {
		if resource.Name == definition.Spec.Names.Plural && resource.StorageVersionHash == wanted {
			return nil
		}
	}
	return errors.New("the API server still reports the old storage version")
}

func (m *Migration) settle(ctx context.Context) error {
	select {
	case <-time.After(m.Settle):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Any change of the spec might have been a switch of the storage version and back.
func (m *Migration) trimStoredVersions(ctx context.Context, began *conversion.CRD) error {
	return crd.EditStatus(ctx, m.Client, m.CRDName, func(definition *conversion.CRD) error {
		if definition.UID != began.UID || definition.Generation != began.Generation {
			return fmt.Errorf("the CRD changed during the migration, so some objects may not be stored as %s: "+
				"status.storedVersions is untouched, so run this again", m.To)
		}
		definition.Status.StoredVersions = []string{m.To}
		return nil
	})
}
