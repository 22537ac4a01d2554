package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

// Migration moves a CRD's stored objects to one version. It keeps no state of its
// own, and trims storedVersions last, so it can be killed and run again.
type Migration struct {
	*Client
	CRDName, To    string
	DryRun, Retire bool
	// Settle is how long other API servers of the cluster get to notice a change of the CRD.
	Settle   time.Duration
	Progress io.Writer
}

const migrationWorkers = 4

func (m *Migration) say(format string, args ...any) {
	_, _ = fmt.Fprintf(m.Progress, format+"\n", args...)
}

// Run migrates, and then retires v2alpha1 if asked to.
func (m *Migration) Run(ctx context.Context) error {
	crd, err := m.CRD(ctx, m.CRDName)
	if err != nil {
		return err
	}
	if err := m.checkRequest(crd); err != nil {
		return err
	}
	if storageVersion(crd) == m.To && slices.Equal(crd.Status.StoredVersions, []string{m.To}) {
		m.say("Every object of %s is stored as %s already.", crd.Name, m.To)
	} else if err := m.migrate(ctx, crd); err != nil {
		return err
	}
	if m.Retire {
		return m.retire(ctx)
	}
	return nil
}

func (m *Migration) checkRequest(crd *conversion.CRD) error {
	if m.Retire && (m.CRDName != api.CRDName || m.To != string(api.V1beta1)) {
		return fmt.Errorf("--retire removes v2alpha1 from %s, so it needs --to v1beta1 and no other --crd", api.CRDName)
	}
	served := servedVersions(crd)
	switch {
	case slices.Contains(served, m.To):
		return nil
	case m.CRDName == api.CRDName && m.To == string(api.V2alpha1):
		return errors.New(`the CRD does not serve v2alpha1: run the webhook with --manage-crd, or apply the output of "webhook crd"`)
	}
	return fmt.Errorf("unknown version %.80q: %s serves %s", m.To, crd.Name, strings.Join(served, ", "))
}

func (m *Migration) migrate(ctx context.Context, crd *conversion.CRD) error {
	if err := m.checkPermissions(ctx, crd); err != nil {
		return err
	}
	if err := m.checkConversion(ctx, crd); err != nil {
		return fmt.Errorf("conversion does not work, so nothing was changed: %w", err)
	}
	if m.CRDName == api.CRDName && m.To == string(api.V2alpha1) {
		m.say("Warning: with v2alpha1 stored, every read and write of the operator goes through the webhook.\n" +
			"While the webhook is down, the operator cannot reconcile. \"webhook migrate --to v1beta1\" is the way back.")
	}
	if m.DryRun {
		count, err := m.eachObject(ctx, resourceOf(crd, m.To), "", func(context.Context, *metav1.PartialObjectMetadata) (bool, error) { return true, nil })
		if err == nil {
			m.say("Dry run: would store %s as %s (now %s), rewrite %d objects, and then trim status.storedVersions.",
				crd.Name, m.To, strings.Join(crd.Status.StoredVersions, ", "), count)
		}
		return err
	}
	crd, err := m.setStorage(ctx)
	if err != nil {
		return err
	}
	rewritten, err := m.eachObject(ctx, resourceOf(crd, m.To), "Rewrote", m.rewriter(crd))
	if err != nil {
		return fmt.Errorf("%w: status.storedVersions is untouched, so run this again", err)
	}
	if err := m.trimStoredVersions(ctx, crd); err != nil {
		return err
	}
	m.say("Done: all %d objects are stored as %s.", rewritten, m.To)
	return nil
}

func (m *Migration) checkPermissions(ctx context.Context, crd *conversion.CRD) error {
	status := onCRD(crd.Name, "update")
	status.subresource = "status"
	objects := Permission{group: crd.Spec.Group, resource: crd.Spec.Names.Plural, verbs: []string{"get", "list"}}
	writes := objects
	writes.subresource, writes.verbs = strings.Join(rewriteVia(crd, m.To), ""), []string{"patch"}
	if m.DryRun {
		return m.Require(ctx, "nothing was changed", objects)
	}
	return m.Require(ctx, "nothing was changed", onCRD(crd.Name, "update"), status, objects, writes)
}

func resourceOf(crd *conversion.CRD, version string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: crd.Spec.Group, Version: version, Resource: crd.Spec.Names.Plural}
}

// The status subresource avoids admission, so that broken objects are rewritten too.
func rewriteVia(crd *conversion.CRD, version string) []string {
	if subresources := conversion.VersionOf(crd, api.Version(version)).Subresources; subresources != nil && subresources.Status != nil {
		return []string{"status"}
	}
	return nil
}

// An objectTask reports whether there was anything to do.
type objectTask func(context.Context, *metav1.PartialObjectMetadata) (bool, error)

// An empty patch makes the API server encode the object anew, and changes nothing else.
func (m *Migration) rewriter(crd *conversion.CRD) objectTask {
	objects, via := m.metadata.Resource(resourceOf(crd, m.To)), rewriteVia(crd, m.To)
	return func(ctx context.Context, object *metav1.PartialObjectMetadata) (bool, error) {
		_, err := objects.Namespace(object.Namespace).Patch(ctx, object.Name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{FieldManager: fieldManager}, via...)
		return true, err
	}
}

var patientBackoff = wait.Backoff{Steps: 9, Duration: 20 * time.Millisecond, Factor: 2, Jitter: 0.5}

func isTransient(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsTooManyRequests(err) || apierrors.IsInternalError(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err)
}

// isGone tells a deleted object from a resource that is no longer served, which is a 404 too.
func isGone(err error, name string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name
}

// eachObject runs task on every object, and counts those where it had something to do.
func (m *Migration) eachObject(ctx context.Context, resource schema.GroupVersionResource, verb string, task objectTask) (int64, error) {
	var done, said atomic.Int64
	err := m.eachMetadataPage(ctx, resource, func(page []metav1.PartialObjectMetadata) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(migrationWorkers)
		for i := range page {
			group.Go(func() error {
				object, did := &page[i], false
				err := retry.OnError(patientBackoff, isTransient, func() (err error) {
					did, err = task(ctx, object)
					return err
				})
				if err == nil && did {
					done.Add(1)
				}
				if err != nil && !isGone(err, object.Name) {
					return fmt.Errorf("%s/%s: %w", object.Namespace, object.Name, err)
				}
				return nil
			})
		}
		err := group.Wait()
		if count := done.Load(); verb != "" && said.Swap(count) != count {
			m.say("%s %d objects.", verb, count)
		}
		return err
	})
	return done.Load(), err
}
