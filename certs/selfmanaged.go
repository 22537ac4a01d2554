package certs

import (
	"context"
	"crypto/tls"
	"fmt"

	cmtls "github.com/cert-manager/cert-manager/pkg/server/tls"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

// Options names the objects of a self-managed install.
type Options struct {
	// Namespace holds the Service that is certified, and the Secret with the CA.
	Namespace, Service, Secret string
	// WebhookConfiguration names both the mutating and the validating one.
	WebhookConfiguration string
	// CRD is empty unless its conversion needs the caBundle too.
	CRD       string
	Lifetimes Lifetimes
}

// SelfManaged signs a leaf for each replica with a CA that they share, and tells the API server to trust it.
type SelfManaged struct {
	leaves    *cmtls.DynamicSource
	authority *authority
}

// NewSelfManaged makes no request until Start.
func NewSelfManaged(config *rest.Config, options Options) (*SelfManaged, error) {
	if err := options.Lifetimes.Check(); err != nil {
		return nil, err
	}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	objects, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	watcher, err := kube.NewWatcher(config)
	if err != nil {
		return nil, err
	}
	shared := &authority{Options: options, secrets: core.Secrets(options.Namespace), objects: objects, watcher: watcher}
	leaves := &cmtls.DynamicSource{
		DNSNames:      []string{options.Service + "." + options.Namespace + ".svc"},
		Authority:     shared,
		RetryInterval: conflictRetry,
	}
	return &SelfManaged{authority: shared, leaves: leaves}, nil
}

// Start implements Source.
func (s *SelfManaged) Start(ctx context.Context) error { return s.leaves.Start(ctx) }

// GetCertificate implements Source.
func (s *SelfManaged) GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	return s.leaves.GetCertificate(hello)
}

// Ready implements Source. Once the CA is injected, the source stays ready even if the API server is down.
func (s *SelfManaged) Ready() error {
	if !s.authority.injected.Load() {
		return fmt.Errorf("the CA is not yet in a webhook configuration %q that calls the Service %s/%s",
			s.authority.WebhookConfiguration, s.authority.Namespace, s.authority.Service)
	}
	return unexpired(s)
}

// CABundle returns the roots to trust as PEM, or nil before the Secret was read.
func (s *SelfManaged) CABundle() []byte {
	if bundle := s.authority.bundle.Load(); bundle != nil {
		return *bundle
	}
	return nil
}
