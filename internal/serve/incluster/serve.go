// Package incluster runs the webhook behind a Service, as config/webhook installs it. The package also keeps the certificate
// and the CRD up to date.
package incluster

import (
	"context"
	"log/slog"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zookeeper-webhook/zookeeper-webhook/certs"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve"
)

const rbacRemedy = "grant it to this service account, as the RBAC in config/webhook does"

// Options are the settings of "serve" without --local.
type Options struct {
	Server  serve.Options
	Install crd.Install
	// CertDir holds the certificate. If it is empty, the CA is self-managed.
	CertDir string
	CA      certs.Options
	// ManageCRD adds v2alpha1 to the CRD. InjectCRD only updates the caBundle of a CRD that has v2alpha1 already.
	ManageCRD, InjectCRD bool
}

// Serve serves the hooks until ctx ends. With CertDir, and nothing to do on the CRD, it needs neither client nor
// Install.
func Serve(ctx context.Context, client *kube.Client, hooks *serve.Hooks, options Options) error {
	source, err := options.certificates(ctx, client)
	if err != nil {
		return err
	}
	options.Server.Certificates = source.Source
	keeper := options.keeper(client, source)
	if keeper == nil {
		return serve.New(hooks, options.Server).Run(ctx)
	}
	if err := options.checkCRD(ctx, client); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return keeper.Run(ctx) })
	group.Go(func() error { return serve.New(hooks, options.Server).Run(ctx) })
	err = group.Wait()
	if options.ManageCRD && !keeper.HasYielded() {
		slog.Info("stopped: unless v2alpha1 was retired, the CRD still converts through this Service",
			"remedy", crd.BeforeUninstall)
	}
	return err
}

// keeper returns nil if the CRD needs no Keeper. A self-managed CA injects its own caBundle.
func (o Options) keeper(client *kube.Client, source certificates) *crd.Keeper {
	install := o.Install
	install.Bundle = source.bundle
	var change crd.Change
	switch {
	case o.ManageCRD:
		change = install.Manage
	case o.InjectCRD && o.CertDir != "":
		change = install.Inject
	default:
		return nil
	}
	return &crd.Keeper{
		Client: client,
		Change: func(_ context.Context, definition *conversion.CRD) error { return change(definition) },
		Wake:   source.bundleChanged,
	}
}

// checkCRD fails, before anything is written, if a permission is missing or the CRD cannot get a second version.
func (o Options) checkCRD(ctx context.Context, client *kube.Client) error {
	if err := client.Require(ctx, rbacRemedy, crd.KeeperPermission()); err != nil {
		return err
	}
	if !o.ManageCRD {
		return nil
	}
	definition, err := client.CRD(ctx, api.CRDName)
	if apierrors.IsNotFound(err) {
		slog.Warn("the operator's CRD is not installed yet: v2alpha1 will be added once it is")
		return nil
	}
	if err != nil {
		return err
	}
	_, err = conversion.WithV2alpha1(definition, crd.Route{})
	return err
}

// certificates is a source, with what a Keeper needs to make the CRD trust it.
type certificates struct {
	certs.Source
	// bundle is nil if cert-manager injects.
	bundle        func(current []byte) ([]byte, error)
	bundleChanged <-chan struct{}
}

func (o Options) certificates(ctx context.Context, client *kube.Client) (certificates, error) {
	if o.CertDir == "" {
		return o.selfManaged(ctx, client)
	}
	files, err := certs.NewFiles(o.CertDir)
	if err != nil {
		return certificates{}, err
	}
	if o.Install.InjectCAFrom != "" {
		return certificates{Source: files}, nil
	}
	return certificates{Source: files, bundle: files.Trusting, bundleChanged: files.RootsChanged()}, nil
}

func (o Options) selfManaged(ctx context.Context, client *kube.Client) (certificates, error) {
	ca := o.CA
	ca.Namespace, ca.Service = o.Install.Namespace, o.Install.Service
	if o.ManageCRD || o.InjectCRD {
		ca.CRD = api.CRDName
	}
	if err := client.Require(ctx, rbacRemedy, selfManagedPermissions(ca)...); err != nil {
		return certificates{}, err
	}
	source, err := certs.NewSelfManaged(client.Config, ca)
	if err != nil {
		return certificates{}, err
	}
	// The Keeper writes only the first caBundle. The source updates it from then on.
	firstBundle := func(current []byte) ([]byte, error) {
		if len(current) > 0 {
			return current, nil
		}
		return source.CABundle(), nil
	}
	return certificates{Source: source, bundle: firstBundle}, nil
}

func selfManagedPermissions(ca certs.Options) []kube.Permission {
	needed := kube.OnConfigurations(ca.WebhookConfiguration, "get", "list", "watch", "patch")
	needed = append(needed, kube.Permission{
		Resource: "secrets", Namespace: ca.Namespace, Name: ca.Secret,
		Verbs: []string{"get", "list", "watch", "create", "update", "patch"},
	})
	if ca.CRD != "" {
		needed = append(needed, kube.OnCRD(ca.CRD, "get", "list", "watch", "patch"))
	}
	return needed
}
