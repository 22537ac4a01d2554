package migrate

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/kubetest"
)

func twoVersions(t *testing.T) *conversion.CRD {
	definition := kubetest.CRD()
	if err := crd.AddV2alpha1(definition, crd.Route{}, ""); err != nil {
		t.Fatal(err)
	}
	return definition
}

func expectError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want %q", err, phrase)
	}
}

func TestImpossibleRequestsWriteNothing(t *testing.T) {
	for phrase, migration := range map[string]Migration{
		"needs --to v1beta1":      {CRDName: api.CRDName, To: "v2alpha1", Retire: true},
		"no other --crd":          {CRDName: "widgets.example.com", To: "v1beta1", Retire: true},
		"does not serve v2alpha1": {CRDName: api.CRDName, To: "v2alpha1"},
		`unknown version "v3"`:    {CRDName: api.CRDName, To: "v3"},
	} {
		store := &kubetest.Store{CRD: kubetest.CRD()}
		migration.Client = store.Client()
		expectError(t, migration.Run(t.Context()), phrase)
		if store.Writes != 0 {
			t.Errorf("%s: the CRD was written", phrase)
		}
	}
}

func TestOnlyARealRunGivesUpOldFields(t *testing.T) {
	for _, dryRun := range []bool{true, false} {
		store := &kubetest.Store{CRD: kubetest.CRD()}
		store.CRD.ManagedFields = append(store.CRD.ManagedFields, metav1.ManagedFieldsEntry{Manager: kube.FieldManager})
		migration := Migration{Client: store.Client(), CRDName: api.CRDName, To: "v1beta1", DryRun: dryRun, Progress: io.Discard}
		if err := migration.Run(t.Context()); err != nil || store.IsOwnedByUs() != dryRun {
			t.Errorf("dry run %t: got %v, and the managers %v", dryRun, err, store.CRD.ManagedFields)
		}
	}
}

func TestRetirementAndMigrationRefuseEachOther(t *testing.T) {
	toV2alpha1 := Migration{CRDName: api.CRDName, To: "v2alpha1"}

	retired := twoVersions(t)
	if err := stopServingV2alpha1(retired); err != nil {
		t.Fatal(err)
	}
	expectError(t, toV2alpha1.makeStorageVersion(retired), "has been retired")

	migrated := twoVersions(t)
	if err := toV2alpha1.makeStorageVersion(migrated); err != nil {
		t.Fatal(err)
	}
	expectError(t, stopServingV2alpha1(migrated), "was not retired")

	switchedBack := twoVersions(t)
	switchedBack.Status.StoredVersions = []string{"v1beta1", "v2alpha1"}
	expectError(t, stopServingV2alpha1(switchedBack), "was not retired")

	expectError(t, removeUnservedV2alpha1(twoVersions(t)), "brought v2alpha1 back")
}

func TestStoredVersionsStayIfTheCRDChanged(t *testing.T) {
	store := &kubetest.Store{CRD: twoVersions(t)}
	began := store.CRD.DeepCopy()
	store.CRD.Generation++
	migration := Migration{Client: store.Client(), CRDName: api.CRDName, To: "v2alpha1"}
	expectError(t, migration.trimStoredVersions(t.Context(), began), "changed during the migration")
}

func TestTasksRetryTransientErrorsAndSkipDeletedObjects(t *testing.T) {
	resource := kube.Clusters(api.V1beta1).GroupResource()
	var conflicted atomic.Bool
	task := objectTask(func(_ context.Context, object *metav1.PartialObjectMetadata) (bool, error) {
		switch object.Name {
		case "idle":
			return false, nil
		case "deleted":
			return true, apierrors.NewNotFound(resource, object.Name)
		case "unserved":
			return true, apierrors.NewNotFound(resource, "")
		case "busy":
			if conflicted.CompareAndSwap(false, true) {
				return true, apierrors.NewConflict(resource, object.Name, errors.New("stale"))
			}
		}
		return true, nil
	})
	page := func(names ...string) (objects []metav1.PartialObjectMetadata) {
		for _, name := range names {
			objects = append(objects, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: name}})
		}
		return objects
	}
	done, err := task.onPage(t.Context(), page("plain", "idle", "deleted", "busy"))
	if done != 2 || err != nil {
		t.Errorf("%d were done: %v", done, err)
	}
	_, err = task.onPage(t.Context(), page("unserved"))
	expectError(t, err, "n/unserved")
}
