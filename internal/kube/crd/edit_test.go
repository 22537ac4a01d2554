package crd

import (
	"context"
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/kubetest"
)

func TestEditChecksAgainAfterAConflict(t *testing.T) {
	retire := func(crd *conversion.CRD) { metav1.SetMetaDataAnnotation(&crd.ObjectMeta, RetiredAnnotation, "true") }
	store := &kubetest.Store{CRD: kubetest.CRD(), Rivals: []func(*conversion.CRD){retire}}
	refusal := errors.New("retired")
	_, written, err := Edit(t.Context(), store.Client(), api.CRDName, func(crd *conversion.CRD) error {
		crd.Spec.Versions[0].Deprecated = true
		if IsRetired(crd) {
			return refusal
		}
		return nil
	})
	if !errors.Is(err, refusal) || written || store.Writes != 0 {
		t.Errorf("got %v, and %d writes", err, store.Writes)
	}
}

func TestEditEndsOwningNothing(t *testing.T) {
	store := &kubetest.Store{CRD: kubetest.CRD()}
	_, written, err := Edit(t.Context(), store.Client(), api.CRDName, first.Manage)
	if err != nil || !written || store.IsOwnedByUs() || len(store.CRD.ManagedFields) != 1 {
		t.Errorf("got %v, and the managers %v", err, store.CRD.ManagedFields)
	}
}

func TestEditGivesUpOldFieldsDespiteAConflictAndAShutdown(t *testing.T) {
	label := func(crd *conversion.CRD) { crd.Labels = map[string]string{"rival": "kept"} }
	store := &kubetest.Store{CRD: kubetest.CRD(), Rivals: []func(*conversion.CRD){label}}
	store.CRD.ManagedFields = append(store.CRD.ManagedFields, metav1.ManagedFieldsEntry{Manager: kube.FieldManager})
	ctx, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	_, written, err := Edit(ctx, store.Client(), api.CRDName, func(*conversion.CRD) error {
		shutDown()
		return nil
	})
	if err != nil || written || store.IsOwnedByUs() || store.CRD.Labels["rival"] != "kept" {
		t.Errorf("got %v, and %+v", err, store.CRD.ObjectMeta)
	}
}
