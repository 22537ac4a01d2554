package crd

import (
	"context"
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/kubetest"
)

var (
	first  = Install{Namespace: "first", Service: "webhook", Port: 9443, InjectCAFrom: "first/webhook"}
	second = Install{Namespace: "second", Service: "webhook", Port: 9443, Bundle: appending("second CA")}
)

func appending(ca string) func([]byte) ([]byte, error) {
	return func(current []byte) ([]byte, error) { return append(current, ca...), nil }
}

func managedByFirst(t *testing.T) *conversion.CRD {
	crd := kubetest.CRD()
	if err := first.Manage(crd); err != nil {
		t.Fatal(err)
	}
	crd.Spec.Conversion.Webhook.ClientConfig.CABundle = []byte("first CA")
	return crd
}

func TestManageLeavesItsOwnWorkAlone(t *testing.T) {
	crd := managedByFirst(t)
	conversion.TrimDescriptions(crd.Spec.Versions[1].Schema.OpenAPIV3Schema, -1)
	before := crd.DeepCopy()
	if err := first.Manage(crd); err != nil || !equality.Semantic.DeepEqual(before, crd) {
		t.Errorf("got %v, and %+v", err, crd.Spec)
	}
}

func TestAnotherPortIsTheSameInstall(t *testing.T) {
	crd, moved := managedByFirst(t), first
	moved.Port = 10250
	if err := moved.Manage(crd); err != nil || *conversion.WebhookOf(crd).Service.Port != moved.Port {
		t.Errorf("got %v, and %+v", err, conversion.WebhookOf(crd).Service)
	}
}

func TestHandOver(t *testing.T) {
	crd := managedByFirst(t)
	for _, successor := range []string{"", "third/webhook"} {
		crd.Annotations[handOverAnnotation] = successor
		if _, taken := errors.AsType[*TakenError](second.Manage(crd)); !taken {
			t.Fatalf("the second install takes a CRD that is handed to %q", successor)
		}
	}
	crd.Annotations[handOverAnnotation] = "second/webhook"
	if err := second.Manage(crd); err != nil || !second.Converts(crd) {
		t.Fatalf("it was not taken over: %v", err)
	}
	if bundle := string(conversion.WebhookOf(crd).CABundle); bundle != "second CA" {
		t.Errorf("the caBundle is %q", bundle)
	}
	for _, annotation := range []string{handOverAnnotation, injectAnnotation} {
		if metav1.HasAnnotation(crd.ObjectMeta, annotation) {
			t.Errorf("%s is left", annotation)
		}
	}
}

func TestInjectTouchesOnlyItsOwnBundle(t *testing.T) {
	for _, crd := range []*conversion.CRD{kubetest.CRD(), managedByFirst(t)} {
		before := crd.DeepCopy()
		if err := second.Inject(crd); err != nil || !equality.Semantic.DeepEqual(before, crd) {
			t.Errorf("got %v, and %+v", err, crd.Spec.Conversion)
		}
	}
	crd, renewed := managedByFirst(t), first
	renewed.Bundle = appending(", next CA")
	if err := renewed.Inject(crd); err != nil || string(conversion.WebhookOf(crd).CABundle) != "first CA, next CA" {
		t.Errorf("got %v, and %q", err, conversion.WebhookOf(crd).CABundle)
	}
}

func TestKeeperWaitsWithoutWriting(t *testing.T) {
	retired := kubetest.CRD()
	retired.Annotations = map[string]string{RetiredAnnotation: "true"}
	withoutCA := second
	withoutCA.Bundle = appending("")
	for name, test := range map[string]struct {
		crd              *conversion.CRD
		install          Install
		polls, stoodBack bool
	}{
		"retired":   {crd: retired, install: first},
		"taken":     {crd: managedByFirst(t), install: second, stoodBack: true},
		"no CA yet": {crd: kubetest.CRD(), install: withoutCA, polls: true},
	} {
		store := &kubetest.Store{CRD: test.crd}
		manage := func(_ context.Context, crd *conversion.CRD) error { return test.install.Manage(crd) }
		keeper := Keeper{Client: store.Client(), Change: manage}
		again, err := keeper.keep(t.Context())
		if err != nil || store.Writes != 0 || (again == caPollInterval) != test.polls || keeper.HasYielded() != test.stoodBack {
			t.Errorf("%s: %v, %d writes, again in %s, stood back: %t", name, err, store.Writes, again, keeper.HasYielded())
		}
	}
}

func TestExportDropsWhatOnlyALiveCRDHas(t *testing.T) {
	crd := managedByFirst(t)
	crd.ResourceVersion = "7"
	crd.Annotations[RetiredAnnotation] = "true"
	exported, err := Export(crd, first)
	if err != nil {
		t.Fatal(err)
	}
	meta := exported.Metadata
	if meta.ResourceVersion != "" || meta.ManagedFields != nil || meta.Annotations[RetiredAnnotation] != "" {
		t.Errorf("got %+v", meta)
	}
	if route := exported.Spec.Conversion.Webhook.ClientConfig; route.CABundle != nil || len(exported.Spec.Versions) != 2 {
		t.Errorf("got %d versions, and %+v", len(exported.Spec.Versions), route)
	}
}
