package incluster

import (
	"context"

	"github.com/zookeeper-webhook/zookeeper-webhook/certs"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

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
	// The source keeps a caBundle current once it is there.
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
