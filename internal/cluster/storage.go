package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/discovery"
	"k8s.io/client-go/util/retry"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

const (
	conversionTimeout = 20 * time.Second
	storageTimeout    = time.Minute
)

// checkConversion reads an object in every served version, since a list may come from a cache.
// Where there is no object, a dry-run create stands in.
func (m *Migration) checkConversion(ctx context.Context, crd *conversion.CRD) error {
	if m.CRDName == api.CRDName && len(crd.Spec.Versions) > 1 && strategyOf(crd) != apiextensionsv1.WebhookConverter {
		return errors.New("the CRD has two versions and no conversion webhook, so renamed fields would be lost")
	}
	ctx, cancel := context.WithTimeout(ctx, conversionTimeout)
	defer cancel()
	sample, err := m.metadata.Resource(resourceOf(crd, listableVersion(crd))).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	namespace := m.Namespace
	if crd.Spec.Scope == apiextensionsv1.ClusterScoped {
		namespace = ""
	}
	for _, version := range servedVersions(crd) {
		resource := resourceOf(crd, version)
		if len(sample.Items) > 0 {
			object := sample.Items[0]
			if _, err = m.metadata.Resource(resource).Namespace(object.Namespace).Get(ctx, object.Name, metav1.GetOptions{}); isGone(err, object.Name) {
				return m.checkConversion(ctx, crd)
			}
		} else {
			err = ignoreRefusal(m.dryRunCreate(ctx, resource, crd.Spec.Names.Kind, namespace, nil))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// The storage version can be listed without conversion, so a failure comes quickly.
func listableVersion(crd *conversion.CRD) string {
	served := servedVersions(crd)
	return served[max(slices.Index(served, storageVersion(crd)), 0)]
}

// editCRD writes only if edit changes something.
func (m *Migration) editCRD(ctx context.Context, edit func(*conversion.CRD)) (crd *conversion.CRD, err error) {
	err = retry.RetryOnConflict(patientBackoff, func() error {
		if crd, err = m.CRD(ctx, m.CRDName); err != nil {
			return err
		}
		edited := crd.DeepCopy()
		if edit(edited); !equality.Semantic.DeepEqual(crd, edited) {
			crd, err = m.crds.Update(ctx, edited, metav1.UpdateOptions{FieldManager: fieldManager})
		}
		return err
	})
	return crd, err
}

func (m *Migration) setStorage(ctx context.Context) (*conversion.CRD, error) {
	crd, err := m.editCRD(ctx, func(crd *conversion.CRD) {
		for i := range crd.Spec.Versions {
			crd.Spec.Versions[i].Storage = crd.Spec.Versions[i].Name == m.To
		}
	})
	if err != nil {
		return nil, err
	}
	m.say("The storage version of %s is %s. Waiting for the API server to use it.", crd.Name, m.To)
	wanted := discovery.StorageVersionHash(crd.Spec.Group, m.To, crd.Spec.Names.Kind)
	err = eventually(ctx, storageTimeout, func(ctx context.Context) error {
		resources, err := m.discovery.ServerResourcesForGroupVersionWithContext(ctx, crd.Spec.Group+"/"+m.To)
		if err == nil && !slices.ContainsFunc(resources.APIResources, func(r metav1.APIResource) bool {
			return r.Name == crd.Spec.Names.Plural && r.StorageVersionHash == wanted
		}) {
			err = errors.New("the API server still reports the old storage version")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return crd, m.settle(ctx)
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
	return retry.RetryOnConflict(patientBackoff, func() error {
		crd, err := m.CRD(ctx, m.CRDName)
		if err != nil {
			return err
		}
		if crd.UID != began.UID || crd.Generation != began.Generation {
			return fmt.Errorf("the CRD changed during the migration, so some objects may not be stored as %s: status.storedVersions is untouched, so run this again", m.To)
		}
		crd.Status.StoredVersions = []string{m.To}
		_, err = m.crds.UpdateStatus(ctx, crd, metav1.UpdateOptions{FieldManager: fieldManager})
		return err
	})
}
