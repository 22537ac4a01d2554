package incluster

import (
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/kubetest"
)

func TestWhatKeepsTheCRD(t *testing.T) {
	for name, test := range map[string]struct {
		options Options
		// versions is how many the operator's CRD ends up with, or 0 for no Keeper.
		versions int
	}{
		"no conversion":                  {Options{CertDir: "tls"}, 0},
		"the self-managed CA injects":    {Options{InjectCRD: true}, 0},
		"files are injected by a Keeper": {Options{CertDir: "tls", InjectCRD: true}, 1},
		"managing includes injecting":    {Options{CertDir: "tls", InjectCRD: true, ManageCRD: true}, 2},
	} {
		store := &kubetest.Store{CRD: kubetest.CRD()}
		source := certificates{bundleChanged: make(chan struct{})}
		test.options.Install = crd.Install{Namespace: "n", Service: "s"}
		keeper := test.options.keeper(store.Client(), source)
		if (keeper == nil) != (test.versions == 0) {
			t.Fatalf("%s: the Keeper is %v", name, keeper)
		}
		if keeper == nil {
			continue
		}
		if err := keeper.Sync(t.Context()); err != nil || len(store.CRD.Spec.Versions) != test.versions {
			t.Errorf("%s: got %v, and %d versions", name, err, len(store.CRD.Spec.Versions))
		}
		if keeper.Wake != source.bundleChanged {
			t.Errorf("%s: a new CA would not wake the Keeper", name)
		}
	}
}
