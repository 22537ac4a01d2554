package e2e

import (
	"fmt"
	"strings"
	"testing"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/cert-manager/cert-manager/pkg/controller"
	"github.com/cert-manager/cert-manager/pkg/controller/cainjector"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/approver"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/ca"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/selfsigned"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/issuing"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/keymanager"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/readiness"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/requestmanager"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/trigger"
	"github.com/cert-manager/cert-manager/pkg/controller/issuers"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/ca"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/selfsigned"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

func (c *cluster) startCertManager(t *testing.T) {
	ctx := t.Context()
	check(t, c.InstallCRDs(must(controlplane.ModuleFile("github.com/cert-manager/cert-manager", "deploy/crds"))))
	factory := must(controller.NewContextFactory(ctx, controller.ContextOptions{Kubeconfig: c.Kubeconfig}))
	for _, name := range []string{
		issuers.ControllerName, trigger.ControllerName, keymanager.ControllerName, requestmanager.ControllerName, issuing.ControllerName,
		readiness.ControllerName, approver.ControllerName, ca.CRControllerName, selfsigned.CRControllerName,
	} {
		built := must(controller.Known()[name](factory))
		go func() { _ = built.Run(1, ctx) }()
	}
	shared := must(factory.Build())
	shared.SharedInformerFactory.Start(ctx.Done())
	shared.KubeSharedInformerFactory.Start(ctx.Done())

	scheme := runtime.NewScheme()
	check(t, clientscheme.AddToScheme(scheme))
	check(t, apiextensionsv1.AddToScheme(scheme))
	check(t, certmanagerv1.AddToScheme(scheme))
	injectorConfig := rest.CopyConfig(c.Config)
	injectorConfig.UserAgent = "cainjector"
	injector := must(manager.New(injectorConfig, manager.Options{
		Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	}))
	check(t, cainjector.RegisterAllInjectors(ctx, injector, cainjector.SetupOptions{
		EnableCertificatesDataSource: true,
		EnabledReconcilersFor: map[string]bool{
			cainjector.MutatingWebhookConfigurationName:   true,
			cainjector.ValidatingWebhookConfigurationName: true,
			cainjector.CustomResourceDefinitionName:       true,
		},
	}))
	go func() { _ = injector.Start(ctx) }()
}

func TestInstallWithCertManager(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	c.startCertManager(t)
	i := c.install(t, t.TempDir(), "certificates.source=cert-manager,conversion.enabled=true")
	first := i.mountSecret(t, nil)
	replica := i.startReplicas(t, 1)[0]
	eventually(t, "all hooks work", func() error { return c.useAllHooks(t) })

	c.kubectl(t, "", "delete", "secret", installName+"-tls", "-n", installName).expect(t, 0)
	i.mountSecret(t, first)
	awaitLog(t, replica, "certificate reloaded", 1)
	check(t, c.handshake(t, i))
	awaitLog(t, replica, crdWritten, 1)
	if writes := strings.Count(replica.Log(), crdWritten); writes != 1 {
		t.Errorf("the CRD was written %d times, so the webhook fights cainjector", writes)
	}

	t.Run("an issuer of one's own", func(t *testing.T) {
		const issuer = "{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: company}, spec: {ca: {secretName: %s-root}}}"
		c.kubectl(t, fmt.Sprintf(issuer, installName), "create", "-n", installName, "-f", "-").expect(t, 0)
		own := renderChart(t, append(i.values, "certificates.issuerRef.name=company,certificates.issuerRef.kind=Issuer")...)
		for name, object := range own {
			if object.GetKind() == "Issuer" || name == "Certificate/"+installName+"-root" {
				t.Errorf("%s is still rendered", name)
			}
		}
		before := i.mountSecret(t, nil)
		c.kubectl(t, text(own["Certificate/"+installName]), "apply", "-f", "-").expect(t, 0)
		i.mountSecret(t, before)
		if by := must(i.secret(t, installName+"-tls")).Annotations[certmanagerv1.IssuerNameAnnotationKey]; by != "company" {
			t.Errorf("%s has issued", by)
		}
		awaitLog(t, replica, "certificate reloaded", 2)
		check(t, c.handshake(t, i))
	})
}
