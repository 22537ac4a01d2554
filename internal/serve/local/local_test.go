package local

import (
	"errors"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/kubetest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve"
)

func TestAddress(t *testing.T) {
	for _, test := range []struct{ host, url, want string }{
		{"127.0.0.1", "", "https://127.0.0.1:9443"},
		{"::1", "", "https://[::1]:9443"},
		{"0.0.0.0", "https://localhost:443/", "https://localhost:443"},
		{"0.0.0.0", "", "an error"},
		{"", "", "an error"},
		{"127.0.0.1", "http://localhost", "an error"},
		{"127.0.0.1", "https://localhost/path", "an error"},
	} {
		got := "an error"
		address, err := Options{Server: serve.Options{Host: test.host, Port: 9443}, URL: test.url}.address()
		if err == nil {
			got = address.String()
		}
		if got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestTrialCatchesOnlyTheProbeInAnyNamespace(t *testing.T) {
	trial := newConfigurations("https://localhost", nil, true)
	trial.narrowToProbe()
	for _, hook := range trial.validating.Webhooks {
		if hook.ObjectSelector == nil || hook.NamespaceSelector != nil {
			t.Errorf("%s selects %v in %v", hook.Name, hook.ObjectSelector, hook.NamespaceSelector)
		}
	}
	mutate := trial.mutating.Webhooks[0]
	if mutate.ObjectSelector == nil || mutate.NamespaceSelector != nil || *mutate.FailurePolicy != registrationv1.Fail {
		t.Errorf("got %+v", mutate)
	}
}

func TestTrialIsReplaced(t *testing.T) {
	both := arrivals{mutate: 1, validate: 1}
	for name, test := range map[string]struct {
		labelled, plain arrivals
		err             error
		want            bool
	}{
		"the trial still holds":          {labelled: both},
		"one configuration is replaced":  {labelled: both, plain: arrivals{mutate: 1}},
		"both are replaced":              {labelled: both, plain: both, want: true},
		"opted out, and one is replaced": {labelled: arrivals{validate: 1}},
		"opted out, and both are":        {want: true},
		"the webhook cannot be reached":  {err: errors.New("connection refused")},
	} {
		var total arrivals
		objects := dynamicfake.NewSimpleDynamicClient(runtime.NewScheme())
		objects.PrependReactor("create", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
			probe := action.(clienttesting.CreateAction).GetObject().(*unstructured.Unstructured)
			arrived := test.plain
			if probe.GetLabels()[api.ProbeLabel] != "" {
				arrived = test.labelled
			}
			total.mutate += arrived.mutate
			total.validate += arrived.validate
			return true, probe, test.err
		})
		r := registration{client: &kube.Client{Objects: objects}, arrivals: func() arrivals { return total }}
		if err := r.trialIsReplaced(t.Context()); (err == nil) != test.want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAnInstallsConversionIsLeftAlone(t *testing.T) {
	store := &kubetest.Store{CRD: kubetest.CRD()}
	if err := (crd.Install{Namespace: "n", Service: "s"}).Manage(store.CRD); err != nil {
		t.Fatal(err)
	}
	r := registration{client: store.Client(), caBundle: []byte("ours"), manageCRD: true}
	if _, taken := errors.AsType[*crd.TakenError](r.addV2alpha1(t.Context(), store.CRD)); !taken {
		t.Error("it does not stand back")
	}
	whyLeft, err := r.restoreCRD(t.Context())
	if whyLeft != "" || err != nil || conversion.WebhookOf(store.CRD).Service == nil {
		t.Errorf("leaving gives %q and %v, and the conversion %+v", whyLeft, err, store.CRD.Spec.Conversion)
	}
}

func TestStoredV2alpha1StaysAfterUnregistering(t *testing.T) {
	store := &kubetest.Store{CRD: kubetest.CRD()}
	r := registration{client: store.Client(), caBundle: []byte("ours"), manageCRD: true}
	if err := r.addV2alpha1(t.Context(), store.CRD); err != nil {
		t.Fatal(err)
	}
	store.CRD.Status.StoredVersions = []string{"v2alpha1"}
	whyLeft, err := r.restoreCRD(t.Context())
	if whyLeft == "" || err != nil || store.Writes != 0 {
		t.Errorf("got %q and %v, with %d writes", whyLeft, err, store.Writes)
	}
}
