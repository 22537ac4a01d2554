// Package migrate moves a CRD's stored objects to one version, and retires v2alpha1.
package migrate

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
)

// Migration moves a CRD's stored objects to one version. It keeps no state of its
// own, and trims storedVersions last, so it can be killed and run again.
type Migration struct {
	Client         *kube.Client
	CRDName, To    string
	DryRun, Retire bool
	// Settle is how long other API servers get to notice a change of the CRD.
	Settle   time.Duration
	Progress io.Writer
}

// Run migrates, and then retires v2alpha1 if asked to.
func (m *Migration) Run(ctx context.Context) error {
	definition, err := m.Client.CRD(ctx, m.CRDName)
	if err != nil {
		return err
	}
	if err := m.checkRequest(definition); err != nil {
		return err
	}
	if m.isToV2alpha1() {
		if err := m.checkProtection(ctx); err != nil {
			return err
		}
	}
	if storesOnly(definition, m.To) {
		err = m.finishEarlierRun(ctx)
	} else {
		err = m.migrate(ctx, definition)
	}
	if err != nil || !m.Retire {
		return err
	}
	return m.retire(ctx)
}

// A killed run may have left us as the owner of spec.versions. Any edit gives up that ownership.
func (m *Migration) finishEarlierRun(ctx context.Context) error {
	m.printf("Every object of %s is stored as %s already.", m.CRDName, m.To)
	if m.DryRun {
		return nil
	}
	_, _, err := crd.Edit(ctx, m.Client, m.CRDName, func(*conversion.CRD) error { return nil })
	return err
}

func (m *Migration) migrate(ctx context.Context, definition *conversion.CRD) error {
	if err := m.checkPermissions(ctx, definition); err != nil {
		return err
	}
	if err := m.checkConversion(ctx, definition); err != nil {
		return fmt.Errorf("conversion does not work, so nothing was changed: %w", err)
	}
	if m.isToV2alpha1() {
		m.printf("Warning: with v2alpha1 stored, every read and write of the operator goes through the webhook.")
		m.printf(`While the webhook is down, the operator cannot reconcile. To undo this, run "webhook migrate --to v1beta1".`)
	}
	if m.DryRun {
		return m.describe(ctx, definition)
	}
	definition, err := m.switchStorageVersion(ctx)
	if err != nil {
		return err
	}
	rewritten, err := m.eachObject(ctx, resourceOf(definition, m.To), "Rewrote", m.rewriter(definition))
	if err != nil {
		return fmt.Errorf("%w: status.storedVersions is untouched, so run this again", err)
	}
	if err := m.trimStoredVersions(ctx, definition); err != nil {
		return err
	}
	m.printf("Done: all %d objects are stored as %s.", rewritten, m.To)
	return nil
}

func (m *Migration) describe(ctx context.Context, definition *conversion.CRD) error {
	count := 0
	err := m.Client.EachMetadataPage(ctx, resourceOf(definition, m.To), metav1.NamespaceAll, func(page []metav1.PartialObjectMetadata) error {
		count += len(page)
		return nil
	})
	if err != nil {
		return err
	}
	m.printf("Dry run: would store %s as %s (now %s), rewrite %d objects, and then trim status.storedVersions.",
		definition.Name, m.To, strings.Join(definition.Status.StoredVersions, ", "), count)
	return nil
}

// An empty patch makes the API server encode the object again, and changes nothing else.
func (m *Migration) rewriter(definition *conversion.CRD) objectTask {
	objects := m.Client.Metadata.Resource(resourceOf(definition, m.To))
	via := rewriteVia(definition, m.To)
	return func(ctx context.Context, object *metav1.PartialObjectMetadata) (bool, error) {
		_, err := objects.Namespace(object.Namespace).Patch(ctx, object.Name, types.MergePatchType, []byte("{}"), asOurselves, via...)
		return true, err
	}
}

// The status subresource avoids admission, so that broken objects are rewritten too.
func rewriteVia(definition *conversion.CRD, version string) []string {
	subresources := conversion.VersionOf(definition, api.Version(version)).Subresources
	if subresources != nil && subresources.Status != nil {
		return []string{"status"}
	}
	return nil
}

func (m *Migration) isToV2alpha1() bool {
	return m.CRDName == api.CRDName && m.To == string(api.V2alpha1)
}

func (m *Migration) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(m.Progress, format+"\n", args...)
}

func storesOnly(definition *conversion.CRD, version string) bool {
	return crd.StorageVersion(definition) == version && slices.Equal(definition.Status.StoredVersions, []string{version})
}

func resourceOf(definition *conversion.CRD, version string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: definition.Spec.Group, Version: version, Resource: definition.Spec.Names.Plural}
}
